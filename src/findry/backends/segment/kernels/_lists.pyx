"""Finds the posting lists behind a query word."""

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.stdint cimport uint64_t
from libc.stdlib cimport free

from findry.support._buffer cimport reserve
from findry.backends.segment.kernels._postings cimport (
    CHUNK_FIELD, END, count_here, doc_at, enter_block, is_sound, open_list, seek, step,
)

import numpy as np

from findry.errors import DamagedIndexError

cdef enum:
    BITSET_BITS = 64  # for each posting, at most


@cython.final
cdef class Postings:
    """Every list of a segment. A term's lists are checked the first time that they are opened."""

    def __init__(
        self, name, const uint8_t[::1] data not None, const uint32_t[::1] offsets not None,
        uint32_t doc_count, uint32_t chunk_count, uint32_t field_count,
    ):
        self.name, self.data, self.offsets = name, data, offsets
        self.doc_count, self.chunk_count, self.field_count = doc_count, chunk_count, field_count
        self.checked, self.bitsets = np.zeros(len(offsets), np.uint8), {}

    def lists(self, list terms not None, list weights=None, int64_t field=-1, list exact=[], bint only_exact=False):
        """The lists of some terms in one field or in all. `terms` and `exact` are in rising order."""
        cdef Lists lists = Lists()
        cdef size_t index
        lists.owners.append(self)
        lists.word.field, lists.word.only_exact = field, only_exact
        lists.word.terms, lists.word.exact = lists.keep(terms), lists.keep(exact)
        for index in range(lists.word.terms.count):
            self.append_lists(lists, lists.word.terms.values[index], 1 if weights is None else weights[index])
        return lists

    cdef int append_lists(self, Lists lists, size_t term, double weight) except -1:
        if term + 1 >= <size_t>self.offsets.shape[0] or not (
            self.offsets[term] <= self.offsets[term + 1] <= self.data.shape[0] - 16
        ):
            raise DamagedIndexError(self.name, "a term's postings are out of bounds")
        cdef const uint8_t* at = &self.data[self.offsets[term]]
        cdef const uint8_t* end = &self.data[self.offsets[term + 1]]
        cdef Word* word = &lists.word
        cdef Cursor cursor
        cdef bint of_chunks
        while at < end:
            at = open_list(&cursor, at, end)
            of_chunks = cursor.field == CHUNK_FIELD
            if at == NULL or not (self.checked[term] or (
                (of_chunks or cursor.field < self.field_count)
                and is_sound(cursor, end, self.chunk_count if of_chunks else self.doc_count)
            )):
                raise DamagedIndexError(self.name, "a posting list is malformed")
            cursor.weight = weight
            if of_chunks:
                reserve(<void**>&lists.chunk_cursors, &lists.chunk_cursor_capacity, word.chunk_cursor_count + 1, sizeof(Cursor))
                lists.chunk_cursors[word.chunk_cursor_count] = cursor
                word.chunk_cursors = lists.chunk_cursors
                word.chunk_cursor_count += 1
            elif word.field in (-1, cursor.field):
                if cursor.blocks > 1:
                    self.add_bitset(&cursor)
                reserve(<void**>&lists.cursors, &lists.cursor_capacity, word.cursor_count + 1, sizeof(Cursor))
                lists.cursors[word.cursor_count] = cursor
                word.cursors = lists.cursors
                word.cursor_count += 1
                word.postings += cursor.total
        self.checked[term] = True
        return 0

    cdef int add_bitset(self, Cursor* cursor) except -1:
        """Most probes of a list miss, and one bit says so far sooner than a search of its blocks."""
        cdef Cursor reader = cursor[0]
        cdef uint32_t index, place
        cdef uint64_t* bits
        while self.doc_count >> cursor.shift > BITSET_BITS * <size_t>cursor.total:
            cursor.shift += 1
        key = <size_t>cursor.data
        if key not in self.bitsets:
            bitset = bytearray(8 * (self.doc_count >> cursor.shift >> 6) + 8)
            bits = <uint64_t*><char*>bitset
            while reader.doc != END:
                for index in range(reader.size):
                    place = doc_at(&reader, index) >> cursor.shift
                    bits[place >> 6] |= <uint64_t>1 << (place & 63)
                enter_block(&reader, reader.block + 1)
            self.bitsets.setdefault(key, bitset)
        cursor.bitset = <const uint64_t*><char*>self.bitsets[key]
        return 0


@cython.final
cdef class Lists:
    """One query word in one segment: its terms, and a cursor at the start of each of their lists."""

    def __cinit__(self):
        self.owners = []

    def __dealloc__(self):
        free(self.cursors)
        free(self.chunk_cursors)

    cdef Numbers keep(self, list numbers) except *:
        cdef size_t count = len(numbers), index
        cdef bytes memory = PyBytes_FromStringAndSize(NULL, 4 * count)
        cdef uint32_t* values = <uint32_t*><char*>memory
        for index in range(count):
            values[index] = numbers[index]
        self.owners.append(memory)
        return Numbers(values, count)

    def terms(self):
        return [self.word.terms.values[index] for index in range(self.word.terms.count)]

    def chunk_counts(self, const uint32_t[::1] firsts, const uint32_t[::1] ends):
        """The chunks that hold the word, within some rising ranges, and its weighted count in each."""
        cdef size_t room = 0, found = 0, index
        cdef Py_ssize_t at
        cdef Cursor cursor
        for at in range(min(firsts.shape[0], ends.shape[0])):
            room += ends[at] - min(firsts[at], ends[at])
        room = min(room * self.word.chunk_cursor_count, chunk_postings(&self.word))
        chunks, counts = np.empty(room, np.int64), np.empty(room)
        cdef int64_t[::1] chunk_view = chunks
        cdef double[::1] count_view = counts
        for index in range(self.word.chunk_cursor_count):
            cursor = self.chunk_cursors[index]
            for at in range(min(firsts.shape[0], ends.shape[0])):
                seek(&cursor, min(firsts[at], <uint32_t>END))
                while cursor.doc < min(ends[at], <uint32_t>END):
                    chunk_view[found], count_view[found] = cursor.doc, count_here(&cursor) * cursor.weight
                    found += 1
                    step(&cursor)
        return chunks[:found], counts[:found]

    def counts_in(self, uint32_t doc):
        """The field, count and weight of each list that holds the document."""
        cdef Cursor cursor
        cdef size_t index
        found = []
        for index in range(self.word.cursor_count):
            cursor = self.cursors[index]
            if doc < END and seek(&cursor, doc) == doc:
                found.append((cursor.field, count_here(&cursor), cursor.weight))
        return found


@cython.final
cdef class Clause:
    """One query word in every segment. A document that holds it scores at least `floor`."""

    def __init__(self, tuple lists not None, double idf, double floor=0):
        self.lists, self.idf, self.floor = lists, idf, floor
