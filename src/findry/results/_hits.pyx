"""Makes hits quickly. In Python, a thousand of them cost as much as the search that found them."""

from cpython.object cimport PyObject, PyTypeObject, newfunc
from libc.stdint cimport int64_t


cdef class HitBase:
    """The fields that every hit has from the start."""

    cdef readonly str id
    cdef readonly double score
    cdef readonly int64_t _doc
    cdef readonly Py_ssize_t _place  # on its page
    cdef readonly object _search, _page_counts

    @classmethod
    def _many(cls, list ids not None, const double[:] scores not None, const int64_t[:] docs not None, search, page_counts):
        cdef HitBase hit
        cdef Py_ssize_t place
        cdef tuple nothing = ()
        cdef newfunc new = (<PyTypeObject*>cls).tp_new  # which `cls.__new__` would look up each time
        for place in range(min(len(ids), scores.shape[0], docs.shape[0])):
            hit = <HitBase>new(<type>cls, <PyObject*>nothing, NULL)
            hit.id, hit.score, hit._doc, hit._search = ids[place], scores[place], docs[place], search
            hit._place, hit._page_counts = place, page_counts
            yield hit
