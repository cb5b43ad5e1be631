"""The expectation step that every topic model shares, over non-zero counts only."""

from libc.math cimport log
from libc.stdint cimport int64_t

import numpy as np


def expected(
    const int64_t[::1] rows,
    const int64_t[::1] columns,
    const float[::1] counts,
    const float[:, ::1] left,
    const float[:, ::1] right,
    float[:, ::1] right_sums=None,
):
    """L = Σ count × log(left · right) over the entries, and the gradient of L by `left`.

    Only with `right_sums`, to which the gradient by `right` is added, is L itself worked out.
    A weight times its gradient is the expected number of occurrences that its topic explains.
    """
    cdef Py_ssize_t entry, topic, lane, width = left.shape[1], whole = width - width % 8
    cdef float lanes[8]
    cdef float total, share
    cdef double likelihood = 0
    cdef const float* a
    cdef const float* b
    cdef float* out
    cdef bint has_right = right_sums is not None
    if (
        right.shape[1] != width
        or not rows.shape[0] == columns.shape[0] == counts.shape[0]
        or (has_right and (right_sums.shape[0] != right.shape[0] or right_sums.shape[1] != width))
    ):
        raise ValueError("the arrays don't fit each other")
    for entry in range(rows.shape[0]):
        if not (0 <= rows[entry] < left.shape[0] and 0 <= columns[entry] < right.shape[0]):
            raise IndexError(entry)
    sums = np.zeros((left.shape[0], width), np.float32)
    cdef float[:, ::1] left_sums = sums
    with nogil:
        for entry in range(rows.shape[0]):
            a, b, total = &left[rows[entry], 0], &right[columns[entry], 0], 1e-30
            for lane in range(8):  # eight sums, which the compiler may then keep in vectors
                lanes[lane] = 0
            for topic in range(0, whole, 8):
                for lane in range(8):
                    lanes[lane] += a[topic + lane] * b[topic + lane]
            for lane in range(8):
                total += lanes[lane]
            for topic in range(whole, width):
                total += a[topic] * b[topic]
            share, out = counts[entry] / total, &left_sums[rows[entry], 0]
            for topic in range(width):
                out[topic] += share * b[topic]
            if has_right:
                likelihood += counts[entry] * log(total)
                out = &right_sums[columns[entry], 0]
                for topic in range(width):
                    out[topic] += share * a[topic]
    return likelihood, sums
