from libc.stdint cimport int64_t, uint32_t

from findry.backends.segment.kernels._lists cimport Clause, Postings
from findry.backends.segment.kernels._strings cimport StringTable


cdef class ResolvedWord:
    cdef readonly Clause clause  # everything that it matches
    cdef readonly int64_t doc_freq
    cdef readonly int64_t stop_in
    cdef readonly dict scoring
    cdef public int64_t size  # in stems
    cdef public bint is_corrected  # whether it matches only looser forms


cdef class SegmentWords:
    cdef StringTable spellings, terms
    cdef Postings postings
    cdef const uint32_t[::1] spelling_words, word_terms, word_counts, doc_freqs
    cdef str latest_term  # that `term_of` gave, which spares `row_of` a search
    cdef uint32_t latest_row

    cdef str term_of(self, uint32_t word)
    cdef Py_ssize_t row_of(self, term) except -2


cdef class Lexicon:
    cdef list parts, analyzers, stop_endings
    cdef dict known
    cdef object vocabulary
    cdef readonly int64_t doc_count

    cpdef ResolvedWord resolve(self, leaf)
    cpdef tuple scoring(self, leaf, ResolvedWord resolved, int64_t only_stops_in)
    cpdef tuple variants(self, str spelling, bint is_written=*)
    cpdef tuple lists(self, leaf, dict terms, list exact)
    cpdef int64_t occurrences(self, spelling) except -1
    cpdef double idf(self, int64_t doc_freq) noexcept
    cdef int64_t stop_bit(self, str term) except -1
