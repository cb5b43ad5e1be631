# A growing block of memory, for kernels that can't know the size of their output.

from libc.stdlib cimport realloc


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
