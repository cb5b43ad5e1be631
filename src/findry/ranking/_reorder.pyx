"""Puts a ranking in order again, once its first documents have gained bonuses."""

from libc.stdint cimport int64_t


def reordered(docs, scores, bonuses):
    """New documents and scores. Those that tie keep their order."""
    docs, scores = docs.astype("int64"), scores.astype(float)
    cdef const double[:] added = bonuses.astype(float, copy=False)
    cdef int64_t[:] doc_view = docs
    cdef double[:] score_view = scores
    cdef Py_ssize_t at, place
    cdef int64_t doc
    cdef double score
    if not added.shape[0] <= score_view.shape[0] == doc_view.shape[0]:
        raise ValueError("there are more bonuses than documents")
    for at in range(added.shape[0]):  # by insertion, since few move far
        doc, score, place = doc_view[at], score_view[at] + added[at], at
        while place and score_view[place - 1] < score:
            doc_view[place], score_view[place] = doc_view[place - 1], score_view[place - 1]
            place -= 1
        doc_view[place], score_view[place] = doc, score
    return docs, scores
