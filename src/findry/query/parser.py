"""Parses queries and filters. docs/queries.md describes the language."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, TypeAlias

from findry.errors import LimitError, QueryError
from findry.query._grammar import tree_of
from findry.query._lexer import fuzzy_tokens_of, tokens_of
from findry.query._parts import Part, Role, part_of
from findry.query._walks import all_of, any_of
from findry.query._words import plain_words
from findry.query.fields import FieldInfos
from findry.query.operands import filter_part, fuzzy_part, is_searchable_field, search_part
from findry.query.tokens import Operand
from findry.query.tree import EVERYTHING, Query
from findry.query.values import dict_filter

MAX_QUERY_LENGTH = 32_768

# In a pasted message, as in `error: cannot open "x"`, the quotes are not the searcher's.
_MESSAGE = re.compile(r'^[^"]*[\w\]]: ')

Filter: TypeAlias = str | Mapping[str, Any] | Sequence[str | Mapping[str, Any]]


def parse(text: str, field_infos: FieldInfos, syntax: bool = True) -> Query:
    """What someone typed. Anything that isn't valid syntax is taken as words."""
    _check_length(text, "query")
    if not syntax:
        return plain_words(text)
    if text.strip() == "*":
        return EVERYTHING
    text = str(text).replace("\0", " ")  # which the lexer keeps for its own use
    tokens = tokens_of(text, lambda name: is_searchable_field(name, field_infos), has_flags=True)
    if text.isupper() and any(type(a) is type(b) is str for a, b in pairwise(tokens)):
        # In a sentence that is all in capitals, AND is only a word.
        tokens = tokens_of(text.lower(), lambda name: False, has_flags=True)
    is_message = ": " in text and _MESSAGE.search(text)

    def read(operand: Operand) -> Part | None:
        part = search_part(operand, field_infos, text)
        if part and is_message and part.role == Role.REQUIRED:
            return part_of(any_of([part.query, plain_words(operand.text)]), Role.OPTIONAL)
        return part

    return tree_of(tokens, read)


def parse_fuzzy(text: str, field_infos: FieldInfos) -> Query:
    """A query for the fuzzy model, with hedges, labels, soft fields and a soft NOT."""
    _check_length(text, "query")
    if text.strip() == "*":
        return EVERYTHING
    tokens = fuzzy_tokens_of(text, lambda name: is_searchable_field(name, field_infos))
    return tree_of(tokens, lambda operand: fuzzy_part(operand, field_infos, text), is_fuzzy=True)


def parse_filter(
    filter: Filter, field_infos: FieldInfos, query: str = "", *, tolerates_unknown: bool = False
) -> Query:
    """Parse a filter, or a list of filters that must all hold. A mistake in one is an error.

    `query` is the text that `lang:auto` looks at. If it `tolerates_unknown` fields, a dict that
    asks for a value in one finds nothing.
    """
    if not isinstance(filter, list | tuple):
        return _parse_one_filter(filter, field_infos, query, tolerates_unknown)
    conditions = (_parse_one_filter(part, field_infos, query, tolerates_unknown) for part in filter)
    restricting = [condition for condition in conditions if condition != EVERYTHING]
    return all_of(restricting) if restricting else EVERYTHING


def _parse_one_filter(
    filter: object, field_infos: FieldInfos, query: str, tolerates_unknown: bool
) -> Query:
    if isinstance(filter, Mapping):
        return dict_filter(filter, field_infos, tolerates_unknown)
    if not isinstance(filter, str):
        raise QueryError(f"A filter is a string or a dict, not a {type(filter).__name__}.")
    _check_length(filter, "filter")
    tokens = tokens_of(str(filter).replace("\0", " "), lambda name: True, has_flags=False)
    return tree_of(tokens, lambda operand: filter_part(operand, field_infos, query), is_strict=True)


def _check_length(text: str, noun: str) -> None:
    if len(text) > MAX_QUERY_LENGTH:
        raise LimitError(
            f"A {noun} has at most {MAX_QUERY_LENGTH:,} characters, not {len(text):,}."
        )
