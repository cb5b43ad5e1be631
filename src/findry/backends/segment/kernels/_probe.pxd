# Looks many documents up in one posting list.
#
# If they fall in few of its blocks, those are read through. Otherwise each has a binary search of its
# own, first among the blocks and then within one. All take each step together and without a branch,
# so the processor overlaps their reads, and mispredicts nothing.

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from findry.support._buffer cimport __builtin_prefetch
from findry.backends.segment.kernels._postings cimport BLOCK, END, Cursor, Skip, enter_block, fits, packed_at

cdef enum:
    PROBES = 64  # that go together
    DENSE = 6  # documents to a block, from which reading it all is quicker
    MAX_RANGE = 16384  # from the first of those documents to the last

cdef struct Probe:
    const uint8_t* bits
    uint64_t least  # what the document's posting is with a count of 1
    uint8_t width, count_bits, last, place


cdef inline uint32_t first_block(const Skip* skips, uint32_t low, uint32_t size, uint32_t doc) noexcept nogil:
    """The first of some blocks that ends at or after a document, or else their last."""
    cdef uint32_t half
    while size > 1:
        half = size >> 1
        low += half * (skips[low + half - 1].last < doc)
        size -= half
    return low


cdef inline void look_up(const Cursor* list, const uint32_t* docs, size_t count, uint32_t* counts) noexcept nogil:
    """The counts of up to `PROBES` rising documents in a newly opened list, or 0 for one that it lacks."""
    cdef const Skip* skips = list.skips if list.skips else &list.skip
    cdef uint32_t low = first_block(skips, 0, list.blocks, docs[0])
    cdef uint32_t span = first_block(skips, low, list.blocks - low, docs[count - 1]) - low + 1
    if DENSE * span <= count and docs[count - 1] - docs[0] < MAX_RANGE:
        read_through(list[0], low, span, docs, count, counts)
    else:
        search_each(list, skips, low, span, docs, count, counts)


cdef inline void read_through(
    Cursor cursor, uint32_t low, uint32_t span, const uint32_t* docs, size_t count, uint32_t* counts
) noexcept nogil:
    cdef uint8_t[MAX_RANGE + 1] places  # of each document among `docs`, or else past them
    cdef uint32_t[PROBES + 1] found
    cdef uint32_t first = docs[0], outside = docs[count - 1] - first + 1, block, index, start
    cdef uint64_t packed, count_mask
    memset(places, PROBES, outside + 1)
    memset(found, 0, sizeof(found))
    for index in range(count):
        places[min(docs[index] - first, outside)] = index
    for block in range(low, low + span):
        if cursor.skips:
            enter_block(&cursor, block)
        start, count_mask = cursor.base - first, (<uint64_t>1 << (cursor.skip.count_bits & 31)) - 1
        for index in range(0 if cursor.doc == END else cursor.size):
            packed = packed_at(cursor.bits, cursor.skip.width, index)
            found[places[min(start + <uint32_t>(packed >> cursor.skip.count_bits), outside)]] = 1 + (packed & count_mask)
    memcpy(counts, found, 4 * count)


cdef inline void search_each(
    const Cursor* list, const Skip* skips, uint32_t low, uint32_t span, const uint32_t* docs, size_t count, uint32_t* counts
) noexcept nogil:
    cdef Probe[PROBES] probes
    cdef uint32_t[PROBES] blocks
    cdef uint32_t half, block, base, size
    cdef uint32_t last_size = list.total - (list.blocks - 1) * BLOCK
    cdef uint64_t packed
    cdef size_t index
    cdef Probe* probe
    cdef Skip skip
    for index in range(count):
        blocks[index] = low
    while span > 1:
        half = span >> 1
        for index in range(count):
            blocks[index] += half * (skips[blocks[index] + half - 1].last < docs[index])
        span -= half

    for index in range(count):
        block = blocks[index]
        skip, size = skips[block], last_size if block + 1 == list.blocks else BLOCK
        base = skips[block - (block > 0)].last + 1 if block else 0
        if not fits(skip, size, list.room):
            skip.offset = skip.width = skip.count_bits = 0
        probes[index] = Probe(
            list.data + skip.offset, <uint64_t>(docs[index] - base) << skip.count_bits, skip.width, skip.count_bits, size - 1, 0
        )
        __builtin_prefetch(probes[index].bits + 2 * skip.width)
        __builtin_prefetch(probes[index].bits + 6 * skip.width)

    half = BLOCK // 2
    while half:
        for index in range(count):
            probe = &probes[index]
            packed = packed_at(probe.bits, probe.width, min(probe.place + half - 1, <uint32_t>probe.last))
            probe.place += half * (packed < probe.least)
        half >>= 1
    for index in range(count):
        probe = &probes[index]
        packed = packed_at(probe.bits, probe.width, min(probe.place, probe.last)) - probe.least
        counts[index] = (1 + <uint32_t>packed) * (packed >> probe.count_bits == 0)
