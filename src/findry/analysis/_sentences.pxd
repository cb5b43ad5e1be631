cdef struct Sentence:
    Py_ssize_t start, end, words


cdef class Sentences:
    cdef Sentence* items
    cdef size_t count, capacity
    cdef str text
    cdef Py_ssize_t budget

    cdef int cut(self, Py_ssize_t low, Py_ssize_t high, int level) except -1
    cdef int add(self, Py_ssize_t start, Py_ssize_t end, Py_ssize_t words, int level) except -1
