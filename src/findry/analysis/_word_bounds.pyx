"""Words as a budget counts them: text up to a space, or two characters of a script without any."""

from cpython.unicode cimport Py_UNICODE_ISSPACE

cdef enum:
    MAX_LENGTH = 80


cdef inline bint is_unspaced(Py_UCS4 letter) noexcept:
    return letter >= 0xE00 and (
        letter <= 0x109F or 0x1780 <= letter <= 0x17FF or 0x2E80 <= letter <= 0x9FFF or 0xF900 <= letter <= 0xFAFF
    )


cdef inline bint is_mark(Py_UCS4 letter) noexcept:
    """A Thai vowel or tone, or a kana's voicing, which stays with the letter before it."""
    return 0xE30 <= letter <= 0xE3A or 0xE47 <= letter <= 0xE4E or 0x3099 <= letter <= 0x309A


def word_bounds(str text not None, Py_ssize_t low, Py_ssize_t high, most=None):
    """The starts and the ends of the first words from `low`, as if the text stopped at `high`."""
    cdef list starts = [], ends = []
    cdef Py_ssize_t at = max(low, 0), start, room = len(text) if most is None else most
    high = min(high, len(text))
    while at < high and len(starts) < room:
        start = at
        at += 1
        if Py_UNICODE_ISSPACE(text[start]):
            continue
        if is_unspaced(text[start]):
            at += at < high and is_unspaced(text[at])
            while at < high and is_mark(text[at]):
                at += 1
        else:
            while at < min(high, start + MAX_LENGTH) and not (Py_UNICODE_ISSPACE(text[at]) or is_unspaced(text[at])):
                at += 1
        starts.append(start)
        ends.append(at)
    return starts, ends
