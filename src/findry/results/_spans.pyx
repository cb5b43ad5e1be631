"""Turns highlights into the spans that a snippet marks."""

from bisect import bisect_left


def spans_within(list marks not None, Py_ssize_t text, Py_ssize_t low, Py_ssize_t high):
    """The parts of a document's highlights that lie in a stretch of one text, counted from its start."""
    cdef list spans = []
    cdef Py_ssize_t index, start, end
    for index in range(bisect_left(marks, (text,)), len(marks)):
        mark = marks[index]
        start, end = mark[1], mark[2]
        if mark[0] != text or start >= high:
            break
        if end > low:
            spans.append((max(start, low) - low, min(end, high) - low))
    return merged_spans(spans)


cpdef list merged_spans(list spans):
    """Spans in order of their starts, with those that touch made one."""
    cdef list merged = []
    cdef Py_ssize_t start, end, reach = -1
    for start, end in spans:
        if merged and start <= reach:
            start, end = merged.pop()[0], max(end, reach)
        merged.append((start, end))
        reach = end
    return merged
