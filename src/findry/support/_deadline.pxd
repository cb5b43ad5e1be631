from posix.time cimport CLOCK_MONOTONIC, clock_gettime, timespec


cdef struct Limit:
    double ends  # on the monotonic clock
    bint is_cancelled
    unsigned int ticks


cdef Limit* current_limit() except? NULL
cdef int expire() except -1 nogil


cdef inline double now() noexcept nogil:
    cdef timespec time
    clock_gettime(CLOCK_MONOTONIC, &time)
    return time.tv_sec + time.tv_nsec / 1e9


cdef inline int check_limit(const Limit* limit) except -1 nogil:
    """Raise if the time is up. With no limit, do nothing."""
    return expire() if limit and (limit.is_cancelled or now() > limit.ends) else 0


cdef inline int tick(Limit* limit) except -1 nogil:
    """`check_limit` on every 16th call, for a loop whose steps may take less than reading the clock."""
    if limit == NULL:
        return 0
    limit.ticks += 1
    return 0 if limit.ticks & 15 else check_limit(limit)
