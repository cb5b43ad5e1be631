cdef class Analyzer:
    cdef readonly str code
    cdef readonly frozenset stop_words
    cdef frozenset with_acronyms
    cdef str ending, stop_ending
    cdef object stem
    cdef bint is_english, is_arabic

    cpdef str term(self, str spelling)
    cdef bint has_made(self, str term) except -1


cpdef bint is_stop(str term) except -1
