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
from findry.backends.segment.kernels._best cimport cut, id_rank_of, key_of, offer, sort
from findry.backends.segment.kernels._lists cimport contains, place_among
from findry.backends.segment.kernels._match cimport advance, holds, is_stateless, prefetch, rewind, sift
from findry.backends.segment.kernels._postings cimport BLOCK, END, count_here, doc_in, enter_block, packed_at, step
from findry.backends.segment.kernels._probe cimport PROBES, look_up

cdef enum:
    WINDOW_WORDS = 32  # of a bitmap
    WINDOW = 64 * WINDOW_WORDS
    AHEAD = 16  # documents that are fetched together
    BATCH_TO_LIST_RATIO = 2  # from which a list is looked up in a batch, and not the batch in it
    FEW_SCORERS = 7
    FEW_POSTINGS = 600
    MAX_STRAY = 128  # postings in a list whose documents are settled first
    MAX_SETTLED = 512
    MAX_LISTS_TO_SETTLE = 32  # of one word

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


cdef size_t find_in_batch(Cursor cursor, const Batch* batch, uint32_t* places, uint32_t* counts) noexcept nogil:
    """`find_all` for a list that is far shorter than the batch, where it is the batch that is searched."""
    cdef size_t kept = 0, place
    while cursor.doc != END and kept < batch.count:
        place = place_among(Numbers(&batch.docs[0], batch.count), cursor.doc)
        places[kept], counts[kept] = place, count_here(&cursor)
        kept += batch.docs[place] == cursor.doc
        step(&cursor)
    return kept


cdef size_t find_all(const Cursor* list, const Batch* batch, uint32_t* places, uint32_t* counts) noexcept nogil:
    """Which of the batch's documents are in a list, and their counts there. Gives how many."""
    cdef uint32_t[PROBES] found
    cdef size_t first = 0, size, kept = 0, index
    if BATCH_TO_LIST_RATIO * list.total < batch.count:
        return find_in_batch(list[0], batch, places, counts)
    while first < batch.count:
        size = min(batch.count - first, <size_t>PROBES)
        look_up(list, batch.docs + first, size, found)
        for index in range(size):
            places[kept], counts[kept] = first + index, found[index]
            kept += found[index] != 0
        first += size
    return kept


cdef void probe(Scorer* scorer, Batch* batch, Presence presence) noexcept nogil:
    cdef double[WINDOW] frequencies
    cdef uint32_t[WINDOW + 1] places, counts
    cdef size_t count = batch.count, number, index
    cdef Source* source = scorer.sources
    if scorer.count == 1 and presence == OPTIONAL:
        for index in range(find_all(source.start, batch, places, counts)):
            batch.scores[places[index]] += saturate(scorer, frequency(source, batch.docs[places[index]], counts[index]))
        return
    memset(frequencies, 0, count * sizeof(double))
    for number in range(scorer.count):
        source = &scorer.sources[number]
        for index in range(find_all(source.start, batch, places, counts)):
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
        probe(&search.scorers[remaining], batch, REQUIRED if search.scorers[remaining].is_required else OPTIONAL)
        keep(batch, best.threshold - search.scorers[remaining].below)
    while done < search.count and batch.count:
        probe(&search.scorers[done], batch, FORBIDDEN)
        keep(batch, 0)
        done += 1
    if search.settled.count:
        for index in range(batch.count):
            batch.scores[index] = REJECTED if contains(search.settled, batch.docs[index]) else batch.scores[index]
        keep(batch, 0)
    for index in range(batch.count):
        batch.scores[index] = key_of(batch.scores[index], search.id_ranks[batch.docs[index]])
    if search.condition and is_stateless(search.condition):
        offer_best_first(search, batch)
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


cdef int offer_best_first(Search* search, Batch* batch) except -1 nogil:
    """Empty a batch of keys, checking a costly condition only until enough have met it."""
    cdef uint64_t* keys = <uint64_t*>batch.scores
    cdef size_t index, ahead, met = 0
    keep(batch, search.best.least)
    sort(keys, batch.count)
    for index in range(batch.count):
        if met == search.best.wanted or keys[index] < search.best.least:
            break
        if index % AHEAD == 0:
            for ahead in range(index, min(index + AHEAD, batch.count)):
                batch.docs[ahead] = search.id_docs[id_rank_of(keys[ahead])]
            prefetch(search.condition, batch.docs + index, min(batch.count - index, <size_t>AHEAD))
        tick(search.limit)
        if holds(search.condition, batch.docs[index]):
            offer(search.best, keys[index])
            met += 1
    if search.best.count > search.best.wanted:
        cut(search.best)
    batch.count = 0
    return 0


cdef inline bint may_reach(const Scorer* scorer, const Source* source, int64_t needed) noexcept nogil:
    """Whether any document of the source's current block could score enough for this word."""
    cdef double others = scorer.top * (1 + 1e-9) - source.top
    return needed <= 0 or saturate(scorer, others + top_frequency(source, source.cursor.skip.peak)) + 1 >= needed


cdef inline void intersect(Batch* batch, const Cursor* list) noexcept nogil:
    """Keep the documents that are in a list."""
    cdef uint32_t[WINDOW + 1] places, counts
    cdef size_t index
    batch.count = find_all(list, batch, places, counts)
    for index in range(batch.count):
        batch.docs[index], batch.scores[index] = batch.docs[places[index]], batch.scores[places[index]]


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
        docs[index] = doc_in(&cursor, packed)
        counts[index] = 1 + <uint32_t>(packed & count_mask)
        is_kept[index] = not per_word or 4096 * <int64_t>counts[index] >= least_count + per_word * lengths[docs[index]]
    for index in range(cursor.size):
        batch.docs[size], batch.scores[size] = docs[index], counts[index]
        size += is_kept[index]
    batch.count = size


cdef int lead_alone(Search* search, Batch* batch, size_t lead) except -1 nogil:
    """Take candidates from a scorer that has one list, a block at a time."""
    cdef Scorer scorer = search.scorers[lead]
    cdef Source source = scorer.sources[0]
    cdef Cursor* cursor = &source.cursor
    cdef size_t index, enough = BLOCK // 2
    cdef int64_t needed
    cdef const Cursor* partner = NULL  # a list that a match has to be in too
    if lead and search.scorers[lead - 1].is_required and search.scorers[lead - 1].count == 1:
        partner = search.scorers[lead - 1].sources[0].start
    while cursor.doc != END:
        needed = search.best.threshold - scorer.below
        if may_reach(&scorer, &source, needed):
            take_block(batch, &source, least_frequency(&scorer, needed))
        enter_block(cursor, cursor.block + 1 if scorer.bound >= needed else cursor.blocks)
        if batch.count >= (1 if cursor.doc == END else enough):
            if search.condition:
                batch.count = sift(search.condition, batch.docs, batch.scores, batch.count)
            if partner:
                intersect(batch, partner)
            # Few survivors mean that larger batches would hardly delay the threshold.
            enough = min(2 * enough, <size_t>WINDOW // 2) if batch.count < BLOCK // 2 else enough
            for index in range(batch.count):
                batch.scores[index] = saturate(&scorer, frequency(&source, batch.docs[index], batch.scores[index]))
            finish(search, batch, lead, lead + 1)
    return 0


cdef inline void accumulate(Scorer* scorer, Window* window, uint32_t first, int64_t needed) noexcept nogil:
    """Score a word's postings in the window, leaving out blocks that can't reach `needed`."""
    cdef Source* source
    cdef Cursor* cursor
    cdef uint32_t doc, index, at, width, count_bits, size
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
            width, count_bits, size = cursor.skip.width, cursor.skip.count_bits, cursor.size
            for index in range(cursor.index, size):
                packed = packed_at(cursor.bits, width, index)
                doc = max(doc_in(cursor, packed), first)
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
        if search.condition:
            batch.count = sift(search.condition, batch.docs, batch.scores, batch.count)
        finish(search, batch, lead, end)


cdef int lead_with(Search* search, size_t lead, size_t end) except -1 nogil:
    """Offer the documents that hold one of scorers[lead:end] and none of the scorers after them."""
    cdef Batch batch
    cdef size_t index, number
    batch.count = 0
    for index in range(lead, end):
        for number in range(search.scorers[index].count):
            search.scorers[index].sources[number].cursor = search.scorers[index].sources[number].start[0]
    if search.condition:
        rewind(search.condition)
    if end - lead == 1 and search.scorers[lead].count == 1:
        return lead_alone(search, &batch, lead)
    return lead_together(search, &batch, lead, end)


cdef int by_turn(const void* a, const void* b) noexcept nogil:
    """Optional scorers by their bounds, and then required ones with the rarest last."""
    cdef const Scorer* left = <const Scorer*>a
    cdef const Scorer* right = <const Scorer*>b
    if left.is_required != right.is_required:
        return left.is_required - right.is_required
    if left.is_required:
        return (left.postings < right.postings) - (left.postings > right.postings)
    return (left.bound > right.bound) - (left.bound < right.bound)


cdef void put_in_order(Search* search) noexcept nogil:
    cdef size_t index
    qsort(search.scorers, search.count, sizeof(Scorer), &by_turn)
    search.scorers[0].below = 0
    for index in range(search.count):
        search.scorers[index + 1].below = search.scorers[index].below + search.scorers[index].bound


cdef int by_value(const void* a, const void* b) noexcept nogil:
    return <int>(<const uint32_t*>a)[0] - <int>(<const uint32_t*>b)[0]


cdef int settle_strays(Search* search, uint32_t* settled) except -1 nogil:
    """Offer the documents of each word's short lists, such as those of titles or of a rare language.

    The search then goes on without them, which mostly leaves each word one list and a lower bound.
    """
    cdef size_t count = 0, index, number, longest
    cdef Scorer* scorer
    cdef Cursor cursor
    cdef Batch batch
    for index in range(search.count):
        if search.scorers[index].count > MAX_LISTS_TO_SETTLE:  # a wildcard, which would keep many lists anyway
            return 0
    for index in range(search.count):
        scorer, longest = &search.scorers[index], 0
        for number in range(1, scorer.count):
            longest = number if scorer.sources[number].start.total > scorer.sources[longest].start.total else longest
        for number in range(scorer.count):
            cursor = scorer.sources[number].start[0]
            scorer.sources[number].is_stray = number != longest and cursor.total <= min(<size_t>MAX_STRAY, MAX_SETTLED - count)
            while scorer.sources[number].is_stray and cursor.doc != END:
                settled[count] = cursor.doc
                count += 1
                step(&cursor)
    if not count:
        return 0
    qsort(settled, count, 4, by_value)
    batch.count = 0
    for index in range(count):
        batch.docs[batch.count], batch.scores[batch.count] = settled[index], 0
        batch.count += index + 1 == count or settled[index] != settled[index + 1]
    finish(search, &batch, search.count, search.count)
    search.settled = Numbers(settled, count)
    for index in range(search.count):
        drop_strays(&search.scorers[index])
    put_in_order(search)
    return 0


cdef void drop_strays(Scorer* scorer) noexcept nogil:
    cdef size_t kept = 0, number
    scorer.top = 0
    for number in range(scorer.count):
        if not scorer.sources[number].is_stray:
            scorer.sources[kept] = scorer.sources[number]
            scorer.top += scorer.sources[kept].top
            kept += 1
    scorer.count, scorer.bound = kept, saturate(scorer, scorer.top) + 1


cdef int search_postings(Search* search) except -1 nogil:
    """Search the documents that hold every required word or, if there is none, any word.

    Rare words lead first, one at a time, which raises the threshold before the long lists are
    touched. With many words that would probe too much, so the rest then lead together.
    """
    cdef size_t end = search.count, lead, postings = 0
    cdef uint32_t[MAX_SETTLED] settled
    put_in_order(search)
    settle_strays(search, settled)
    if search.scorers[end - 1].is_required:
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
