"""Turns a stretch of text, with no operators in it, into words and phrases."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, product
from typing import NamedTuple

from findry.analysis._intern import MAX_WORD_LENGTH
from findry.analysis._tokens import tokenise
from findry.analysis.characters import UNSPACED, kind_of
from findry.analysis.normalization import normalize
from findry.query.tree import Or, Phrase, Query, Word, any_of

_MAX_READINGS = 9  # of one phrase; two compounds can be read in this many ways
_PROSE_JOINERS = re.compile(r"(?<!\d)-|-(?!\d)|['@]|\.[^\W\d]{2}|[^\W\d]{2}\.")


class Compound(NamedTuple):
    """A word as the searcher sees it, such as `sun`, `e-mail`, `getUser` or a run of Chinese."""

    start: int
    end: int
    readings: list[list[str]]  # the ways to spell it as words in a row, the whole first
    words: list[str]  # every word that a document with the same text is scored for
    is_prose: bool  # whether one of its parts is worth finding alone


def compounds(text: str) -> Iterator[Compound]:
    tokens = tokenise(text).tolist()
    first = 0
    while first < len(tokens):
        start, end, _ = tokens[first]
        after = first + 1
        while after < len(tokens) and tokens[after][0] < end:
            end = max(end, tokens[after][1])
            after += 1
        yield _compound(text, start, end, tokens[first:after])
        first = after


def _compound(text: str, start: int, end: int, tokens: list[list[int]]) -> Compound:
    words = [normalize(text[first:last][:MAX_WORD_LENGTH]) for first, last, _ in tokens]
    if len(words) == 1:
        return Compound(start, end, [words], words, True)
    if kind_of(ord(text[start])) == UNSPACED:
        pairs = [word for word, token in zip(words, tokens, strict=True) if token[2]]
        return Compound(start, end, [_coarsest(words, tokens)], pairs, True)
    parts = [word for word, token in zip(words, tokens, strict=True) if not token[2]]
    pieces = _coarsest(words[1:], tokens[1:])
    readings = [words[:1], parts] if pieces == parts else [words[:1], pieces, parts]
    return Compound(start, end, readings, words, bool(_PROSE_JOINERS.search(words[0])))


def _coarsest(words: list[str], tokens: list[list[int]]) -> list[str]:
    """The longest tokens that follow each other without overlapping."""
    chosen, covered = [], 0
    for word, (start, end, _) in zip(words, tokens, strict=True):
        if start >= covered:
            chosen.append(word)
            covered = end
    return chosen


def phrase(text: str, field: str | None = None, slop: int | None = None) -> Query | None:
    """The text's words in a row, however its compounds are written. None if it has no words."""
    found = list(compounds(text))
    if not found:
        return None
    ways = 1
    for compound in found:
        ways = min(ways * len(compound.readings), _MAX_READINGS + 1)
    choices: Iterator[tuple[list[str], ...]] = product(*(compound.readings for compound in found))
    if ways > _MAX_READINGS:
        choices = iter([tuple(compound.readings[side] for compound in found) for side in (0, -1)])
    return any_of(
        Phrase(tuple(Word(word, field) for reading in choice for word in reading), slop)
        for choice in choices
    )


def together(text: str, field: str | None = None) -> Query | None:
    """A text as a phrase. A lone word stays a word, which typo tolerance may correct."""
    query = phrase(text, field)
    if query is None:
        return None
    return any_of(
        way.words[0] if isinstance(way, Phrase) and len(way.words) == 1 else way
        for way in (query.children if isinstance(query, Or) else (query,))
    )


def apart(text: str, field: str | None = None) -> Query:
    """A query for any of a text's words.

    An identifier or a version number still has to be there whole.
    """
    found: list[Query] = []
    for compound in compounds(text):
        if compound.is_prose:
            found += [Word(word, field) for word in compound.words]
        elif whole := together(text[compound.start : compound.end], field):
            found.append(whole)
    return any_of(found)


@lru_cache(maxsize=2**15)
def _words_of(piece: str) -> tuple[Word, ...]:
    if piece.isascii() and piece.isalpha() and piece.islower():
        return (Word(piece[:MAX_WORD_LENGTH]),)
    return tuple(Word(word) for compound in compounds(piece) for word in compound.words)


def plain_words(text: str) -> Or:
    """A query for any of a text's words, with no character taken as syntax."""
    return Or(tuple(chain.from_iterable(map(_words_of, text.split()))))
