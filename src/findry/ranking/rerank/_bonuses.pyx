"""The inner loops of the default pipeline's rerankers."""

from libc.math cimport sqrt
from libc.stdint cimport int64_t
from libc.stdlib cimport free

from findry.support._buffer cimport zeroed

import numpy as np


cdef struct Cell:  # one query word in one document
    double nearness
    bint is_exact


def closeness_and_exactness(found, Py_ssize_t doc_count):
    """Two scores for each document, from a query's `Occurrences` in them.

    Closeness is BM25 for pairs (Büttcher, Clarke and Lushman 2006), where neighbours add
    1 / distance². Exactness is the weight of the words that are there just as they were typed.
    """
    cdef const double[:] weights = found.weights
    cdef const int64_t[:] rows = found.rows, words = found.words, exact = found.exact
    cdef const int64_t[:] starts = found.starts, ends = found.ends
    cdef Py_ssize_t width = weights.shape[0], at, row, word
    cdef double distance, nearness
    scores = np.zeros((2, doc_count))
    cdef double[:, ::1] view = scores
    cdef Cell* cells = <Cell*>zeroed(doc_count * width, sizeof(Cell))
    cdef Cell* own
    for at in range(rows.shape[0]):
        own = cells + rows[at] * width
        own[words[at]].is_exact |= exact[at] != 0
        if at and rows[at - 1] == rows[at] and words[at - 1] != words[at] and starts[at] >= ends[at - 1]:
            distance = starts[at] - ends[at - 1] + 1
            nearness = (1 if words[at - 1] < words[at] else 0.5) / (distance * distance)
            own[words[at - 1]].nearness += nearness
            own[words[at]].nearness += nearness
    for row in range(doc_count):
        for word in range(width):
            nearness = cells[row * width + word].nearness
            view[0, row] += weights[word] * nearness / (nearness + 1)
            view[1, row] += weights[word] * cells[row * width + word].is_exact
    free(cells)
    return scores[0], scores[1]


def likeness(vectors, double[::1] weights not None, const double[::1] votes not None):
    """Each document's cosine with the others, averaged by their `votes`. This scales the entries' `weights`."""
    cdef const int64_t[::1] rows = vectors.rows, terms = vectors.terms
    cdef Py_ssize_t doc_count = votes.shape[0], at
    cdef double all_votes = 0
    found = np.zeros(doc_count)
    cdef double[::1] view = found
    cdef double* norms = <double*>zeroed(doc_count + len(vectors.doc_freqs), sizeof(double))
    cdef double* centroid = norms + doc_count
    for at in range(rows.shape[0]):
        norms[rows[at]] += weights[at] * weights[at]
    for at in range(doc_count):
        norms[at], all_votes = 1 / sqrt(norms[at]) if norms[at] else 0, all_votes + votes[at]
    for at in range(rows.shape[0]):
        weights[at] *= norms[rows[at]]
        centroid[terms[at]] += weights[at] * votes[rows[at]]
    for at in range(rows.shape[0]):
        view[rows[at]] += weights[at] * (centroid[terms[at]] - weights[at] * votes[rows[at]])
    for at in range(doc_count):
        view[at] /= all_votes
    free(norms)
    return found
