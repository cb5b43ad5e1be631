"""BM25's weights for term vectors."""

from libc.stdint cimport int64_t

from findry.backends._idf cimport inverse_doc_freq

import numpy as np

cdef double K1 = 1.2, B = 0.75, TITLE = 2


def inverse_doc_freqs(doc_freqs, double doc_count):
    """BM25's idf for each of some terms."""
    weights = np.array(doc_freqs, float, order="C")
    cdef double[::1] view = weights.reshape(-1)
    cdef Py_ssize_t term
    for term in range(view.shape[0]):
        view[term] = inverse_doc_freq(view[term], doc_count)
    return weights


def bm25_weights(vectors, double doc_count, double mean_length):
    """The BM25 weight of each entry of some term vectors, with the title counted twice."""
    cdef const int64_t[:] rows = vectors.rows, terms = vectors.terms
    cdef const int64_t[:] counts = vectors.counts, title_counts = vectors.title_counts
    cdef const double[:] lengths = vectors.lengths, idf = inverse_doc_freqs(vectors.doc_freqs, doc_count)
    weights = np.empty(rows.shape[0])
    cdef double[::1] view = weights
    cdef double count, per_word = K1 * B / max(mean_length, 1.0)
    cdef Py_ssize_t at
    for at in range(rows.shape[0]):
        count = counts[at] + (TITLE - 1) * title_counts[at]
        view[at] = idf[terms[at]] * count / (count + K1 * (1 - B) + per_word * lengths[rows[at]])
    return weights
