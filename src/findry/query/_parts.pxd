cpdef enum Role:  # what a part of a query does when it merely stands next to others
    OPTIONAL  # a match needs one such part, unless there is a required one
    REQUIRED
    RESTRICTING  # required on top of the others: anything with a field, or an exclusion


cdef class Part:
    cdef readonly object query  # as an operand of AND, OR or NOT
    cdef readonly Role role
    cdef readonly object loose  # as an optional part, where one word of `solar-powered` is enough

    cpdef Part boosted(self, weight)


cpdef Part part_of(query, Role role, loose=*)
cpdef Part text_part(str text, field=*)
