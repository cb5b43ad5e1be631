"""Comparisons of one vector with many. NumPy would first copy them all into wider numbers."""

from libc.math cimport sqrt
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint64_t
from libc.string cimport memcpy, memset

import numpy as np


def cosines(const int8_t[:, ::1] rows, const int16_t[::1] vector, const int64_t[::1] chosen):
    """Of the vector with each of the chosen rows."""
    cdef Py_ssize_t place, at, width = rows.shape[1]
    cdef int32_t product, square
    cdef int16_t value
    cdef double length = 0
    cdef const int8_t* row
    if vector.shape[0] != width:
        raise ValueError("the vector doesn't fit the rows")
    for place in range(chosen.shape[0]):
        if not 0 <= chosen[place] < rows.shape[0]:
            raise IndexError(chosen[place])
    for at in range(width):
        length += <double>vector[at] * vector[at]
    found = np.zeros(chosen.shape[0])
    cdef double[::1] out = found
    with nogil:
        for place in range(chosen.shape[0]):
            row, product, square = &rows[chosen[place], 0], 0, 0
            for at in range(width):
                value = row[at]
                product += value * vector[at]
                square += value * value
            if product:
                out[place] = product / sqrt(square * length)
    return found


cdef enum:
    WORDS = 8  # of a sketch
    BITS = 64 * WORDS


def fewest_differences(const uint8_t[:, ::1] sketches, const uint8_t[::1] sketch, const uint8_t[::1] allowed, Py_ssize_t count):
    """So many of the allowed rows with the least Hamming distance from a sketch, in their order."""
    cdef Py_ssize_t row, rows = sketches.shape[0], taken = 0, ties
    cdef Py_ssize_t tally[BITS + 2]
    cdef uint64_t wanted[WORDS]
    cdef int last = 0
    if not (sketches.shape[1] == sketch.shape[0] == 8 * WORDS and allowed.shape[0] == rows):
        raise ValueError("the sketches don't fit")
    found = np.empty(max(min(count, rows), 0), np.int64)
    cdef int64_t[::1] out = found
    cdef uint16_t[::1] distances = np.empty(rows, np.uint16)
    with nogil:
        memcpy(wanted, &sketch[0], sizeof(wanted))
        memset(tally, 0, sizeof(tally))
        for row in range(rows):
            distances[row] = distance(&sketches[row, 0], wanted) if allowed[row] else BITS + 1
            tally[distances[row]] += 1
        ties = out.shape[0]
        while last < BITS and tally[last] < ties:
            ties -= tally[last]
            last += 1
        for row in range(rows):
            if distances[row] < last or (distances[row] == last and ties > 0):
                ties -= distances[row] == last
                out[taken] = row
                taken += 1
    return found[:taken]


cdef inline int distance(const uint8_t* row, const uint64_t* wanted) noexcept nogil:
    """Bits are counted a byte at a time in all the words at once, as not every CPU has popcount."""
    cdef uint64_t words[WORDS]
    cdef uint64_t bits, total = 0
    cdef int at
    memcpy(words, row, sizeof(words))
    for at in range(WORDS):
        bits = words[at] ^ wanted[at]
        bits -= (bits >> 1) & 0x5555555555555555ULL
        bits = (bits & 0x3333333333333333ULL) + ((bits >> 2) & 0x3333333333333333ULL)
        total += (bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0FULL
    total = (total & 0x00FF00FF00FF00FFULL) + ((total >> 8) & 0x00FF00FF00FF00FFULL)
    return (total * 0x0001000100010001ULL) >> 48
