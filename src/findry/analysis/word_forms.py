"""The other ways in which a collection may write a word. Its vocabulary decides which it does."""

import re
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

COMPOUNDING: tuple[str, ...] = ("de", "nl", "da", "sv", "no", "fi", "et")
MIN_PART_LENGTH = 4  # of a compound

_DIGRAPHS = {"ü": "ue", "ö": "oe", "ä": "ae", "å": "aa", "ø": "oe"}
_RESPELLABLE = re.compile("([üöäåø]|[uoa]e|aa)")
_MAX_RESPELLED = 3  # places in one word
_HEBREW_WORD = re.compile("[א-ת]{2,}")
# "And", then "that" or "when", then a preposition or "the".
_HEBREW_PREFIXES = list(
    map("".join, product(["", "ו"], ["", "ש", "כש"], ["", "ה", "ב", "ל", "כ", "מ", "מה"]))
)[1:]
_LINKS = ("", "s", "n", "e", "en", "es")  # between the parts of a compound
_LABELLED_NUMBER = re.compile(r"[^\W\d]{1,4}-?(\d[\d.-]{2,})")
_DIGIT = re.compile(r"\d")
_MAX_SPLIT_LENGTH = 40


class Shape(NamedTuple):
    """The words that hold a `core`, with what stands before and after it.

    Both are regular expressions that Python and Lucene read alike, and neither matches a space.
    """

    before: str
    core: str
    after: str


_ANY = "[^ ]*"
NUMBERED = f"[0-9]{_ANY}"


def begun(word: str) -> Shape:
    return Shape("", word, "[^ ]+")


def inside_codes(word: str) -> Shape:
    """The codes that hold a word where letters meet digits, as SHA256 holds sha, and v4.12 4.12."""
    if not _DIGIT.search(word):
        return Shape("", word, NUMBERED)
    letter, digit = "[a-z]", "[0-9]"
    before, after = (letter if end.isdigit() else digit for end in (word[0], word[-1]))
    return Shape(f"({_ANY}{before})?", word, f"({after}{_ANY})?")


def inside_compounds(word: str) -> list[Shape]:
    """The compounds that end with a word or its inflection, and those that begin with it."""
    rest = "[^ 0-9]"
    return [
        Shape(f"{rest}{{3,}}", word, f"{rest}{{0,3}}"),
        Shape("", word, f"{rest}{{{MIN_PART_LENGTH},}}"),
    ]


def other_parts(compound: str, part: str) -> list[str]:
    """What a compound may have beside one of its parts, with and without a linking letter."""
    head, _, tail = compound.rpartition(part)
    if head:
        return [head.removesuffix(link) for link in _LINKS if head.endswith(link)]
    return [tail.removeprefix(link) for link in _LINKS if tail.startswith(link)]


def compound_splits(word: str) -> Iterator[tuple[str, str]]:
    """The ways to read a word as two parts, the longest last part first."""
    for head, tail in splits(word):
        for link in _LINKS if len(tail) >= MIN_PART_LENGTH else ():
            if head.endswith(link) and len(head) - len(link) >= MIN_PART_LENGTH:
                yield head.removesuffix(link), tail


def splits(word: str) -> list[tuple[str, str]]:
    """Each way to write a word as two."""
    cuts = range(2, len(word) - 1) if word.isalpha() and len(word) <= _MAX_SPLIT_LENGTH else ()
    return [(word[:cut], word[cut:]) for cut in cuts]


def respellings(word: str) -> list[str]:
    """The word with umlauts for its digraphs, or the other way round: Müller and Mueller."""
    if len(pieces := _RESPELLABLE.split(word, _MAX_RESPELLED)) == 1:
        return []
    ways = [
        [piece, *_other_letters(piece)] if position % 2 else [piece]
        for position, piece in enumerate(pieces)
    ]
    return list(map("".join, product(*ways)))[1:]


def hebrew_forms(word: str) -> list[str]:
    """A Hebrew word under each of the prefixes, and what is left of it without any of its own."""
    if not _HEBREW_WORD.fullmatch(word):
        return []
    stems = (word.removeprefix(prefix) for prefix in _HEBREW_PREFIXES if word.startswith(prefix))
    bare = [stem for stem in stems if len(stem) >= 3]
    prefixed = (prefix + stem for stem in (word, *bare[-1:]) for prefix in _HEBREW_PREFIXES)
    return [form for form in dict.fromkeys([*bare, *prefixed]) if form != word]


def bare_number(word: str) -> list[str]:
    """The number of a word such as FY2018 or v4.12.3."""
    return [found[1]] if (found := _LABELLED_NUMBER.fullmatch(word)) else []


def _other_letters(piece: str) -> list[str]:
    letters = [letter for letter, digraph in _DIGRAPHS.items() if digraph == piece]
    return letters or [_DIGRAPHS[piece]]
