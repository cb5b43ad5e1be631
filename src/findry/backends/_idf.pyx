"""The idf of BM25, for the kernels and for Python alike."""

from libc.math cimport log


cpdef double inverse_doc_freq(double doc_freq, double doc_count) noexcept nogil:
    """Lucene's idf, which is never negative (Kamphuis et al. 2020)."""
    doc_freq = min(doc_freq, doc_count)
    return log(1 + (doc_count - doc_freq + 0.5) / (doc_freq + 0.5))
