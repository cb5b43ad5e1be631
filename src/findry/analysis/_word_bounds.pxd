# Words as a budget counts them: text up to a space, or two characters of a script without any.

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


cdef inline Py_ssize_t word_start(str text, Py_ssize_t at, Py_ssize_t high) noexcept:
    while at < high and Py_UNICODE_ISSPACE(text[at]):
        at += 1
    return at


cdef inline Py_ssize_t word_end(str text, Py_ssize_t start, Py_ssize_t high) noexcept:
    cdef Py_ssize_t at = start + 1
    if is_unspaced(text[start]):
        at += at < high and is_unspaced(text[at])
        while at < high and is_mark(text[at]):
            at += 1
    else:
        while at < min(high, start + MAX_LENGTH) and not (Py_UNICODE_ISSPACE(text[at]) or is_unspaced(text[at])):
            at += 1
    return at
