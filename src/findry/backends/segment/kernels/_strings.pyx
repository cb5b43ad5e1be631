"""Sorted tables of byte strings: ids, terms, spellings and field values."""

cimport cython
from libc.stdint cimport int64_t, uint64_t
from libc.stdlib cimport qsort
from libc.string cimport memcpy

from findry.support._buffer cimport __builtin_prefetch

import numpy as np


cdef extern from "Python.h":
    const char* PyUnicode_AsUTF8AndSize(object text, Py_ssize_t* size) except NULL


cdef enum:
    SAMPLED = 16  # strings to each of a table's `heads`

cdef struct Entry:
    Text text
    size_t index

cdef struct Cursor:
    const uint8_t* data
    const uint32_t* starts  # from the current string's on
    size_t at, end  # among the strings of all the tables
    bint is_least


cdef inline Text text_under(const Cursor* cursor) noexcept nogil:
    return Text(cursor.data + cursor.starts[0], cursor.starts[1] - cursor.starts[0])


cdef Text text_of(object string) except *:
    """The UTF-8 bytes of a str, or the bytes of a bytes, which the object goes on owning."""
    cdef Py_ssize_t size = 0
    cdef const char* data
    if isinstance(string, bytes):
        return Text(<const uint8_t*><const char*>string, len(<bytes>string))
    data = PyUnicode_AsUTF8AndSize(string, &size)
    return Text(<const uint8_t*>data, size)


cdef int compare_entries(const void* a, const void* b) noexcept nogil:
    cdef const Entry* left = <const Entry*>a
    cdef const Entry* right = <const Entry*>b
    return compare(left.text, right.text) or (1 if left.index > right.index else -1)


@cython.final
cdef class StringTable:
    """Strings laid end to end in `letters`, in rising order of their bytes."""

    def __init__(self, const uint8_t[::1] letters not None, const uint32_t[::1] offsets not None):
        cdef size_t row
        cdef bint falls = False
        if len(offsets) == 0 or offsets[len(offsets) - 1] != len(letters):
            raise ValueError("a string table doesn't end where its offsets do")
        self.count = len(offsets) - 1
        for row in range(self.count):
            falls |= offsets[row] > offsets[row + 1]
        if falls:
            raise ValueError("a string table's offsets go backwards")
        self.letters, self.offsets = letters.base, offsets.base
        self.data, self.starts = &letters[0], &offsets[0]
        self.heads = np.empty((self.count + SAMPLED - 1) // SAMPLED, np.uint64)
        for row in range(0, self.count, <size_t>SAMPLED):
            self.heads[row // SAMPLED] = head_of(text_at(self, row))

    def __len__(self):
        return self.count

    def __getitem__(self, size_t row):
        if row >= self.count:
            raise IndexError(row)
        return self.data[self.starts[row] : self.starts[row + 1]]

    def text(self, size_t row):
        return self[row].decode(errors="replace")

    cdef size_t lower_bound(self, Text key, size_t low, size_t high) noexcept nogil:
        cdef size_t middle
        while low < high:
            middle = (low + high) // 2
            if compare(text_at(self, middle), key) < 0:
                low = middle + 1
            else:
                high = middle
        return low

    cdef size_t rank_of(self, Text key) noexcept nogil:
        """The heads stay in the cache, and leave only a few neighbouring strings to read."""
        cdef uint64_t head = head_of(key)
        cdef size_t low = 0, size = self.heads.shape[0], half, step = 1
        while size > 1:
            half = size >> 1
            __builtin_prefetch(&self.heads[low + half // 2])
            __builtin_prefetch(&self.heads[low + half + half // 2])
            low += half * (self.heads[low + half] < head)
            size -= half
        while low + step < <size_t>self.heads.shape[0] and self.heads[low + step] <= head:
            step *= 2
        __builtin_prefetch(self.data + self.starts[SAMPLED * low])
        __builtin_prefetch(self.data + self.starts[SAMPLED * low] + 128)
        return self.lower_bound(key, SAMPLED * low, min(SAMPLED * (low + step), self.count))

    cdef Py_ssize_t row_of(self, Text key) noexcept nogil:
        cdef size_t row = self.rank_of(key)
        return <Py_ssize_t>row if row < self.count and compare(text_at(self, row), key) == 0 else -1

    def rank(self, key):
        """How many strings come before `key`."""
        return self.rank_of(text_of(key))

    def find(self, key):
        """The first row that holds `key`, or -1."""
        return self.row_of(text_of(key))

    def repeats(self):
        """Whether each string is the same as the next."""
        repeats = np.zeros(self.count, np.uint8)
        cdef uint8_t[::1] flags = repeats
        cdef size_t row
        for row in range(1, self.count):
            flags[row - 1] = compare(text_at(self, row - 1), text_at(self, row)) == 0
        return repeats.view(bool)

    def rows_of(self, StringTable other not None):
        """The first row here of each of the other table's strings, or -1."""
        rows = np.empty(other.count, np.int64)
        cdef int64_t[::1] out = rows
        cdef size_t row, at = 0, step
        cdef Text key
        with nogil:
            for row in range(other.count):
                key, step = text_at(other, row), 1
                while at + step < self.count and compare(text_at(self, at + step), key) < 0:
                    step *= 2
                at = self.lower_bound(key, at, min(at + step, self.count))
                out[row] = <int64_t>at if at < self.count and compare(text_at(self, at), key) == 0 else -1
        return rows

    def select(self, const int64_t[::1] rows not None):
        """A table of the strings in some rising rows."""
        offsets = np.zeros(rows.shape[0] + 1, np.uint32)
        cdef uint32_t[::1] starts = offsets
        cdef Py_ssize_t index
        for index in range(rows.shape[0]):
            if not 0 <= rows[index] < <int64_t>self.count:
                raise IndexError(rows[index])
            starts[index + 1] = starts[index] + text_at(self, rows[index]).size
        letters = np.empty(starts[rows.shape[0]], np.uint8)
        cdef uint8_t[::1] out = letters
        for index in range(rows.shape[0]):
            memcpy(&out[starts[index]], text_at(self, rows[index]).data, starts[index + 1] - starts[index])
        return StringTable(letters, offsets)


def sort_strings(list strings not None, bint distinct):
    """A table of the strings, and each one's row in it. Equal strings keep their order."""
    cdef size_t count = len(strings), index, at, end, size = 0, rows = 0
    cdef uint8_t[::1] memory = np.empty(2 * count * sizeof(Entry) + 1, np.uint8)
    cdef Entry* given = <Entry*>&memory[0]
    cdef Entry* entries = given + count
    cdef uint64_t[::1] heads = np.zeros(count, np.uint64)
    cdef Text text
    for index in range(count):
        text = text_of(strings[index])
        given[index] = Entry(text, index)
        size += text.size
        heads[index] = head_of(text)

    # Sorting the first eight bytes as numbers leaves only short runs to compare as strings.
    cdef const int64_t[::1] order = np.argsort(heads)
    letters, offsets = np.empty(size, np.uint8), np.zeros(count + 1, np.uint32)
    string_rows = np.empty(count, np.uint32)
    cdef uint8_t[::1] letter_view = letters
    cdef uint32_t[::1] offset_view = offsets, row_view = string_rows
    with nogil:
        at = 0
        for end in range(count):
            entries[end] = given[order[end]]
            if end + 1 == count or heads[order[end + 1]] != heads[order[end]]:
                if end > at:
                    qsort(entries + at, end + 1 - at, sizeof(Entry), compare_entries)
                at = end + 1
        for index in range(count):
            text = entries[index].text
            if not (distinct and index and compare(text, entries[index - 1].text) == 0):
                memcpy(&letter_view[offset_view[rows]], text.data, text.size)
                offset_view[rows + 1] = offset_view[rows] + text.size
                rows += 1
            row_view[entries[index].index] = rows - 1
    return StringTable(letters[: offsets[rows]], offsets[: rows + 1]), string_rows


def united(list tables not None):
    """A table of all that some tables of distinct strings hold, and each one's rows in it."""
    cdef size_t count = len(tables), number, rows = 0
    cdef uint8_t[::1] memory = np.empty(count * sizeof(Cursor) + 1, np.uint8)
    cdef Cursor* cursors = <Cursor*>&memory[0]
    cdef StringTable table
    cdef Text least
    cdef int order
    cdef size_t total = sum(map(len, tables)), first = 0
    letters = np.empty(sum([len(one.letters) for one in tables]), np.uint8)
    offsets, new_rows, own_rows = np.zeros(total + 1, np.uint32), np.empty(total, np.int64), []
    cdef uint8_t[::1] letter_view = letters
    cdef uint32_t[::1] offset_view = offsets
    cdef int64_t[::1] row_view = new_rows
    cdef Cursor* cursor
    for number in range(count):
        table = <StringTable?>tables[number]
        cursors[number] = Cursor(table.data, table.starts, first, first + table.count, False)
        own_rows.append(new_rows[first : first + table.count])
        first += table.count
    while True:
        least, first = Text(NULL, 0), count  # and the first cursor that is at it
        for number in range(count):
            cursor = cursors + number
            order = 1 if cursor.at == cursor.end else -1 if first == count else compare(text_under(cursor), least)
            cursor.is_least = order <= 0
            if order < 0:
                least, first = text_under(cursor), number
        if first == count:
            return StringTable(letters[: offset_view[rows]], offsets[: rows + 1]), own_rows
        memcpy(&letter_view[offset_view[rows]], least.data, least.size)
        offset_view[rows + 1] = offset_view[rows] + least.size
        for number in range(first, count):
            if cursors[number].is_least:
                row_view[cursors[number].at] = rows
                cursors[number].at += 1
                cursors[number].starts += 1
        rows += 1
