"""Exact top-k in one segment, by MaxScore (Turtle and Flood 1995).

Candidates come in batches, from the lists that lead. The other lists are probed for them, best
first, and a candidate is dropped as soon as the rest can't lift it to the threshold.

Scores are summed as integers. Pruning changes the order of the sum, and with floating point that
would let the layout of the segments decide ties.

A loop that may miss the cache only flags what to keep, and a second one keeps it. If one did both,
each store's address would wait for a miss, and so might the next load.
"""

from libc.stdint cimport uint64_t
from libc.stdlib cimport qsort
from libc.string cimport memset

from findry.support._buffer cimport __builtin_ctzll
from findry.support._deadline cimport check_limit, tick
from findry.backends.segment.kernels._best cimport key_of, offer
from findry.backends.segment.kernels._match cimport advance, holds, prefetch, rewind
from findry.backends.segment.kernels._postings cimport (
    BLOCK, END, count_at, doc_at, enter_block, may_hold, packed_at, seek,
)

cdef enum:
    WINDOW_WORDS = 32  # of a bitmap
    WINDOW = 64 * WINDOW_WORDS
    DENSE = 5  # with more candidates than this in a block, it pays to unpack the block
    FEW_SCORERS = 7
    FEW_POSTINGS = 600

cdef enum Presence:
    OPTIONAL, REQUIRED, FORBIDDEN

cdef int64_t REJECTED = -(<int64_t>1 << 62)


cdef struct Batch:  # by rising document
    size_t count
    uint32_t docs[WINDOW]
    int64_t scores[WINDOW]

cdef struct Window:
    uint64_t touched[WINDOW_WORDS]
    uint64_t pending[WINDOW_WORDS]
    int64_t scores[WINDOW]
    double frequencies[WINDOW]


cdef inline double frequency(const Source* source, uint32_t doc, uint32_t count) noexcept nogil:
    cdef uint32_t length = source.lengths.capped[doc]
    if length == 255:
        length = source.lengths.full[doc]
    return source.weight * count / (source.base + source.slope * length)


cdef inline void keep(Batch* batch, int64_t needed) noexcept nogil:
    cdef size_t index, kept = 0
    needed = max(needed, <int64_t>0)
    for index in range(batch.count):
        batch.docs[kept], batch.scores[kept] = batch.docs[index], batch.scores[index]
        kept += batch.scores[kept] >= needed
    batch.count = kept


cdef inline uint32_t position_among(const uint32_t* docs, uint32_t target) noexcept nogil:
    """In an unpacked block, by two rounds of comparisons that don't wait for each other."""
    cdef uint32_t eighth = 0, place = 0, index
    for index in range(7):
        eighth += docs[8 * index + 7] < target
    for index in range(7):
        place += docs[8 * eighth + index] < target
    return 8 * eighth + place


cdef size_t find_all(Cursor* cursor, const Batch* batch, uint32_t* places, uint32_t* counts) noexcept nogil:
    """Which of the batch's documents are in a list, and their counts there. Gives how many."""
    cdef uint32_t[WINDOW + 1] docs, origins
    cdef size_t index, size = 0
    if cursor.bitset == NULL:
        return look_up(cursor, batch.docs, batch.count, places, counts)
    cdef Cursor own = cursor[0]
    cdef uint32_t[WINDOW] is_kept
    for index in range(batch.count):
        is_kept[index] = may_hold(&own, batch.docs[index])
    for index in range(batch.count):
        docs[size], origins[size] = batch.docs[index], index
        size += is_kept[index]
    size = look_up(cursor, docs, size, places, counts) if size else 0
    for index in range(size):
        places[index] = origins[places[index]]
    return size


cdef size_t look_up(Cursor* cursor, const uint32_t* wanted, size_t size, uint32_t* places, uint32_t* counts) noexcept nogil:
    cdef uint32_t[BLOCK] docs
    cdef size_t index = 0, found = 0, first
    cdef uint32_t last = wanted[size - 1], at
    while index < size and seek(cursor, wanted[index]) <= last:
        while wanted[index] < cursor.doc:
            index += 1
        if index + DENSE < size and wanted[index + DENSE] <= cursor.skip.last:
            for at in range(cursor.size):
                docs[at] = doc_at(cursor, at)
            for at in range(cursor.size, BLOCK):
                docs[at] = END
            first = found
            while index < size and wanted[index] <= cursor.skip.last:
                places[found] = index
                counts[found] = at = position_among(docs, wanted[index])
                found += docs[at] == wanted[index]
                index += 1
            for first in range(first, found):
                counts[first] = count_at(cursor, counts[first])
        elif wanted[index] == cursor.doc:
            places[found], counts[found] = index, count_at(cursor, cursor.index)
            found += 1
            index += 1
    return found


cdef void probe(Scorer* scorer, Batch* batch, Presence presence) noexcept nogil:
    cdef double[WINDOW] frequencies
    cdef uint32_t[WINDOW + 1] places, counts
    cdef size_t count = batch.count, number, index
    cdef Source* source = scorer.sources
    if scorer.count == 1 and presence == OPTIONAL:
        for index in range(find_all(&source.cursor, batch, places, counts)):
            batch.scores[places[index]] += saturate(scorer, frequency(source, batch.docs[places[index]], counts[index]))
        return
    memset(frequencies, 0, count * sizeof(double))
    for number in range(scorer.count):
        source = &scorer.sources[number]
        for index in range(find_all(&source.cursor, batch, places, counts)):
            frequencies[places[index]] += frequency(source, batch.docs[places[index]], counts[index])
    for index in range(count):
        if frequencies[index] > 0:
            batch.scores[index] += REJECTED if presence == FORBIDDEN else saturate(scorer, frequencies[index])
        elif presence == REQUIRED:
            batch.scores[index] = REJECTED


cdef int finish(Search* search, Batch* batch, size_t remaining, size_t done) except -1 nogil:
    """Add scorers[:remaining] and offer what is left. Documents with scorers[done:] had their turn."""
    cdef Best* best = search.best
    cdef size_t index
    cdef uint64_t key
    check_limit(search.limit)
    if search.mask:
        for index in range(batch.count):
            batch.scores[index] = batch.scores[index] if search.mask[batch.docs[index]] else REJECTED
    keep(batch, best.threshold - search.scorers[remaining].below)
    while remaining and batch.count:
        remaining -= 1
        probe(&search.scorers[remaining], batch, REQUIRED if search.needs_all else OPTIONAL)
        keep(batch, best.threshold - search.scorers[remaining].below)
    while done < search.count and batch.count:
        probe(&search.scorers[done], batch, FORBIDDEN)
        keep(batch, 0)
        done += 1
    for index in range(batch.count):
        batch.scores[index] = key_of(batch.scores[index], search.id_ranks[batch.docs[index]])
    if search.condition:
        prefetch(search.condition, batch.docs, batch.count)
    for index in range(batch.count):
        key = batch.scores[index]
        if search.condition == NULL:
            offer(best, key)
        elif key >= best.least:
            tick(search.limit)
            if holds(search.condition, batch.docs[index]):
                offer(best, key)
    batch.count = 0
    return 0


cdef inline bint may_reach(const Scorer* scorer, const Source* source, int64_t needed) noexcept nogil:
    """Whether any document of the source's current block could score enough for this word."""
    cdef double others = scorer.top * (1 + 1e-9) - source.top
    return needed <= 0 or saturate(scorer, others + top_frequency(source, source.cursor.skip.peak)) + 1 >= needed


cdef inline void intersect(Batch* batch, Cursor* cursor) noexcept nogil:
    """Keep the documents that are in a list. Its cursor stays before them, for scoring."""
    cdef uint32_t[BLOCK + 1] places, counts
    cdef size_t index
    seek(cursor, batch.docs[0])
    cdef Cursor ahead = cursor[0]
    batch.count = find_all(&ahead, batch, places, counts)
    for index in range(batch.count):
        batch.docs[index], batch.scores[index] = batch.docs[places[index]], batch.scores[places[index]]
    if not batch.count:
        cursor[0] = ahead


cdef inline double least_frequency(const Scorer* scorer, int64_t needed) noexcept nogil:
    """Below this a word can't score enough. Testing that takes no division, where scoring takes two."""
    cdef double share = (needed - 1) / scorer.weight if needed > scorer.floor + 1 else 0
    return scorer.k1 * share / (1 - share) * (1 - 1e-6) if share < 1 - 1e-6 else 0


cdef inline void take_block(Batch* batch, const Source* source, double least) noexcept nogil:
    """Add the documents of the current block that may have the frequency, with their counts."""
    cdef Cursor cursor = source.cursor
    cdef const uint8_t* lengths = source.lengths.capped
    cdef uint32_t[BLOCK] docs, counts, is_kept
    cdef uint64_t packed, count_mask = (<uint64_t>1 << cursor.skip.count_bits) - 1
    cdef size_t size = batch.count, index
    # With both sides scaled, and rounded in the document's favour.
    cdef int64_t least_count = <int64_t>min(4096 * least * source.base / source.weight, 1e15)
    cdef int64_t per_word = <int64_t>min(4096 * least * source.slope / source.weight, 1e15)
    for index in range(cursor.size):
        packed = packed_at(cursor.bits, cursor.skip.width, index)
        docs[index] = cursor.base + <uint32_t>(packed >> cursor.skip.count_bits)
        counts[index] = 1 + <uint32_t>(packed & count_mask)
        is_kept[index] = 4096 * <int64_t>counts[index] >= least_count + per_word * lengths[docs[index]]
    for index in range(cursor.size):
        batch.docs[size], batch.scores[size] = docs[index], counts[index]
        size += is_kept[index]
    batch.count = size


cdef int lead_alone(Search* search, Batch* batch, size_t lead) except -1 nogil:
    """Take candidates from a scorer that has one list, a block at a time."""
    cdef Scorer scorer = search.scorers[lead]
    cdef Source source = scorer.sources[0]
    cdef Cursor* cursor = &source.cursor
    cdef size_t index
    cdef int64_t needed
    cdef Cursor* partner = NULL  # a list that a match has to be in too
    if search.needs_all and lead and search.scorers[lead - 1].count == 1:
        partner = &search.scorers[lead - 1].sources[0].cursor
    while cursor.doc != END:
        needed = search.best.threshold - scorer.below
        if (partner == NULL or partner.doc <= cursor.skip.last) and may_reach(&scorer, &source, needed):
            take_block(batch, &source, least_frequency(&scorer, needed))
            if partner and batch.count:
                intersect(batch, partner)
        enter_block(cursor, cursor.block + 1 if scorer.bound >= needed else cursor.blocks)
        if batch.count >= (1 if partner or cursor.doc == END else BLOCK // 2):
            for index in range(batch.count):
                batch.scores[index] = saturate(&scorer, frequency(&source, batch.docs[index], batch.scores[index]))
            finish(search, batch, lead, lead + 1)
    return 0


cdef inline void accumulate(Scorer* scorer, Window* window, uint32_t first, int64_t needed) noexcept nogil:
    """Score a word's postings in the window, leaving out blocks that can't reach `needed`."""
    cdef Source* source
    cdef Cursor* cursor
    cdef uint32_t doc, index, at, width, count_bits, base, size
    cdef uint64_t packed, bits
    cdef size_t number
    cdef double amount
    cdef bint alone = scorer.count == 1
    cdef uint64_t* seen = &window.touched[0] if alone else &window.pending[0]
    for number in range(scorer.count):
        source = &scorer.sources[number]
        cursor = &source.cursor
        while cursor.doc < first + WINDOW:
            if not may_reach(scorer, source, needed):
                enter_block(cursor, cursor.block + 1)
                continue
            width, count_bits, base, size = cursor.skip.width, cursor.skip.count_bits, cursor.base, cursor.size
            for index in range(cursor.index, size):
                packed = packed_at(cursor.bits, width, index)
                doc = base + <uint32_t>(packed >> count_bits)
                at = doc - first
                if at >= WINDOW:
                    cursor.index, cursor.doc = index, doc
                    break
                amount = frequency(source, doc, 1 + <uint32_t>(packed & ((<uint64_t>1 << count_bits) - 1)))
                if alone:
                    window.scores[at] += saturate(scorer, amount)
                else:
                    window.frequencies[at] += amount
                seen[at >> 6] |= <uint64_t>1 << (at & 63)
            else:
                enter_block(cursor, cursor.block + 1)
    for index in range(0 if alone else WINDOW_WORDS):
        bits, window.pending[index] = window.pending[index], 0
        window.touched[index] |= bits
        while bits:
            at = 64 * index + __builtin_ctzll(bits)
            bits &= bits - 1
            window.scores[at] += saturate(scorer, window.frequencies[at])
            window.frequencies[at] = 0


cdef int lead_together(Search* search, Batch* batch, size_t lead, size_t end) except -1 nogil:
    """Take candidates from scorers[lead:end], a window of documents at a time."""
    cdef Scorer* scorers = search.scorers
    cdef Window window
    cdef size_t index, number
    cdef uint32_t first, at
    cdef uint64_t bits
    memset(&window, 0, sizeof(Window))
    while True:
        while lead < end and scorers[lead + 1].below < search.best.threshold:
            lead += 1
        first = END
        for index in range(lead, end):
            for number in range(scorers[index].count):
                first = min(first, scorers[index].sources[number].cursor.doc)
        if first == END:
            return 0
        for index in range(lead, end):
            accumulate(&scorers[index], &window, first, search.best.threshold - (scorers[end].below - scorers[index].bound))
        for index in range(WINDOW_WORDS):
            bits, window.touched[index] = window.touched[index], 0
            while bits:
                at = 64 * index + __builtin_ctzll(bits)
                bits &= bits - 1
                batch.docs[batch.count], batch.scores[batch.count] = first + at, window.scores[at]
                batch.count += 1
                window.scores[at] = 0
        finish(search, batch, lead, end)


cdef int lead_with(Search* search, size_t lead, size_t end) except -1 nogil:
    """Offer the documents that hold one of scorers[lead:end] and none of the scorers after them."""
    cdef Batch batch
    cdef size_t index, number
    batch.count = 0
    for index in range(search.count):
        for number in range(search.scorers[index].count):
            search.scorers[index].sources[number].cursor = search.scorers[index].sources[number].start[0]
    if search.condition:
        rewind(search.condition)
    if end - lead == 1 and search.scorers[lead].count == 1:
        return lead_alone(search, &batch, lead)
    return lead_together(search, &batch, lead, end)


cdef int by_bound(const void* a, const void* b) noexcept nogil:
    cdef int64_t left = (<const Scorer*>a).bound, right = (<const Scorer*>b).bound
    return (left > right) - (left < right)


cdef int by_rarity(const void* a, const void* b) noexcept nogil:
    cdef size_t left = (<const Scorer*>a).postings, right = (<const Scorer*>b).postings
    return (left < right) - (left > right)


cdef void put_in_order(Search* search) noexcept nogil:
    cdef size_t index
    qsort(search.scorers, search.count, sizeof(Scorer), &by_rarity if search.needs_all else &by_bound)
    search.scorers[0].below = 0
    for index in range(search.count):
        search.scorers[index + 1].below = search.scorers[index].below + search.scorers[index].bound


cdef int search_postings(Search* search) except -1 nogil:
    """Search the documents that hold any scorer's word or, with `needs_all`, every one.

    Rare words lead first, one at a time, which raises the threshold before the long lists are
    touched. With many words that would probe too much, so the rest then lead together.
    """
    cdef size_t end = search.count, lead, postings = 0
    put_in_order(search)
    if search.needs_all:
        return lead_with(search, end - 1, end)
    while end and search.scorers[end].below >= search.best.threshold:
        lead = end - 1
        postings += search.scorers[lead].postings
        if end > FEW_SCORERS and (postings > FEW_POSTINGS or search.count - end > FEW_SCORERS):
            lead = 0
        lead_with(search, lead, end)
        end = lead
    return 0


cdef int search_matches(Search* search, Node* matches) except -1 nogil:
    """Search wherever `matches` stops. It is a second copy of the condition, which lags behind."""
    cdef Batch batch
    cdef uint32_t doc = advance(matches, 0)
    put_in_order(search)
    if matches.is_exact:
        search.condition = NULL
    while doc != END:
        batch.count = 0
        while doc != END and batch.count < 4 * BLOCK:
            batch.docs[batch.count], batch.scores[batch.count] = doc, 0
            batch.count += 1
            doc = advance(matches, doc + 1)
        finish(search, &batch, search.count, search.count)
    return 0
