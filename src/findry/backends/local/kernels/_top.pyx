"""Exact top-k BM25F, by MaxScore (Turtle and Flood 1995) over windows of documents.

Scores are summed as integers. Pruning changes the order of the sum, and with floating point that
would let the layout of the segments decide ties.
"""

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport free, malloc, qsort
from libc.string cimport memset

from findry.backends.local.kernels._heap cimport Candidate, Heap, Ids, id_at, sort_best_first, take, would_take
from findry.backends.local.kernels._lists cimport Clause, Word, word_in
from findry.backends.local.kernels._match cimport Matcher, Node, advance, holds
from findry.backends.local.kernels._postings cimport (
    END, Cursor, Peak, count_here, enter_block, least_words_per_count, packed_at, seek,
)
from findry.backends.local.kernels._strings cimport StringTable, Text

import numpy as np

cdef extern from *:
    int __builtin_ctzll(unsigned long long bits) nogil

cdef enum:
    WINDOW_WORDS = 32  # of a bitmap
    WINDOW = 64 * WINDOW_WORDS
    SEED_POSTINGS = 600

cdef double SCALE = 2.0 ** 32
cdef object frombuffer = np.frombuffer, INT64 = np.dtype(np.int64), FLOAT64 = np.dtype(np.float64)


# A posting adds weight × count / (base + slope × length) to its word's normalised frequency.
cdef struct Source:
    Cursor cursor
    const Cursor* start
    const uint32_t* lengths
    double weight, base, slope
    double top

# A word scores floor + weight × frequency / (k1 + frequency).
cdef struct Scorer:
    Source* sources
    size_t count, postings
    double weight, k1, top
    int64_t floor, bound
    int64_t below  # the sum of the bounds of the scorers before this one

cdef struct Window:
    uint64_t touched[WINDOW_WORDS]
    uint64_t pending[WINDOW_WORDS]
    int64_t scores[WINDOW]
    double frequencies[WINDOW]

cdef struct Search:
    Heap* heap
    const Ids* ids
    const uint8_t* mask
    Scorer* scorers  # by rising bound, and one more whose `below` is the sum of all
    size_t count


cdef inline double frequency(const Source* source, uint32_t doc, uint32_t count) noexcept nogil:
    return source.weight * count / (source.base + source.slope * source.lengths[doc])


cdef inline int64_t saturate(const Scorer* scorer, double frequency) noexcept nogil:
    return scorer.floor + <int64_t>(scorer.weight * (frequency / (scorer.k1 + frequency)))


cdef inline double top_frequency(const Source* source, Peak peak) noexcept nogil:
    cdef double base = source.base / peak.top_count if 0 < peak.top_count < 255 else 0
    return source.weight / max(base + source.slope * least_words_per_count(peak), 1e-30) * (1 + 1e-9)


cdef inline int64_t probe(Scorer* scorer, uint32_t doc) noexcept nogil:
    cdef double total = 0
    cdef size_t index
    for index in range(scorer.count):
        if seek(&scorer.sources[index].cursor, doc) == doc:
            total += frequency(&scorer.sources[index], doc, count_here(&scorer.sources[index].cursor))
    return saturate(scorer, total) if total > 0 else 0


cdef inline int64_t complete(const Search* search, size_t remaining, uint32_t doc, int64_t score) noexcept nogil:
    """Add the first `remaining` scorers, best first, for as long as the document could get in."""
    while remaining and score + search.scorers[remaining].below >= search.heap.threshold:
        remaining -= 1
        score += probe(&search.scorers[remaining], doc)
    return score


cdef inline void accumulate(Scorer* scorer, Window* window, uint32_t first, int64_t needed) noexcept nogil:
    """Score a word's postings in the window, leaving out blocks that can't reach `needed`."""
    cdef bint alone = scorer.count == 1
    cdef uint64_t* seen = &window.touched[0] if alone else &window.pending[0]
    cdef Source* source
    cdef Cursor* cursor
    cdef uint32_t doc, index, at, width, count_bits, base, size
    cdef uint64_t packed, bits
    cdef double amount, others
    cdef size_t number
    for number in range(scorer.count):
        source = &scorer.sources[number]
        cursor = &source.cursor
        others = scorer.top * (1 + 1e-9) - source.top
        while cursor.doc < first + WINDOW:
            if needed > 0 and saturate(scorer, others + top_frequency(source, cursor.skip.peak)) + 1 < needed:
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
    if not alone:
        for index in range(WINDOW_WORDS):
            bits, window.pending[index] = window.pending[index], 0
            window.touched[index] |= bits
            while bits:
                at = 64 * index + __builtin_ctzll(bits)
                bits &= bits - 1
                window.scores[at] += saturate(scorer, window.frequencies[at])
                window.frequencies[at] = 0


cdef void sweep(const Search* search, Window* window, size_t lead, size_t end) noexcept nogil:
    """Offer the documents that hold one of scorers[lead:end] and none of the scorers after them."""
    cdef Scorer* scorers = search.scorers
    cdef Heap* heap = search.heap
    cdef size_t index, number
    cdef uint32_t first, at, doc
    cdef uint64_t bits
    cdef int64_t score
    for index in range(search.count):
        for number in range(scorers[index].count):
            scorers[index].sources[number].cursor = scorers[index].sources[number].start[0]
    while True:
        while lead < end and scorers[lead + 1].below < heap.threshold:
            lead += 1
        first = END
        for index in range(lead, end):
            for number in range(scorers[index].count):
                first = min(first, scorers[index].sources[number].cursor.doc)
        if first == END:
            return
        for index in range(lead, end):
            accumulate(&scorers[index], window, first, heap.threshold - (scorers[end].below - scorers[index].bound))
        for index in range(WINDOW_WORDS):
            bits, window.touched[index] = window.touched[index], 0
            while bits:
                at = 64 * index + __builtin_ctzll(bits)
                bits &= bits - 1
                doc, score, window.scores[at] = first + at, window.scores[at], 0
                if score + scorers[lead].below >= heap.threshold and (search.mask == NULL or search.mask[doc]):
                    score = complete(search, lead, doc, score)
                    if score >= heap.threshold and not holds_any(scorers + end, search.count - end, doc):
                        offer(search, doc, score)


cdef inline bint holds_any(Scorer* scorers, size_t count, uint32_t doc) noexcept nogil:
    cdef size_t index, number
    for index in range(count):
        for number in range(scorers[index].count):
            if seek(&scorers[index].sources[number].cursor, doc) == doc:
                return True
    return False


cdef inline Candidate candidate(const Search* search, uint32_t doc, int64_t score) noexcept nogil:
    return Candidate(score, search.ids.ranks[doc], doc, search.ids)


cdef inline void offer(const Search* search, uint32_t doc, int64_t score) noexcept nogil:
    if would_take(search.heap, candidate(search, doc, score)):
        take(search.heap, candidate(search, doc, score))


cdef void search_any(const Search* search) noexcept nogil:
    """The rarest words go first, which raises the threshold before the long lists are touched."""
    cdef Window window
    cdef size_t rare = search.count, postings = 0
    memset(&window, 0, sizeof(Window))
    while rare and postings + search.scorers[rare - 1].postings <= SEED_POSTINGS + 2 * search.heap.capacity:
        rare -= 1
        postings += search.scorers[rare].postings
    sweep(search, &window, rare, search.count)
    sweep(search, &window, 0, rare)


cdef int search_matches(const Search* search, Node* condition) except -1 nogil:
    cdef uint32_t doc = advance(condition, 0)
    cdef int64_t score
    while doc != END:
        if search.mask == NULL or search.mask[doc]:
            score = complete(search, search.count, doc, 0)
            if (
                score >= search.heap.threshold
                and would_take(search.heap, candidate(search, doc, score))
                and holds(condition, doc)
            ):
                take(search.heap, candidate(search, doc, score))
        doc = advance(condition, doc + 1)
    return 0


cdef int by_bound(const void* a, const void* b) noexcept nogil:
    cdef int64_t left = (<const Scorer*>a).bound, right = (<const Scorer*>b).bound
    return (left > right) - (left < right)


@cython.final
cdef class Part:
    """A segment as one snapshot and one weighting see it."""

    cdef object segment
    cdef StringTable table
    cdef Ids ids
    cdef const uint32_t[::1] ranks, body_lengths, title_lengths
    cdef const double[::1] field_weights
    cdef const uint8_t[::1] visible
    cdef int64_t base, title_field
    cdef uint32_t doc_count

    def __init__(
        self, segment, int64_t base, visible, const double[::1] field_weights not None,
        const uint32_t[::1] body_lengths not None, const uint32_t[::1] title_lengths not None,
        int64_t title_field,
    ):
        self.segment, self.base, self.doc_count = segment, base, segment.doc_count
        self.table, self.ranks = segment.ids, segment.id_ranks
        self.ids = Ids(self.table.data, self.table.starts, &self.ranks[0])
        self.visible = None if visible is None else visible.view(np.uint8)
        self.field_weights, self.title_field = field_weights, title_field
        self.body_lengths, self.title_lengths = body_lengths, title_lengths


@cython.final
cdef class Ranker:
    """BM25F over some segments, for one k1, b and set of field weights."""

    cdef tuple parts
    cdef double k1, base, body_slope, title_slope
    cdef size_t doc_count

    def __init__(self, tuple parts not None, double k1, double base, double body_slope, double title_slope):
        self.parts, self.k1, self.base = parts, k1, base
        self.body_slope, self.title_slope = body_slope, title_slope
        self.doc_count = sum([(<Part?>part).doc_count for part in parts])

    def top(self, list clauses not None, list weights, size_t k, condition=None, masks=None):
        """The best `k` documents and their scores.

        With no condition, any document that holds a clause matches. `masks`, one for each segment,
        take the place of the segments' own.
        """
        cdef Heap heap = Heap(NULL, 0, min(k, self.doc_count), 0)
        cdef Py_ssize_t number
        heap.candidates = <Candidate*>malloc(heap.capacity * sizeof(Candidate) + 1)
        if heap.candidates == NULL:
            raise MemoryError()
        try:
            for number in range(len(self.parts) if heap.capacity else 0):
                self.search(&heap, number, clauses, weights, condition, masks)
            with nogil:
                sort_best_first(&heap)
            return self.ranking(&heap)
        finally:
            free(heap.candidates)

    cdef int search(self, Heap* heap, Py_ssize_t number, list clauses, list weights, condition, masks) except -1:
        cdef Part part = <Part>self.parts[number]
        cdef const uint8_t[::1] mask = part.visible if masks is None else masks[number].view(np.uint8)
        cdef size_t count = len(clauses), source_count = 0
        cdef Matcher matcher
        for clause in clauses:
            source_count += word_in(<Clause?>clause, number).cursor_count
        if condition is None and source_count == 0:
            return 0
        if mask is not None and mask.shape[0] != part.doc_count:
            raise ValueError("a mask doesn't fit its segment")
        cdef Scorer* scorers = <Scorer*>malloc((count + 1) * sizeof(Scorer) + source_count * sizeof(Source))
        if scorers == NULL:
            raise MemoryError()
        cdef Search search = Search(heap, &part.ids, NULL, scorers, 0)
        if mask is not None:
            search.mask = &mask[0]
        try:
            self.prepare(&search, <Source*>(scorers + count + 1), part, number, clauses, weights)
            if condition is not None:
                matcher = Matcher(condition, part.segment, number, part.doc_count)
                with nogil:
                    search_matches(&search, &matcher.root)
            elif scorers[search.count].below >= heap.threshold:
                with nogil:
                    search_any(&search)
        finally:
            free(scorers)
        return 0

    cdef int prepare(self, Search* search, Source* source, Part part, Py_ssize_t number, list clauses, list weights) except -1:
        cdef const Word* word
        cdef Scorer* scorer
        cdef Clause clause
        cdef size_t index, at
        cdef double weight
        cdef bint is_title
        for index in range(<size_t>len(clauses)):
            clause, weight = <Clause>clauses[index], 1 if weights is None else weights[index]
            word = word_in(clause, number)
            if word.cursor_count == 0:
                continue
            scorer = &search.scorers[search.count]
            search.count += 1
            scorer[0] = Scorer(
                source, word.cursor_count, word.postings, weight * clause.idf * SCALE, self.k1, 0,
                <int64_t>(weight * clause.floor * SCALE), 0, 0,
            )
            for at in range(word.cursor_count):
                source.start, source.cursor = &word.cursors[at], word.cursors[at]
                is_title = source.cursor.field == part.title_field
                source.lengths = &part.title_lengths[0] if is_title else &part.body_lengths[0]
                source.base, source.slope = self.base, self.title_slope if is_title else self.body_slope
                source.weight = source.cursor.weight * part.field_weights[source.cursor.field]
                source.top = min(top_frequency(source, source.cursor.peak), 1e15)
                scorer.top += source.top
                source += 1
            scorer.bound = saturate(scorer, scorer.top) + 1
        qsort(search.scorers, search.count, sizeof(Scorer), by_bound)
        search.scorers[0].below = 0
        for index in range(search.count):
            search.scorers[index + 1].below = search.scorers[index].below + search.scorers[index].bound
        return 0

    cdef tuple ranking(self, const Heap* heap):
        docs = PyBytes_FromStringAndSize(NULL, 8 * heap.count)
        scores = PyBytes_FromStringAndSize(NULL, 8 * heap.count)
        cdef size_t index
        for index in range(heap.count):
            for part in self.parts:
                if heap.candidates[index].ids == &(<Part>part).ids:
                    (<int64_t*><char*>docs)[index] = (<Part>part).base + heap.candidates[index].doc
                    break
            (<double*><char*>scores)[index] = heap.candidates[index].score / SCALE
        return frombuffer(docs, INT64), frombuffer(scores, FLOAT64)

    def ids(self, list docs not None):
        """The id of each document."""
        cdef list ids = []
        cdef int64_t doc
        cdef Text text
        for doc in docs:
            for part in self.parts:
                if 0 <= doc - (<Part>part).base < (<Part>part).doc_count:
                    text = id_at(&(<Part>part).ids, (<Part>part).ranks[doc - (<Part>part).base])
                    ids.append(PyUnicode_DecodeUTF8(<char*>text.data, text.size, "replace"))
                    break
            else:
                raise IndexError(doc)
        return ids
