"""Turns a stretch of text, with no operators in it, into words and phrases."""

cimport cython

from findry.analysis._tokens cimport PyUnicode_DATA, PyUnicode_KIND, UNSPACED, Token, Tokeniser
from findry.query._walks cimport any_of

import re

from findry.analysis import _intern, normalization
from findry.query import tree

cdef enum:
    MAX_READINGS = 9  # of one phrase; two compounds can be read in this many ways

cdef object Word = tree.Word, Phrase = tree.Phrase, Or = tree.Or, normalize = normalization.normalize
cdef Py_ssize_t MAX_WORD_LENGTH = _intern.MAX_WORD_LENGTH
cdef object PROSE_JOINERS = re.compile(r"(?<!\d)-|-(?!\d)|['@]|\.[^\W\d]{2}|[^\W\d]{2}\.")


@cython.final
@cython.no_gc
cdef class Compound:
    """A word as the searcher sees it, such as `sun`, `e-mail`, `getUser` or a run of Chinese."""


cpdef list compounds(given):
    cdef str text = str(given)  # which may be of a subclass, such as NumPy's
    cdef Tokeniser tokeniser = Tokeniser.__new__(Tokeniser)
    cdef size_t first = 0, after
    cdef Compound compound
    cdef list found = []
    tokeniser.scan(PyUnicode_DATA(text), PyUnicode_KIND(text), len(text))
    while first < tokeniser.count:
        compound, after = Compound.__new__(Compound), first + 1
        compound.start, compound.end = tokeniser.tokens[first].start, tokeniser.tokens[first].end
        while after < tokeniser.count and tokeniser.tokens[after].start < compound.end:
            compound.end = max(compound.end, <Py_ssize_t>tokeniser.tokens[after].end)
            after += 1
        read(compound, text, tokeniser.tokens + first, after - first, tokeniser.kinds[compound.start] == UNSPACED)
        found.append(compound)
        first = after
    return found


cdef int read(Compound compound, str text, const Token* tokens, size_t count, bint is_unspaced) except -1:
    """Fill in a compound's words and readings from its tokens."""
    cdef size_t index
    cdef list parts, pieces, words = [
        normalize(text[tokens[index].start : min(<Py_ssize_t>tokens[index].end, tokens[index].start + MAX_WORD_LENGTH)])
        for index in range(count)
    ]
    compound.words, compound.is_prose = words, True
    if count == 1:
        compound.readings = [words]
    elif is_unspaced:
        compound.readings = [coarsest(words, tokens)]
        compound.words = [words[index] for index in range(count) if tokens[index].span]
    else:
        parts = [words[index] for index in range(count) if not tokens[index].span]
        pieces = coarsest(words[1:], tokens + 1)
        compound.readings = [words[:1], parts] if pieces == parts else [words[:1], pieces, parts]
        compound.is_prose = PROSE_JOINERS.search(words[0]) is not None
    return 0


cdef list coarsest(list words, const Token* tokens):
    """The longest tokens that follow each other without overlapping."""
    cdef list chosen = []
    cdef size_t covered = 0
    cdef Py_ssize_t index
    for index in range(len(words)):
        if tokens[index].start >= covered:
            chosen.append(words[index])
            covered = tokens[index].end
    return chosen


cdef list rows_of(list found, field):
    """The ways to read some compounds as words in a row."""
    cdef Compound compound
    cdef Py_ssize_t ways = 1
    cdef list rows = [[]], reading
    for compound in found:
        ways = min(ways * len(compound.readings), MAX_READINGS + 1)
    if ways > MAX_READINGS:  # then only all as wholes, and all as parts
        return [
            [Word(word, field) for compound in found for word in compound.readings[side * (len(compound.readings) - 1)]]
            for side in range(2)
        ]
    for compound in found:
        if len(compound.readings) > 1:
            rows = [row.copy() for row in rows for _ in compound.readings]
        for ways in range(len(rows)):
            reading = compound.readings[ways % len(compound.readings)]
            (<list>rows[ways]).extend([Word(word, field) for word in reading])
    return rows


cpdef phrase(str text, field=None, slop=None):
    """The text's words in a row, however its compounds are written. None if it has no words."""
    cdef list found = compounds(text)
    return any_of([Phrase(tuple(row), slop) for row in rows_of(found, field)]) if found else None


def together(text, field=None):
    """A text as a phrase. A lone word stays a word, which typo tolerance may correct."""
    cdef list found = compounds(text)
    return joined(found, field) if found else None


cdef joined(list found, field):
    cdef list row
    return any_of([row[0] if len(row) == 1 else Phrase(tuple(row)) for row in rows_of(found, field)])


cdef apart(list found, field):
    """A query for any word of some compounds. An identifier or a version still has to be whole."""
    cdef Compound compound
    cdef list ways = []
    for compound in found:
        ways += [Word(word, field) for word in compound.words] if compound.is_prose else [joined([compound], field)]
    return any_of(ways)


def plain_words(text):
    """A query for any of a text's words, with no character taken as syntax."""
    return Or(tuple([Word(word) for compound in compounds(text) for word in (<Compound>compound).words]))
