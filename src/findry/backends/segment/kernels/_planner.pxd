from findry.backends.segment.kernels._lexicon cimport Lexicon, ResolvedWord


cdef class Plan:
    cdef list required, optional  # each is a clause and its weight
    cdef object condition  # what a match has to meet besides, or None
    cdef bint is_led  # whether every match holds one of the clauses


cdef class Scored:
    cdef readonly object leaf
    cdef readonly ResolvedWord resolved
    cdef readonly tuple clauses
    cdef readonly double weight
