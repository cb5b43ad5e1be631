"""Words as a budget counts them: text up to a space, or two characters of a script without any."""


def word_bounds(str text not None, Py_ssize_t low, Py_ssize_t high, most=None):
    """The starts and the ends of the first words from `low`, as if the text stopped at `high`."""
    cdef list starts = [], ends = []
    cdef Py_ssize_t at = max(low, 0), room = len(text) if most is None else most
    high = min(high, len(text))
    while len(starts) < room and (at := word_start(text, at, high)) < high:
        starts.append(at)
        ends.append(at := word_end(text, at, high))
    return starts, ends
