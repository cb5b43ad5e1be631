"""Searches a sorted table of spellings for near misses and for wildcard patterns."""

from libc.stdint cimport int64_t, uint8_t, uint32_t
from libc.string cimport memcpy

from findry.backends.segment.kernels._strings cimport StringTable, Text, compare, text_at

import numpy as np

cdef enum:
    MAX_LENGTH = 40  # characters in a word that can be corrected
    MAX_EDITS = 3
    DEPTH = MAX_LENGTH + MAX_EDITS + 2
    GRAM_ROWS = 2048
    GRAM_BLOCK = 64  # spellings that share a bit in each row

GRAMS = GRAM_ROWS


cdef inline uint32_t next_character(Text text, size_t* at) noexcept nogil:
    """A character's bytes, left-aligned in a number, so that numbers sort as the table does."""
    cdef uint32_t character = <uint32_t>text.data[at[0]] << 24
    cdef int shift = 16
    at[0] += 1
    while at[0] < text.size and text.data[at[0]] & 0xC0 == 0x80 and shift >= 0:
        character |= <uint32_t>text.data[at[0]] << shift
        at[0] += 1
        shift -= 8
    return character


cdef inline size_t gallop(StringTable table, Text key, size_t row) noexcept nogil:
    """The first row after `row` that doesn't come before the key."""
    cdef size_t step = 1
    while row + step < table.count and compare(text_at(table, row + step), key) < 0:
        row += step
        step *= 4
    return table.lower_bound(key, row + 1, min(row + step, table.count))


def near(StringTable table not None, str word not None, int edits):
    """The rows within some edits of a word, a swap of neighbours being one, and their distances.

    The table is walked as a trie: rows share the work for their common prefix, and a prefix that
    is already too far is leapt over, to the next letter that could still match.
    """
    cdef bytes encoded = word.encode()
    cdef Text text = Text(encoded, len(encoded))
    cdef uint32_t[MAX_LENGTH] wanted
    cdef uint32_t[DEPTH] path
    cdef uint8_t[DEPTH][MAX_LENGTH + 1] costs
    cdef uint8_t[4 * DEPTH + 4] leap
    cdef int length = len(word), known = 0, depth, column, least, cost
    cdef size_t at = 0, row = 0, start = 0, size
    cdef uint32_t character = 0, following
    found = []
    if length > MAX_LENGTH or not 0 <= edits <= MAX_EDITS:
        return found
    for column in range(length):
        wanted[column] = next_character(text, &at)
    for column in range(length + 1):
        costs[0][column] = column

    with nogil:
        while row < table.count:
            text, at, depth, least = folded_at(table, row), 0, 0, 0
            while at < text.size and least <= edits:
                start = at
                character = next_character(text, &at)
                depth += 1
                if depth <= known and path[depth] == character:
                    continue
                path[depth], known = character, depth
                least = costs[depth][0] = depth
                for column in range(1, length + 1):
                    cost = costs[depth - 1][column - 1] + (wanted[column - 1] != character)
                    cost = min(cost, costs[depth - 1][column] + 1, costs[depth][column - 1] + 1)
                    if depth > 1 and column > 1 and wanted[column - 2] == character and wanted[column - 1] == path[depth - 1]:
                        cost = min(cost, costs[depth - 2][column - 2] + 1)
                    costs[depth][column] = cost
                    least = min(least, cost)
            if least <= edits:
                if costs[depth][length] <= edits:
                    with gil:
                        found.append((row, costs[depth][length]))
                row += 1
                continue

            # This letter failed, so only a later one that the word has nearby can do better.
            known, following = depth - 1, 0xFF000000u
            for column in range(max(depth - edits - 2, 0), min(depth + edits + 1, length)):
                if character < wanted[column] < following:
                    following = wanted[column]
            memcpy(leap, text.data, start)
            size = start
            while following:
                leap[size] = following >> 24
                following <<= 8
                size += 1
            row = gallop(table, Text(&leap[0], size), row)
    return found


cdef inline uint32_t gram_row(uint32_t gram) noexcept nogil:
    return gram * 0x9E3779B1u >> 21


def index_grams(StringTable table not None):
    """A bit-sliced k-gram index: which blocks of spellings hold each hashed run of 1 to 3 bytes.

    The end of a spelling counts as a newline, so that a suffix is a gram too.
    """
    grams = np.zeros((GRAM_ROWS, table.count // (8 * GRAM_BLOCK) + 1), np.uint8)
    cdef uint8_t[:, ::1] bits = grams
    cdef size_t row, at, column
    cdef uint32_t recent
    cdef uint8_t bit
    cdef Text text
    with nogil:
        for row in range(table.count):
            text, recent = folded_at(table, row), 0
            column, bit = row // (8 * GRAM_BLOCK), 1 << (row // GRAM_BLOCK & 7)
            for at in range(text.size + 1):
                recent = recent << 8 | (text.data[at] if at < text.size else 10)
                bits[gram_row(recent & 0xFF), column] |= bit
                bits[gram_row(recent & 0xFFFF), column] |= bit
                bits[gram_row(recent & 0xFFFFFF), column] |= bit
    return grams


def gram_rows(bytes literal not None):
    """The rows of the k-gram index that any spelling holding these bytes is in."""
    return [
        gram_row(int.from_bytes(literal[start : start + size], "big"))
        for size in (1, 2, 3)
        for start in range(len(literal) - size + 1)
    ]


cdef bint fits(Text pattern, Text text) noexcept nogil:
    # Only the latest star ever needs to take more, so the time is at most size × size.
    cdef size_t at = 0, place = 0, star = 0, resume = 0
    while at < text.size:
        if place < pattern.size and pattern.data[place] == b"*":
            place += 1
            star, resume = place, at
        elif place < pattern.size and pattern.data[place] == b"?":
            place += 1
            next_character(text, &at)
        elif place < pattern.size and pattern.data[place] == text.data[at]:
            place += 1
            at += 1
        elif star:
            next_character(text, &resume)
            place, at = star, resume
        else:
            return False
    while place < pattern.size and pattern.data[place] == b"*":
        place += 1
    return place == pattern.size


def fitting(StringTable table not None, bytes pattern not None, const int64_t[::1] blocks, size_t first, size_t end):
    """The rows between `first` and `end`, in some blocks, that fit a pattern with * and ?."""
    rows = np.empty(len(blocks) * GRAM_BLOCK, np.int64)
    cdef int64_t[::1] out = rows
    cdef Text text = Text(pattern, len(pattern))
    cdef size_t count = 0, row, start
    cdef Py_ssize_t index
    with nogil:
        for index in range(blocks.shape[0]):
            start = blocks[index] * GRAM_BLOCK
            for row in range(max(start, first), min(start + GRAM_BLOCK, end, table.count)):
                out[count] = row
                count += fits(text, folded_at(table, row))
    return rows[:count]
