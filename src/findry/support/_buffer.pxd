# Memory for kernels: a block that grows, where the size of the output is unknown, and prefetching.

from libc.stdlib cimport calloc, realloc

cdef extern from *:
    void __builtin_prefetch(const void* address) nogil
    int __builtin_ctzll(unsigned long long bits) nogil


cdef inline int reserve(void** memory, size_t* capacity, size_t wanted, size_t item) except -1 nogil:
    """Make room for `wanted` items of `item` bytes."""
    cdef void* grown
    if wanted > capacity[0]:
        wanted += wanted // 2 + 16
        grown = realloc(memory[0], wanted * item)
        if grown == NULL:
            raise MemoryError()
        memory[0] = grown
        capacity[0] = wanted
    return 0


cdef inline void* zeroed(size_t count, size_t item) except NULL:
    cdef void* memory = calloc(count + 1, item)
    if memory == NULL:
        raise MemoryError()
    return memory
