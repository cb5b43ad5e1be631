# The k best documents so far, with the worst on top. Equal scores go in order of id.

from libc.stdint cimport int64_t, uint8_t, uint32_t

from findry.backends.local.kernels._strings cimport Text, compare


cdef struct Ids:
    const uint8_t* letters
    const uint32_t* offsets
    const uint32_t* ranks  # each document's row in the sorted ids

cdef struct Candidate:
    int64_t score
    uint32_t rank
    uint32_t doc
    const Ids* ids

cdef struct Heap:
    Candidate* candidates
    size_t count, capacity
    int64_t threshold  # a lower score can't get in


cdef inline Text id_at(const Ids* ids, uint32_t rank) noexcept nogil:
    return Text(ids.letters + ids.offsets[rank], ids.offsets[rank + 1] - ids.offsets[rank])


cdef inline bint is_worse(const Candidate* a, const Candidate* b) noexcept nogil:
    if a.score != b.score:
        return a.score < b.score
    if a.ids == b.ids:
        return a.rank > b.rank
    return compare(id_at(a.ids, a.rank), id_at(b.ids, b.rank)) > 0


cdef inline void lift(Candidate* candidates, size_t at, Candidate candidate) noexcept nogil:
    while at and is_worse(&candidate, &candidates[(at - 1) >> 1]):
        candidates[at] = candidates[(at - 1) >> 1]
        at = (at - 1) >> 1
    candidates[at] = candidate


cdef inline void replace_worst(Candidate* candidates, size_t count, Candidate candidate) noexcept nogil:
    # Going to the bottom first and climbing back takes half the comparisons (Wegener 1993).
    cdef size_t at = 0, child = 1
    while child < count:
        child += child + 1 < count and is_worse(&candidates[child + 1], &candidates[child])
        candidates[at] = candidates[child]
        at, child = child, 2 * child + 1
    lift(candidates, at, candidate)


cdef inline bint would_take(const Heap* heap, Candidate candidate) noexcept nogil:
    return heap.count < heap.capacity or is_worse(heap.candidates, &candidate)


cdef inline void take(Heap* heap, Candidate candidate) noexcept nogil:
    if heap.count < heap.capacity:
        lift(heap.candidates, heap.count, candidate)
        heap.count += 1
    else:
        replace_worst(heap.candidates, heap.count, candidate)
    if heap.count == heap.capacity:
        heap.threshold = heap.candidates[0].score


cdef inline void sort_best_first(Heap* heap) noexcept nogil:
    cdef size_t count = heap.count
    cdef Candidate worst
    while count > 1:
        count -= 1
        worst = heap.candidates[0]
        replace_worst(heap.candidates, count, heap.candidates[count])
        heap.candidates[count] = worst
