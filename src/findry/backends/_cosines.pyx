"""Cosines of byte vectors. NumPy would first copy them all into wider numbers."""

from libc.math cimport sqrt
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t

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
