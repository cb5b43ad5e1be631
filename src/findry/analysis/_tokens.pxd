from libc.stdint cimport uint8_t, uint32_t


cdef enum Kind:
    UNKNOWN, LOWER, UPPER, DIGIT, MARK, UNSPACED, EMOJI, UNDERSCORE
    HYPHEN, APOSTROPHE, DOT, COMMA, AT, PLUS, HASH, SPACE

cdef struct Token:
    uint32_t start
    uint32_t end
    uint32_t span  # 0 for a plain word; for a compound, how many of the next plain words it covers


cdef class Tokeniser:
    cdef Token* tokens
    cdef size_t count, token_capacity
    cdef uint8_t* kinds
    cdef size_t kind_capacity
    cdef const void* text
    cdef int width
    cdef size_t length

    cdef int scan(self, const void* text, int width, size_t length) except -1 nogil
    cdef bint is_flag_letter(self, size_t at) noexcept nogil
    cdef int classify(self) except -1 nogil
    cdef Py_ssize_t compound(self, size_t start) except -1 nogil
    cdef int piece(self, size_t start, size_t end) except -1 nogil
    cdef size_t suffix_end(self, size_t start, size_t end) noexcept nogil
    cdef int emit(self, size_t start, size_t end, uint32_t span) except -1 nogil
    cdef int cover(self, size_t first, size_t start, size_t end) except -1 nogil


cdef extern from "Python.h":
    Py_UCS4 PyUnicode_READ(int width, const void* text, Py_ssize_t index) nogil
    int PyUnicode_KIND(object text)
    void* PyUnicode_DATA(object text)
