from libc.stdint cimport uint8_t, uint32_t, uint64_t


cdef struct Text:
    const uint8_t* data
    size_t size


cdef class StringTable:
    cdef readonly object letters, offsets
    cdef const uint8_t* data
    cdef const uint32_t* starts
    cdef size_t count
    cdef uint64_t[::1] heads  # of every so many strings, which a search reads first

    cdef size_t lower_bound(self, Text key, size_t low, size_t high) noexcept nogil
    cdef size_t rank_of(self, Text key) noexcept nogil
    cdef Py_ssize_t row_of(self, Text key) noexcept nogil


cdef Text text_of(object string) except *


cdef inline Text text_at(StringTable table, size_t row) noexcept nogil:
    return Text(table.data + table.starts[row], table.starts[row + 1] - table.starts[row])


cdef inline int compare(Text a, Text b) noexcept nogil:
    cdef size_t at, shared = min(a.size, b.size)
    for at in range(shared):  # strings here are too short to repay a call of memcmp
        if a.data[at] != b.data[at]:
            return <int>a.data[at] - b.data[at]
    return (a.size > b.size) - (a.size < b.size)


cdef inline uint64_t head_of(Text text) noexcept nogil:
    """The first eight bytes, as a number that sorts as they do."""
    cdef uint64_t head = 0
    cdef size_t at
    for at in range(min(text.size, <size_t>8)):
        head |= <uint64_t>text.data[at] << (56 - 8 * at)
    return head
