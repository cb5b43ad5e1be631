"""BM25F over a snapshot's segments: sets each search up, and gathers its results."""

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.unicode cimport PyUnicode_1BYTE_DATA, PyUnicode_DecodeUTF8, PyUnicode_New
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy

from findry.support._buffer cimport __builtin_prefetch
from findry.support._deadline cimport Limit, current_limit
from findry.backends.segment.kernels._best cimport SCORE_BITS, Best, cut, id_rank_of, key_of, score_of, sort
from findry.backends.segment.kernels._lists cimport Clause, Numbers, Word, word_in
from findry.backends.segment.kernels._match cimport Matcher, Node
from findry.backends.segment.kernels._maxscore cimport (
    Lengths, Scorer, Search, Source, saturate, search_matches, search_postings, top_frequency,
)
from findry.backends.segment.kernels._planner cimport Plan
from findry.backends.segment.kernels._strings cimport StringTable, Text, compare, head_of

import numpy as np

cdef object frombuffer = np.frombuffer, INT64 = np.dtype(np.int64), FLOAT64 = np.dtype(np.float64)


cdef struct Ids:
    const uint8_t* letters
    const uint32_t* offsets
    const uint32_t* ranks  # each document's row in the sorted ids
    const uint32_t* docs  # each row's document
    int64_t base

cdef struct Found:
    int64_t score
    uint64_t head  # of the id, which settles most ties between segments
    uint32_t rank
    const Ids* ids

# One query in one segment.
cdef struct Task:
    Search search
    Node* finder  # of the matches, or NULL if the scorers' lists lead to them
    const Ids* ids

# One query. All that it points to is in one allocation, which starts with its tasks.
cdef struct Work:
    Task* tasks
    size_t task_count
    Best best
    Found* found  # so far
    Found* own  # in one segment
    Found* merged
    size_t count
    double scale


cdef const uint8_t* mask_of(mask, uint32_t doc_count) except NULL:
    cdef const uint8_t[::1] flags = mask.view(np.uint8)
    if flags.shape[0] != doc_count:
        raise ValueError("a mask doesn't fit its segment")
    return &flags[0]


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
    cdef const uint8_t* visible  # or NULL
    cdef int64_t title_field
    cdef uint32_t doc_count

    def __init__(
        self, segment, int64_t base, visible, const double[::1] field_weights not None,
        tuple body_lengths, tuple title_lengths, int64_t title_field,
    ):
        self.segment, self.doc_count = segment, segment.doc_count
        self.table, self.ranks, self.docs = segment.ids, segment.id_ranks, segment.id_docs
        self.ids = Ids(self.table.data, self.table.starts, &self.ranks[0], &self.docs[0], base)
        self.visible = NULL if visible is None else mask_of(visible, self.doc_count)
        self.field_weights, self.title_field = field_weights, title_field
        self.body_lengths, self.title_lengths = lengths_of(body_lengths), lengths_of(title_lengths)
        self.arrays = body_lengths, title_lengths, visible


@cython.final
@cython.no_gc
cdef class Job:
    """Keeps alive what a query's work points to."""

    cdef Work work
    cdef list owners

    def __dealloc__(self):
        free(self.work.tasks)

    cdef Node* matcher(self, condition, Part part, Py_ssize_t number) except NULL:
        cdef Matcher matcher = Matcher(condition, part.segment, number, part.doc_count)
        self.owners.append(matcher)
        return &matcher.root


@cython.final
cdef class Ranker:
    """BM25F for one k1, b and set of field weights.

    `masks` take the place of the segments' own.
    """

    cdef tuple parts
    cdef double k1, base, body_slope, title_slope

    def __init__(self, tuple parts not None, double k1, double base, double body_slope, double title_slope):
        self.parts, self.k1, self.base = tuple([<Part?>part for part in parts]), k1, base
        self.body_slope, self.title_slope = body_slope, title_slope

    def top(self, Plan plan not None, size_t k, masks):
        """The best `k` documents and their scores."""
        cdef Job job = self.job_for(plan, k, masks)
        with nogil:
            run(&job.work)
        return as_arrays(&job.work)

    def top_many(self, list plans not None, size_t k, masks):
        """`top` for each. Threads that took the GIL back after every search would mostly wait for it."""
        cdef list jobs = [self.job_for(plan, k, masks) for plan in plans]
        cdef size_t count = len(jobs), index
        cdef bytes memory = PyBytes_FromStringAndSize(NULL, count * sizeof(Work*))
        cdef Work** works = <Work**><char*>memory
        for index in range(count):
            works[index] = &(<Job>jobs[index]).work
        with nogil:
            for index in range(count):
                run(works[index])
        return [as_arrays(works[index]) for index in range(count)]

    cdef Job job_for(self, Plan plan, size_t k, masks):
        cdef list clauses = plan.required + plan.optional
        cdef Py_ssize_t parts = len(self.parts) if k else 0, number
        cdef size_t scorer_count = len(clauses) + 1, source_count = 0
        for clause, _ in clauses:
            for number in range(parts):
                source_count += word_in(<Clause?>clause, number).cursor_count
        cdef Job job = Job.__new__(Job)
        cdef Work* work = &job.work
        work.tasks = <Task*>malloc(
            parts * (sizeof(Task) + scorer_count * sizeof(Scorer)) + source_count * sizeof(Source)
            + (k + 1) * (3 * sizeof(Found) + 2 * sizeof(uint64_t))
        )
        if work.tasks == NULL:
            raise MemoryError()
        cdef Scorer* scorers = <Scorer*>(work.tasks + parts)
        cdef Source* sources = <Source*>(scorers + parts * scorer_count)
        work.found = <Found*>(sources + source_count)
        work.merged, work.own = work.found + k + 1, work.found + 2 * (k + 1)
        work.best = Best(<uint64_t*>(work.own + k + 1), 0, k, k, 0, 0)
        work.scale, job.owners = scale_for(clauses), [plan, masks]

        cdef Task* task
        cdef Part part
        cdef Limit* limit = current_limit()
        for number in range(parts):
            part, task = <Part>self.parts[number], &work.tasks[work.task_count]
            task.search = Search(
                &work.best, part.ids.ranks, part.ids.docs, NULL, NULL, scorers + number * scorer_count, 0, limit, Numbers(NULL, 0)
            )
            task.ids, task.finder = &part.ids, NULL
            sources = self.add_scorers(&task.search, sources, part, number, plan.required, True, work.scale)
            if task.search.count < <size_t>len(plan.required):
                continue
            sources = self.add_scorers(&task.search, sources, part, number, plan.optional, False, work.scale)
            if task.search.count or not plan.is_led:
                task.search.mask = part.visible if masks is None else mask_of(masks[number], part.doc_count)
                if plan.condition is not None:
                    task.search.condition = job.matcher(plan.condition, part, number)
                if not plan.is_led:
                    task.finder = job.matcher(plan.condition, part, number)
                work.task_count += 1
        return job

    cdef Source* add_scorers(
        self, Search* search, Source* source, Part part, Py_ssize_t number, list clauses, bint is_required, double scale
    ) except NULL:
        """Gives the first source that is still free."""
        cdef const Word* word
        cdef Scorer* scorer
        cdef Clause clause
        cdef size_t at
        cdef double weight
        cdef bint is_title
        for clause, weight in clauses:
            word = word_in(clause, number)
            if word.cursor_count == 0:
                continue
            scorer = &search.scorers[search.count]
            search.count += 1
            scorer[0] = Scorer(
                source, word.cursor_count, word.postings, weight * clause.idf * scale, self.k1, 0,
                <int64_t>(weight * clause.floor * scale), 0, 0, is_required,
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
        return source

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
        return [decoded(texts[index]) for index in range(count)]


cdef inline str decoded(Text text):
    """Nearly every id is ASCII, which only has to be copied."""
    cdef uint8_t seen = 0
    cdef size_t at
    for at in range(text.size):
        seen |= text.data[at]
    if seen >= 0x80:
        return PyUnicode_DecodeUTF8(<char*>text.data, text.size, "replace")
    cdef str copy = PyUnicode_New(text.size, 0x7F)
    memcpy(PyUnicode_1BYTE_DATA(copy), text.data, text.size)
    return copy


cdef double scale_for(list clauses) except -1:
    """What to multiply scores by, so that the highest possible one still fits in a key."""
    cdef double most = 0, scale = 2.0 ** 32, weight
    cdef Clause clause
    for clause, weight in clauses:
        most += (clause.idf + clause.floor) * weight
    while most * scale >= 2.0 ** (SCORE_BITS - 1):
        scale /= 2
    return scale


cdef int run(Work* work) except -1 nogil:
    """Each segment starts from the threshold that those before it have reached."""
    cdef Best* best = &work.best
    cdef Task* task
    cdef size_t index
    for index in range(work.task_count):
        task = &work.tasks[index]
        best.count, best.next_cut = 0, best.wanted
        best.threshold = work.found[work.count - 1].score if work.count == best.wanted else 0
        best.least = key_of(best.threshold, 0xFFFFFF)
        if task.finder:
            search_matches(&task.search, task.finder)
        else:
            search_postings(&task.search)
        if best.count:
            merge(work, task.ids)
    return 0


cdef inline Text id_at(const Ids* ids, uint32_t rank) noexcept nogil:
    return Text(ids.letters + ids.offsets[rank], ids.offsets[rank + 1] - ids.offsets[rank])


cdef inline bint is_better(Found a, Found b) noexcept nogil:
    if a.score != b.score:
        return a.score > b.score
    if a.head != b.head:
        return a.head < b.head
    return compare(id_at(a.ids, a.rank), id_at(b.ids, b.rank)) < 0


cdef void merge(Work* work, const Ids* ids) noexcept nogil:
    """Join one segment's best with those of the segments before it."""
    cdef Best* best = &work.best
    cdef size_t size = min(work.count + best.count, best.wanted), old = 0, new = 0, index
    cdef bint takes_new
    if best.count > best.wanted:
        cut(best)
    sort(best.keys, best.count)
    for index in range(best.count):
        work.own[index] = Found(score_of(best.keys[index]), 0, id_rank_of(best.keys[index]), ids)
    if work.task_count > 1:
        for index in range(best.count):  # a loop of its own, so that the cache misses overlap
            __builtin_prefetch(id_at(ids, work.own[index].rank).data)
        for index in range(best.count):
            work.own[index].head = head_of(id_at(ids, work.own[index].rank))
    for index in range(size):
        takes_new = new < best.count and (old == work.count or is_better(work.own[new], work.found[old]))
        work.merged[index] = work.own[new] if takes_new else work.found[old]
        new, old = new + takes_new, old + (not takes_new)
    work.found, work.merged, work.count = work.merged, work.found, size


cdef tuple as_arrays(const Work* work):
    cdef const Found* found = work.found
    cdef size_t count = work.count
    docs = PyBytes_FromStringAndSize(NULL, 8 * count)
    scores = PyBytes_FromStringAndSize(NULL, 8 * count)
    cdef int64_t* doc_values = <int64_t*><char*>docs
    cdef double* score_values = <double*><char*>scores
    cdef size_t index
    for index in range(count):
        doc_values[index] = found[index].ids.base + found[index].ids.docs[found[index].rank]
        score_values[index] = found[index].score / work.scale
    return frombuffer(docs, INT64), frombuffer(scores, FLOAT64)
