cdef class Compound:
    cdef readonly Py_ssize_t start, end
    cdef readonly list readings  # the ways to spell it as words in a row, the whole first
    cdef readonly list words  # every word that a document with the same text is scored for
    cdef readonly bint is_prose  # whether one of its parts is worth finding alone


cpdef list compounds(given)
cpdef phrase(str text, field=*, slop=*)
cdef joined(list found, field)
cdef apart(list found, field)
