cdef class Contents:
    cdef readonly list texts  # by field, then in the document's order
    cdef readonly list values
    cdef readonly object sections, language, groups
    cdef readonly object aliases  # fields that took a role by having its usual name


cdef class Record:
    cdef readonly str id
    cdef readonly bytes stored
    cdef readonly Contents contents
    cdef readonly object origin  # the file that it was read from
    cdef readonly Py_ssize_t size  # of its share of a batch
