"""Cuts text into sentences. A table's row, a list's item and a heading each count as one."""

cimport cython
from cpython.unicode cimport Py_UNICODE_ISDIGIT, Py_UNICODE_ISLOWER, Py_UNICODE_ISSPACE, Py_UNICODE_ISUPPER
from libc.stdlib cimport free

from findry.analysis cimport _word_bounds
from findry.analysis._word_bounds cimport word_start
from findry.support._buffer cimport reserve

cdef enum:  # the kinds of gap between two words, from the worst place to cut to the best
    WORD, CLAUSE, LINE, SENTENCE

cdef enum:
    SHORT_LINE = 40  # characters. A longer line may have been wrapped
    MAX_LINE = 400
    MAX_SENTENCE = 1500
    PIECES = 8  # that fit in a budget, of a text with nowhere better to cut


cdef inline bint is_full_stop(Py_UCS4 letter) noexcept:
    """One that ends a sentence with no space after it."""
    return letter in "。！？"


cdef inline Py_ssize_t word_end(str text, Py_ssize_t start, Py_ssize_t high) noexcept:
    """The end of a word, which doesn't take the first character of the next sentence along."""
    return start + 1 if is_full_stop(text[start]) else _word_bounds.word_end(text, start, high)


cdef int gap_kind(str text, Py_ssize_t start, Py_ssize_t end, Py_ssize_t following) noexcept:
    """What divides the word from `start` to `end` from the one that begins at `following`."""
    cdef Py_ssize_t last = end - 1, at, breaks = 0, newline = end
    if following == end + 1 and text[end] == " " and "a" <= text[last] <= "z":  # nearly every gap
        return WORD
    for at in range(end, following):
        if text[at] == "\n":
            breaks, newline = breaks + 1, at
    while last > start and text[last] in "\"')]»”’」":
        last -= 1
    if breaks > 1 or is_full_stop(text[last]) or (breaks and ends_row(text, newline, following)):
        return SENTENCE
    if following > end and (text[last] in "!?؟।" or (text[last] == "." and ends_sentence(text, start, last, following))):
        return SENTENCE
    return LINE if breaks else CLAUSE if text[last] in ",;:，；、،" else WORD


cdef bint ends_sentence(str text, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t following) noexcept:
    """Whether a full stop does, or rather ends an initial, a list's number or an abbreviation."""
    cdef Py_ssize_t length = stop - start
    if text[following] == ".":  # dot leaders
        return False
    if length == 0 or length > 4:
        return True
    if (length == 1 or text[stop - 2] == ".") and not Py_UNICODE_ISDIGIT(text[stop - 1]):  # J. and e.g.
        return False
    if Py_UNICODE_ISUPPER(text[start]) and Py_UNICODE_ISLOWER(text[stop - 1]):  # Mr. and Fig. 3, but not Rome.
        return length > 2 and Py_UNICODE_ISUPPER(text[following]) and text[start:stop] not in ("Mrs", "Prof")
    return not (Py_UNICODE_ISDIGIT(text[start]) and (start == 0 or text[start - 1] == "\n"))


cdef bint ends_row(str text, Py_ssize_t newline, Py_ssize_t following) noexcept:
    """Whether a line ends there because its writer meant it to, and not because it was full."""
    cdef Py_ssize_t at = newline - 1
    if text[following] in "•◦▪‣*|#" or (text[following] in "-–" and following + 1 < len(text) and text[following + 1] == " "):
        return True
    while at >= 0 and text[at] != "\n" and newline - at < MAX_LINE:
        if text[at] == "\t" or text[at] == "|":
            return True
        at -= 1
    return newline - at == MAX_LINE or (newline - at <= SHORT_LINE and not Py_UNICODE_ISLOWER(text[following]))


def whole_sentences(str text not None, Py_ssize_t start, Py_ssize_t end, Py_ssize_t low, Py_ssize_t high):
    """A stretch, widened within `low` and `high` so that it cuts no sentence of any usual length."""
    high = min(high, len(text))
    low = min(max(low, 0), high)
    start, end = min(max(start, low), high), min(max(end, low), high)
    cdef Py_ssize_t first = max(start - MAX_SENTENCE, low), stop = min(end + MAX_SENTENCE, high)
    cdef Py_ssize_t opening = low if first == low else start, at = word_start(text, first, high), after, following
    while start > low and at < start:
        after = word_end(text, at, high)
        following = word_start(text, after, high)
        if following <= start and following < high and gap_kind(text, at, after, following) == SENTENCE:
            opening = following
        at = following
    while opening == start > max(low, start - MAX_LINE) and not Py_UNICODE_ISSPACE(text[start - 1]) and not is_full_stop(text[start - 1]):
        opening = start = start - 1
    at = end
    while at > max(opening, end - MAX_LINE) and not Py_UNICODE_ISSPACE(text[at - 1]):
        at -= 1
    at = word_start(text, at, high)
    while end < high and at < high:
        after = word_end(text, at, high)
        following = word_start(text, after, high)
        if after >= end and (following >= stop or gap_kind(text, at, after, following) == SENTENCE):
            return opening, after
        at = following
    return opening, high


@cython.final
cdef class Sentences:
    """The sentences of a stretch of text. One of more than `budget` words is cut at its lines, or
    else its clauses, or else anywhere.
    """

    def __init__(self, str text not None, Py_ssize_t low, Py_ssize_t high, Py_ssize_t budget):
        self.text, self.budget, self.count = text, max(budget, 1), 0
        self.cut(max(low, 0), min(high, len(text)), SENTENCE)

    def __dealloc__(self):
        free(self.items)

    def __iter__(self):
        return iter([(self.items[index].start, self.items[index].end) for index in range(self.count)])

    cdef int cut(self, Py_ssize_t low, Py_ssize_t high, int level) except -1:
        cdef str text = self.text
        cdef Py_ssize_t first = word_start(text, low, high), at = first, end, following, words = 0
        while at < high:
            end = word_end(text, at, high)
            following = word_start(text, end, high)
            words += 1
            if following == high or (
                words >= self.budget // PIECES if level == WORD else gap_kind(text, at, end, following) >= level
            ):
                self.add(first, end, words, level)
                first, words = following, 0
            at = following
        return 0

    cdef int add(self, Py_ssize_t start, Py_ssize_t end, Py_ssize_t words, int level) except -1:
        if words > self.budget:
            return self.cut(start, end, level - 1)
        reserve(<void**>&self.items, &self.capacity, self.count + 1, sizeof(Sentence))
        self.items[self.count] = Sentence(start, end, words)
        self.count += 1
        return 0
