"""BM25F over a snapshot's segments: sets each search up, and gathers its results."""

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport free, malloc

from findry._buffer cimport __builtin_prefetch
from findry.backends.local.kernels._best cimport SCORE_BITS, Best, cut, id_rank_of, key_of, score_of, sort
from findry.backends.local.kernels._lists cimport Clause, Word, word_in
from findry.backends.local.kernels._match cimport Matcher
from findry.backends.local.kernels._maxscore cimport (
    Lengths, Scorer, Search, Source, saturate, search_matches, search_postings, top_frequency,
)
from findry.backends.local.kernels._strings cimport StringTable, Text, compare

import numpy as np

cdef enum:
    NEEDS_ANY, NEEDS_ALL, NEEDS_NONE

ANY_CLAUSE, EVERY_CLAUSE, NO_CLAUSE = NEEDS_ANY, NEEDS_ALL, NEEDS_NONE

cdef object frombuffer = np.frombuffer, INT64 = np.dtype(np.int64), FLOAT64 = np.dtype(np.float64)


cdef struct Ids:
    const uint8_t* letters
    const uint32_t* offsets
    const uint32_t* ranks  # each document's row in the sorted ids
    const uint32_t* docs  # each row's document
    int64_t base

cdef struct Found:
    int64_t score
    uint32_t rank
    const Ids* ids


cdef Lengths lengths_of(tuple arrays) except *:
    cdef const uint8_t[::1] capped = arrays[0]
    cdef const uint32_t[::1] full = arrays[1]
    return Lengths(&capped[0], &full[0])


@cython.final
cdef class Part:
    """A segment as one snapshot and one weighting see it."""

    cdef object segment
    cdef StringTable table
    cdef Ids ids
    cdef const uint32_t[::1] ranks, docs
    cdef Lengths body_lengths, title_lengths
    cdef tuple arrays
    cdef const double[::1] field_weights
    cdef const uint8_t[::1] visible
    cdef int64_t title_field
    cdef uint32_t doc_count

    def __init__(
        self, segment, int64_t base, visible, const double[::1] field_weights not None,
        tuple body_lengths, tuple title_lengths, int64_t title_field,
    ):
        self.segment, self.doc_count = segment, segment.doc_count
        self.table, self.ranks, self.docs = segment.ids, segment.id_ranks, segment.id_docs
        self.ids = Ids(self.table.data, self.table.starts, &self.ranks[0], &self.docs[0], base)
        self.visible = None if visible is None else visible.view(np.uint8)
        self.field_weights, self.title_field = field_weights, title_field
        self.body_lengths, self.title_lengths = lengths_of(body_lengths), lengths_of(title_lengths)
        self.arrays = body_lengths, title_lengths


@cython.final
cdef class Ranker:
    """BM25F for one k1, b and set of field weights."""

    cdef tuple parts
    cdef double k1, base, body_slope, title_slope

    def __init__(self, tuple parts not None, double k1, double base, double body_slope, double title_slope):
        self.parts, self.k1, self.base = tuple([<Part?>part for part in parts]), k1, base
        self.body_slope, self.title_slope = body_slope, title_slope

    def top(self, tuple plan not None, size_t k, masks):
        """The best `k` documents and their scores. `masks` take the place of the segments' own.

        A plan is clauses, their weights or None, a condition or None, and how many of the clauses
        a match is sure to hold.
        """
        cdef double scale = scale_for(plan[0], plan[1])
        cdef char* memory = <char*>malloc(2 * (k + 1) * (sizeof(Found) + sizeof(uint64_t)))
        cdef Found* found = <Found*>memory
        cdef Found* merged = found + k + 1
        cdef Best best = Best(<uint64_t*>(merged + k + 1), 0, k, k, 0, 0)
        cdef size_t count = 0
        cdef Py_ssize_t number
        if memory == NULL:
            raise MemoryError()
        try:
            for number in range(len(self.parts) if k else 0):
                best.count, best.next_cut = 0, k
                best.threshold = found[k - 1].score if count == k else 0
                best.least = key_of(best.threshold, 0xFFFFFF)
                self.search(&best, number, plan, masks, scale)
                if best.count:
                    count = merge(found, count, &best, &(<Part>self.parts[number]).ids, merged)
                    found, merged = merged, found
            return as_arrays(found, count, scale)
        finally:
            free(memory)

    cdef int search(self, Best* best, Py_ssize_t number, tuple plan, masks, double scale) except -1:
        cdef list clauses, weights
        cdef int needs
        clauses, weights, condition, needs = plan
        cdef Part part = <Part>self.parts[number]
        cdef const uint8_t[::1] mask = part.visible if masks is None else masks[number].view(np.uint8)
        cdef size_t count = len(clauses), source_count = 0, own
        cdef Matcher checker, finder
        for clause in clauses:
            own = word_in(<Clause?>clause, number).cursor_count
            source_count += own
            if own == 0 and needs == NEEDS_ALL:
                return 0
        if source_count == 0 and needs != NEEDS_NONE:
            return 0
        if mask is not None and mask.shape[0] != part.doc_count:
            raise ValueError("a mask doesn't fit its segment")
        cdef Scorer* scorers = <Scorer*>malloc((count + 1) * sizeof(Scorer) + source_count * sizeof(Source))
        if scorers == NULL:
            raise MemoryError()
        cdef Search search = Search(best, part.ids.ranks, NULL, NULL, scorers, 0, needs == NEEDS_ALL)
        try:
            self.prepare(&search, <Source*>(scorers + count + 1), part, number, clauses, weights, scale)
            if mask is not None:
                search.mask = &mask[0]
            if condition is not None:
                checker = Matcher(condition, part.segment, number, part.doc_count)
                search.condition = &checker.root
            if needs == NEEDS_NONE:
                finder = Matcher(condition, part.segment, number, part.doc_count)
                with nogil:
                    search_matches(&search, &finder.root)
            else:
                with nogil:
                    search_postings(&search)
        finally:
            free(scorers)
        return 0

    cdef int prepare(
        self, Search* search, Source* source, Part part, Py_ssize_t number, list clauses, list weights, double scale
    ) except -1:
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
                source, word.cursor_count, word.postings, weight * clause.idf * scale, self.k1, 0,
                <int64_t>(weight * clause.floor * scale), 0, 0,
            )
            for at in range(word.cursor_count):
                source.start, source.cursor = &word.cursors[at], word.cursors[at]
                __builtin_prefetch(source.cursor.bits)
                __builtin_prefetch(source.cursor.skips)
                is_title = source.cursor.field == part.title_field
                source.lengths = part.title_lengths if is_title else part.body_lengths
                source.base, source.slope = self.base, self.title_slope if is_title else self.body_slope
                source.weight = source.cursor.weight * part.field_weights[source.cursor.field]
                source.top = top_frequency(source, source.cursor.peak)
                scorer.top += source.top
                source += 1
            scorer.bound = saturate(scorer, scorer.top) + 1
        return 0

    def ids(self, const int64_t[:] docs not None):
        """The id of each document. All are found before any is read, so that cache misses overlap."""
        cdef size_t count = docs.shape[0], index, found = 0
        cdef bytes memory = PyBytes_FromStringAndSize(NULL, count * sizeof(Text))
        cdef Text* texts = <Text*><char*>memory
        cdef Part part
        for part in self.parts:
            for index in range(count):
                if 0 <= docs[index] - part.ids.base < part.doc_count:
                    texts[index] = id_at(&part.ids, part.ids.ranks[docs[index] - part.ids.base])
                    __builtin_prefetch(texts[index].data)
                    found += 1
        if found != count:
            raise IndexError("a document is not in the snapshot")
        return [PyUnicode_DecodeUTF8(<char*>texts[index].data, texts[index].size, "replace") for index in range(count)]


cdef double scale_for(list clauses, list weights) except -1:
    """What to multiply scores by, so that the highest possible one still fits in a key."""
    cdef double most = 0, scale = 2.0 ** 32
    cdef Py_ssize_t index
    cdef Clause clause
    for index in range(len(clauses)):
        clause = clauses[index]
        most += (clause.idf + clause.floor) * (1.0 if weights is None else <double>weights[index])
    while most * scale >= 2.0 ** (SCORE_BITS - 1):
        scale /= 2
    return scale


cdef inline Text id_at(const Ids* ids, uint32_t rank) noexcept nogil:
    return Text(ids.letters + ids.offsets[rank], ids.offsets[rank + 1] - ids.offsets[rank])


cdef inline bint is_better(Found a, Found b) noexcept nogil:
    if a.score != b.score:
        return a.score > b.score
    return compare(id_at(a.ids, a.rank), id_at(b.ids, b.rank)) < 0


cdef size_t merge(const Found* found, size_t count, Best* best, const Ids* ids, Found* out) noexcept nogil:
    """Join one segment's best with those of the segments before it."""
    cdef size_t size = min(count + best.count, best.wanted), old = 0, new = 0
    if best.count > best.wanted:
        cut(best)
    sort(best.keys, best.count)
    while old + new < size:
        if new < best.count:
            out[old + new] = Found(score_of(best.keys[new]), id_rank_of(best.keys[new]), ids)
            if old == count or is_better(out[old + new], found[old]):
                new += 1
                continue
        out[old + new] = found[old]
        old += 1
    return size


cdef tuple as_arrays(const Found* found, size_t count, double scale):
    docs = PyBytes_FromStringAndSize(NULL, 8 * count)
    scores = PyBytes_FromStringAndSize(NULL, 8 * count)
    cdef int64_t* doc_values = <int64_t*><char*>docs
    cdef double* score_values = <double*><char*>scores
    cdef size_t index
    for index in range(count):
        doc_values[index] = found[index].ids.base + found[index].ids.docs[found[index].rank]
        score_values[index] = found[index].score / scale
    return frombuffer(docs, INT64), frombuffer(scores, FLOAT64)
