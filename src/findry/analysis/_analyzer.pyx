"""Turns a word into its term in one language."""

cimport cython
from cpython.unicode cimport Py_UNICODE_ISDECIMAL

import re

from findry.analysis import normalization

cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object text)

cdef object fold_accents = normalization.fold_accents
cdef object ARABIC_AND = re.compile(r"^و(?=(?:[بك]?ال|لل)...)")


cpdef bint is_stop(str term) except -1:
    return term.endswith("/stop")


@cython.final
cdef class Analyzer:
    """Turns words into one language's terms, such as `solar/en` and `the/en/stop`.

    A term names its language, so one language's stems never match another's. Stop words are kept
    apart from stems, or "willing" would match every "will". One in capitals is an acronym, and
    has a term of its own: `IT/en/stop`.
    """

    def __init__(self, str code, frozenset stop_words, stem):
        self.code, self.stop_words, self.stem = code, stop_words, stem
        self.with_acronyms = stop_words | {word.upper() for word in stop_words}
        self.ending, self.stop_ending = f"/{code}", f"/{code}/stop"
        self.is_english, self.is_arabic = code == "en", code == "ar"

    def terms(self, spellings):
        return [self.term(spelling) for spelling in spellings]

    cpdef str term(self, str spelling):
        if spelling in self.with_acronyms:
            return (spelling if spelling.isupper() else fold_accents(spelling)) + self.stop_ending
        cdef str word = spelling if is_bare(spelling) else without_joiners(spelling.lower())
        if self.is_arabic:  # the stemmer takes "the" off a word, but not "and the"
            word = ARABIC_AND.sub("", word)
        if self.is_english and not PyUnicode_IS_ASCII(word):  # other stemmers need the accents to find their endings
            word = fold_accents(word)
        word = self.stem(word)
        return (word if self.is_english or PyUnicode_IS_ASCII(word) else fold_accents(word)) + self.ending

    cdef bint has_made(self, str term) except -1:
        """Whether a term is of this language."""
        return term.endswith(self.ending) or term.endswith(self.stop_ending)


cdef inline bint is_bare(str word) noexcept:
    """Whether a word has only small ASCII letters and digits."""
    cdef Py_UCS4 letter
    for letter in word:
        if not ("a" <= letter <= "z" or "0" <= letter <= "9"):
            return False
    return True


cdef str without_joiners(str word):
    """A compound as one word, so that e-mail is email.

    Between digits, 1-2 and 1.2 must not become 12, and before the @ of an address every character counts.
    """
    cdef Py_ssize_t at, kept = 0, end = len(word) - 2 * word.endswith("'s")
    cdef str joined = ""
    for at in range(word.rfind("@") + 1, end):
        if word[at] in "'," or (word[at] in ".-" and not (
            0 < at < end - 1 and Py_UNICODE_ISDECIMAL(word[at - 1]) and Py_UNICODE_ISDECIMAL(word[at + 1])
        )):
            joined, kept = joined + word[kept:at], at + 1
    return joined + word[kept:end]
