# The k best documents of one segment so far.
#
# A candidate is one number, which is larger for a higher score and then for an earlier id.
# Candidates pile up unsorted and are cut back to k now and then. With no branch to mispredict,
# that is several times quicker than a heap.

from libc.stdint cimport int64_t, uint32_t, uint64_t


cdef enum:
    SCORE_BITS = 40

cdef struct Best:
    uint64_t* keys  # with room for twice as many as are wanted
    size_t count, wanted
    size_t next_cut
    uint64_t least  # a lower key can't get in
    int64_t threshold  # nor can a lower score


cdef inline uint64_t key_of(int64_t score, uint32_t id_rank) noexcept nogil:
    return <uint64_t>score << 24 | (0xFFFFFF - id_rank)


cdef inline int64_t score_of(uint64_t key) noexcept nogil:
    return key >> 24


cdef inline uint32_t id_rank_of(uint64_t key) noexcept nogil:
    return 0xFFFFFF - (key & 0xFFFFFF)


cdef inline size_t partition(uint64_t* keys, size_t count) noexcept nogil:
    """Put one key in its place, with the larger ones before it, and return that place."""
    cdef size_t chosen = (<uint32_t>(count * 0x9E3779B1u) * count) >> 32, place = 0, index
    cdef uint64_t pivot = keys[chosen], moving
    keys[chosen] = keys[count - 1]
    for index in range(count - 1):
        moving = keys[index]
        keys[index] = keys[place]
        keys[place] = moving
        place += moving > pivot
    keys[count - 1] = keys[place]
    keys[place] = pivot
    return place


cdef inline void cut(Best* best) noexcept nogil:
    """Keep the best k, by Hoare's quickselect."""
    cdef size_t low = 0, high = best.count, last = best.wanted - 1, place
    while high - low > 1:
        place = low + partition(best.keys + low, high - low)
        low = place + (place < last) if place <= last else low
        high = place + (place == last) if place >= last else high
    best.count, best.next_cut = best.wanted, best.wanted + (best.wanted + 1) // 2
    best.least, best.threshold = best.keys[last], score_of(best.keys[last])


cdef inline void offer(Best* best, uint64_t key) noexcept nogil:
    best.keys[best.count] = key
    best.count += key >= best.least
    if best.count == best.next_cut:
        cut(best)


cdef inline void sort(uint64_t* keys, size_t count) noexcept nogil:
    cdef size_t place
    while count > 1:  # recursing into the smaller side bounds the depth
        place = partition(keys, count)
        if 2 * place < count:
            sort(keys, place)
            keys, count = keys + place + 1, count - place - 1
        else:
            sort(keys + place + 1, count - place - 1)
            count = place
