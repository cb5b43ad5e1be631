"""What one operand means: words, a phrase, a wildcard, or a test on a field."""

from collections.abc import Callable
from contextlib import suppress
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from findry.analysis.characters import UNSPACED, kind_of
from findry.analysis.normalization import fold_accents, normalize
from findry.analysis.scalars import number_in, period_in
from findry.document.model import KIND_FIELD
from findry.errors import LimitError, QueryError
from findry.query import words
from findry.query.fields import FieldInfos, Kind, known_field
from findry.query.lexer import Operand
from findry.query.tree import (
    Boost,
    Equals,
    Exists,
    Graded,
    Near,
    Query,
    Range,
    Wildcard,
    Word,
    all_of,
    any_of,
    replace_words,
)
from findry.query.values import COMPARISON, comparison, equality

MAX_SLOP = 1000
MAX_EDITS = 3
_LETTERS_FOR_WILDCARDS = str.maketrans("*?", "xx")
_FILE_TYPE_NAMES = ("type", "filetype", "ext")
_TYPED = Kind.NUMBER | Kind.DATE | Kind.BOOLEAN | Kind.MODELLED


class Role(IntEnum):
    """What a part of a query does when it merely stands next to others."""

    OPTIONAL = 0  # a match needs one such part, unless there is a required one
    REQUIRED = 1
    RESTRICTING = 2  # required on top of the others: anything with a field, or an exclusion


class Part(NamedTuple):
    query: Query  # as an operand of AND, OR or NOT
    role: Role
    loose: Query  # as an optional part, where one word of `solar-powered` is enough

    def boosted(self, weight: float | str) -> "Part":
        if isinstance(weight, str):
            return Part(
                Graded(self.query, "label", weight), self.role, Graded(self.loose, "label", weight)
            )
        if weight == 1:
            return self
        return Part(Boost(self.query, weight), self.role, Boost(self.loose, weight))


def part_of(query: Query, role: Role) -> Part:
    return Part(query, role, query)


@lru_cache(maxsize=2**15)
def text_part(text: str, field: str | None = None) -> Part | None:
    """The part of a query for plain text, or None if the text holds no word."""
    role = Role.RESTRICTING if field else Role.OPTIONAL
    if text.isascii() and text.isalpha() and text.islower() and len(text) < 100:
        return part_of(Word(text, field), role)
    if patterns := _with_wildcards(text.rstrip("?!.,;"), field):
        return Part(all_of(patterns), role, any_of(patterns))
    query = words.together(text, field)
    return None if query is None else Part(query, role, words.apart(text, field))


def search_part(operand: Operand, field_infos: FieldInfos, query_text: str) -> Part | None:
    """An operand from a search box. A test that doesn't fit its field is taken as words."""
    if operand.field is None:
        return _words_part(operand, None)
    return _with_file_type(_field_part, operand, field_infos, query_text)


def is_searchable_field(name: str, field_infos: FieldInfos) -> bool:
    """Whether `name:` in a query is a field, and not just a word before a colon."""
    return bool(field_infos.field(name)[1]) or _asks_for_file_type(name, field_infos)


def _asks_for_file_type(name: str, field_infos: FieldInfos) -> bool:
    return name.lower() in _FILE_TYPE_NAMES and bool(field_infos.field(KIND_FIELD)[1])


def _with_file_type(
    read: Callable[[Operand, FieldInfos, str], Part | None],
    operand: Operand,
    field_infos: FieldInfos,
    query_text: str,
) -> Part | None:
    """Read an operand. `type:pdf` also matches files of that type, beside any field called so."""
    if not _asks_for_file_type(name := operand.field or "", field_infos) or operand.text == "*":
        return read(operand, field_infos, query_text)
    kind = operand.text.lower().lstrip("*.")
    test: Query = any_of([Equals(KIND_FIELD, kind), Equals(KIND_FIELD, kind.removesuffix("s"))])
    test = Equals(KIND_FIELD, f".{kind}") if name.lower() == "ext" else test
    with suppress(QueryError):
        if field_infos.field(name)[1] and (own := read(operand, field_infos, query_text)):
            test = any_of([test, own.query]) if own.role == Role.RESTRICTING else test
    return part_of(test, Role.RESTRICTING)


def _field_part(operand: Operand, field_infos: FieldInfos, query_text: str) -> Part | None:
    assert operand.field is not None
    field, kinds = field_infos.field(operand.field)
    if field == "id" and operand.text.isalnum() and field_infos.find(operand.text) is None:
        return text_part(f"{operand.field}:{operand.text}")  # every index has ids, and so do logs
    is_test = not operand.is_quoted and (operand.text == "*" or COMPARISON.fullmatch(operand.text))
    found = _words_part(operand, field) if Kind.WORDS in kinds and not is_test else None
    if found and not kinds & _TYPED:
        return found
    try:
        test = _test(operand, field, kinds, field_infos, query_text)
    except QueryError:
        return found or text_part(f"{operand.field}:{operand.text}")
    if found and not (Kind.DATE in kinds and field != "title"):
        test = any_of([found.query, test])
    return part_of(test, Role.RESTRICTING)


def fuzzy_part(operand: Operand, field_infos: FieldInfos, query_text: str) -> Part | None:
    """The part of a fuzzy query for an operand.

    Unlike in `search_part`, `price:~20000` scores by closeness and `colour:~grey` by spelling.
    """
    if operand.field is None or operand.is_quoted or not operand.text.startswith("~"):
        return search_part(operand, field_infos, query_text)
    (field, kinds), text = field_infos.field(operand.field), operand.text[1:]
    number, period = number_in(text), period_in(text)
    if Kind.DATE in kinds and period:
        part: Part | None = part_of(
            Near(field, period[0] + (period[1] - period[0]) / 2), Role.OPTIONAL
        )
    elif Kind.NUMBER in kinds and number is not None:
        part = part_of(Near(field, float(number)), Role.OPTIONAL)
    else:
        part = _words_part(Operand(text, field, tilde=""), field)
    return part and part._replace(role=Role.OPTIONAL).boosted(operand.weight)


def filter_part(operand: Operand, field_infos: FieldInfos, query_text: str) -> Part | None:
    """An operand from a filter, where a field's whole value must match unless it is prose."""
    return _with_file_type(_filter_part, operand, field_infos, query_text)


def _filter_part(operand: Operand, field_infos: FieldInfos, query_text: str) -> Part:
    if operand.field is None:
        raise QueryError(
            f'"{operand.text:.60}" is not a filter. Write field:value, as in year:>2020 or '
            'author:"Ada Lovelace".'
        )
    field, kinds = known_field(field_infos, operand.field, "filter by")
    is_prose = Kind.WORDS in kinds and (field in ("title", "text") or kinds == Kind.WORDS)
    if is_prose and operand.text != "*" and (found := _words_part(operand, field)):
        return part_of(found.query, Role.RESTRICTING)
    if not operand.is_quoted and operand.text.startswith('"'):
        raise QueryError(f'A quote in the filter on "{field}" is never closed.')
    if operand.tilde is not None or operand.weight != 1:
        raise QueryError(f'A filter on "{field}" can\'t have ~ or ^. Put the value in quotes.')
    return part_of(_test(operand, field, kinds, field_infos, query_text), Role.RESTRICTING)


def _test(
    operand: Operand, field: str, kinds: Kind, field_infos: FieldInfos, query_text: str
) -> Query:
    text = operand.text
    if not operand.is_quoted:
        if text == "*":
            return Exists(field)
        if found := COMPARISON.fullmatch(text):
            return comparison(field, kinds, found)
        if text.endswith("*") and Kind.STRING in kinds:
            return Range(field, text[:-1], text[:-1] + "\U0010ffff")
        if field == "lang" and text == "auto":
            from findry.analysis.detection import likeliest_language

            text = likeliest_language(query_text.replace("lang:auto", ""), field_infos.languages())
    return equality(field, kinds, text, loose=field != "id")


def _words_part(operand: Operand, field: str | None) -> Part | None:
    text, tilde = operand.text, operand.tilde
    if operand.is_quoted:
        slop = int(tilde) if tilde else None
        if slop and slop > MAX_SLOP:
            raise LimitError(f"Near words can be at most {MAX_SLOP:,} apart, not {slop:,}.")
        query = words.phrase(text, field, slop or None)
        role = Role.RESTRICTING if field else Role.REQUIRED
        return None if query is None else part_of(query, role).boosted(operand.weight)
    part = text_part(text, field)
    if part and tilde is not None:

        def blur(word: Word) -> Word:
            edits = min(int(tilde), MAX_EDITS) if tilde else 1 + (len(word.spelling) > 4)
            return word._replace(edits=edits)

        part = Part(replace_words(part.query, blur), part.role, replace_words(part.loose, blur))
    return part and part.boosted(operand.weight)


def _with_wildcards(text: str, field: str | None) -> list[Query]:
    """The text's words and patterns, or nothing if it has no wildcard."""
    if "*" not in text and "?" not in text:
        return []
    spans = [
        (compound.start, compound.end)
        for compound in words.compounds(text.translate(_LETTERS_FOR_WILDCARDS))
    ]
    if len(spans) > 1 and "?" in text:  # a URL, or two sentences with no space between them
        return []
    found: list[Query] = []
    for start, end in spans:
        piece = text[start:end]
        letters = piece.replace("*", "").replace("?", "")
        if letters == piece:
            found += filter(None, [words.together(piece, field)])
        elif _is_not_a_pattern(piece, letters):
            return []
        elif letters.strip("-_"):
            found.append(Wildcard(fold_accents(normalize(piece)), field))
    return found if any(isinstance(leaf, Wildcard) for leaf in found) else []


def _is_not_a_pattern(piece: str, letters: str) -> bool:
    """Whether a * or ? is no wildcard: 6*7 is a sum, and scripts without spaces match anywhere as
    it is.
    """
    is_sum = letters.isdecimal() and piece[0].isdecimal() and piece[-1].isdecimal()
    return is_sum or any(kind_of(ord(letter)) == UNSPACED for letter in letters)
