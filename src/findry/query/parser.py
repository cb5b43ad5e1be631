"""Parses queries and filters. docs/queries.md describes the language.

From loosest to tightest: standing side by side, OR, AND, then NOT and the signs.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Any, TypeAlias

from findry.errors import LimitError, QueryError
from findry.query.fields import FieldInfos
from findry.query.lexer import (
    Close,
    Open,
    Operand,
    Operator,
    Token,
    fuzzy_tokens_of,
    is_shouted,
    tokens_of,
)
from findry.query.operands import (
    Part,
    Role,
    filter_part,
    fuzzy_part,
    is_searchable_field,
    part_of,
    search_part,
    text_part,
)
from findry.query.tree import (
    EVERYTHING,
    NOTHING,
    And,
    Graded,
    Not,
    Or,
    Phrase,
    Prefer,
    Query,
    Wildcard,
    all_of,
    any_of,
)
from findry.query.values import dict_filter
from findry.query.words import plain_words

MAX_QUERY_LENGTH = 32_768
MAX_NESTING = 50
MAX_HEDGES = 4
MAX_COSTLY_WORDS = 32  # wildcards and word~, each of which searches the vocabulary

# The commonest queries, for which the full parser would take longer than the search.
_SIMPLE = re.compile(
    r'(?P<any>[a-z ]*+)|(?P<all>[a-z]++(?: AND [a-z]++)++)|(?P<row>"[a-z][a-z ]*+")'
)
# In a pasted message, as in `error: cannot open "x"`, the quotes are not the searcher's.
_MESSAGE = re.compile(r'^[^"]*[\w\]]: ')

AND, OR, NOT, MUST, MUST_NOT, VERY, SOMEWHAT = Operator
_Item: TypeAlias = Part | Operator | Open | Close | None


Filter: TypeAlias = str | Mapping[str, Any] | Sequence[str | Mapping[str, Any]]


def parse(text: str, field_infos: FieldInfos, syntax: bool = True) -> Query:
    """What someone typed. Anything that isn't valid syntax is taken as words."""
    _check_length(text, "query")
    if not syntax:
        return plain_words(text)
    if simple := _SIMPLE.fullmatch(text):
        if simple.lastgroup == "any":
            return plain_words(text)
        words = plain_words(text.replace(" AND ", " ").strip('"')).children
        return And(words) if simple.lastgroup == "all" else Phrase(words)  # type: ignore[arg-type]
    if text.strip() == "*":
        return EVERYTHING
    text = text.replace("\0", " ")  # which the lexer keeps for its own use
    tokens = tokens_of(text, lambda name: is_searchable_field(name, field_infos), has_flags=True)
    if text.isupper() and any(type(a) is type(b) is str for a, b in pairwise(tokens)):
        # In a sentence that is all in capitals, AND is only a word.
        tokens = tokens_of(text.lower(), lambda name: False, has_flags=True)
    is_message = bool(_MESSAGE.search(text))

    def read(operand: Operand) -> Part | None:
        part = search_part(operand, field_infos, text)
        if part and is_message and part.role is Role.REQUIRED:
            return part_of(any_of([part.query, plain_words(operand.text)]), Role.OPTIONAL)
        return part

    items = _items(tokens, read, is_strict=False)
    return _Parser(items, is_strict=False).query()


def parse_fuzzy(text: str, field_infos: FieldInfos) -> Query:
    """A query for the fuzzy model, with hedges, labels, soft fields and a soft NOT."""
    _check_length(text, "query")
    if text.strip() == "*":
        return EVERYTHING
    tokens = fuzzy_tokens_of(text, lambda name: is_searchable_field(name, field_infos))
    items = _items(tokens, lambda operand: fuzzy_part(operand, field_infos, text), is_strict=False)
    return _Parser(items, is_strict=False, is_fuzzy=True).query()


def parse_filter(filter: Filter, field_infos: FieldInfos, query: str = "") -> Query:
    """Parse a filter, or a list of filters that must all hold. A mistake in one is an error.

    `query` is the text that `lang:auto` looks at.
    """
    if not isinstance(filter, list | tuple):
        return _parse_one_filter(filter, field_infos, query)
    conditions = (_parse_one_filter(part, field_infos, query) for part in filter)
    restricting = [condition for condition in conditions if condition != EVERYTHING]
    return all_of(restricting) if restricting else EVERYTHING


def _parse_one_filter(filter: object, field_infos: FieldInfos, query: str) -> Query:
    if isinstance(filter, Mapping):
        return dict_filter(filter, field_infos)
    if not isinstance(filter, str):
        raise QueryError(f"A filter is a string or a dict, not a {type(filter).__name__}.")
    _check_length(filter, "filter")
    tokens = tokens_of(filter.replace("\0", " "), lambda name: True, has_flags=False)
    items = _items(tokens, lambda operand: filter_part(operand, field_infos, query), is_strict=True)
    return _Parser(items, is_strict=True).query() if items else EVERYTHING


def _check_length(text: str, noun: str) -> None:
    if len(text) > MAX_QUERY_LENGTH:
        raise LimitError(
            f"A {noun} has at most {MAX_QUERY_LENGTH:,} characters, not {len(text):,}."
        )


def _items(
    tokens: list[Token], read: Callable[[Operand], Part | None], is_strict: bool
) -> list[_Item]:
    """Give each operand its meaning, and drop those that have none."""
    items: list[_Item] = []
    fields: list[str | None] = [None]  # what each open bracket passes on, as in tags:(a OR b)
    costly = 0
    for position, token in enumerate(tokens):
        if isinstance(token, Operator):
            if not (
                token is NOT
                and not is_strict
                and any(map(is_shouted, tokens[position + 1 : position + 2]))
            ):
                items.append(token)
                continue
            token = "not"
        if isinstance(token, str) and not (is_strict or fields[-1]):
            part = text_part(token)
            costly += "*" in token or (part is not None and type(part.query) is Wildcard)
        elif isinstance(token, Open | Close):
            fields = (
                [*fields, token.field or fields[-1]] if isinstance(token, Open) else fields[:-1]
            )
            if len(fields) > MAX_NESTING + 1:
                raise LimitError(f"Brackets can be nested at most {MAX_NESTING} deep.")
            items.append(token)
            continue
        else:
            operand = Operand(token) if isinstance(token, str) else token
            part = read(operand if operand.field else operand._replace(field=fields[-1]))
            costly += not operand.is_quoted and (
                operand.tilde is not None or "*" in operand.text or "?" in operand.text
            )
        if part:
            items.append(part)
        else:
            costly -= isinstance(token, str) and "*" in token
            if items and (items[-1] is MUST or items[-1] is MUST_NOT):
                items.pop()
    if costly > MAX_COSTLY_WORDS:
        raise LimitError(f"A query has at most {MAX_COSTLY_WORDS} wildcards and words with ~.")
    return items


class _Parser:
    """A recursive descent parser. Each rule gives None where there is nothing to search for."""

    def __init__(self, items: list[_Item], is_strict: bool, is_fuzzy: bool = False) -> None:
        self._items = [*items, None, None, None]
        self._at = 0
        self._is_strict = is_strict
        self._is_fuzzy = is_fuzzy

    def query(self) -> Query:
        part = self._sequence()
        return part.loose if part else NOTHING

    def _sequence(self) -> Part | None:
        parts = []
        while (item := self._items[self._at]) is not None and type(item) is not Close:
            if part := self._disjunction():
                parts.append(part)
        if len(parts) > 1:
            return _side_by_side(parts)
        if parts and parts[0].role is not Role.OPTIONAL:
            return part_of(parts[0].query, parts[0].role)
        return parts[0] if parts else None

    def _disjunction(self) -> Part | None:
        parts = [self._conjunction()]
        while self._items[self._at] is OR and self._operand_follows():
            self._at += 1
            parts.append(self._conjunction())
        return parts[0] if len(parts) == 1 else _joined(Or, parts)

    def _conjunction(self) -> Part | None:
        items, parts = self._items, [self._unary()]
        while True:
            if items[self._at] is AND and self._operand_follows():
                self._at += 1
            elif items[self._at] is not NOT or items[self._at + 2] is not OR:  # a NOT b OR c
                return parts[0] if len(parts) == 1 else _joined(And, parts)
            parts.append(self._unary())

    def _unary(self) -> Part | None:
        item = self._items[self._at]
        if type(item) is Part:
            self._at += 1
            return item
        prefixes = []
        while item in (NOT, MUST, MUST_NOT, VERY, SOMEWHAT) and self._operand_follows():
            prefixes.append(item)
            self._at += 1
            item = self._items[self._at]
        part = self._primary()
        if part and self._is_fuzzy:
            part = _graded(part, [prefix for prefix in prefixes if prefix not in (MUST, MUST_NOT)])
            prefixes = [prefix for prefix in prefixes if prefix in (MUST, MUST_NOT)]
        if not part or not prefixes:
            return part
        if (len(prefixes) - prefixes.count(MUST)) % 2:
            return part_of(Not(part.query), Role.RESTRICTING)
        if part.role is Role.OPTIONAL:  # marked, so that no expansion takes it for optional
            return part_of(Prefer(part.query, NOTHING), Role.REQUIRED)
        return part_of(part.query, part.role)

    def _primary(self) -> Part | None:
        item = self._items[self._at]
        self._at += 1
        if isinstance(item, Part):
            return item
        if isinstance(item, Operator):
            if self._is_strict:
                raise QueryError(f'"{item.value}" in the filter lacks a condition beside it.')
            return text_part(item.value)
        part, close = self._sequence(), self._items[self._at]
        if self._is_strict and not (close and part):
            raise QueryError("A bracket in the filter is empty, or is never closed.")
        if not isinstance(close, Close):
            return part
        self._at += 1
        return part and part.boosted(close.weight)

    def _operand_follows(self) -> bool:
        item = self._items[self._at + 1]
        return not (item is None or item is AND or item is OR or type(item) is Close)


def _graded(part: Part, prefixes: list[Any]) -> Part:
    if len(prefixes) > MAX_HEDGES:
        raise LimitError(f"A word can have at most {MAX_HEDGES} hedges and NOTs before it.")
    for prefix in reversed(prefixes):
        part = part_of(
            Graded(part.query, prefix.value), Role.RESTRICTING if prefix is NOT else part.role
        )
    return part


def _joined(join: type[And] | type[Or], found: list[Part | None]) -> Part | None:
    parts = [part for part in found if part]
    if not parts:
        return None
    role = min([part.role for part in parts])
    if join is Or:
        return part_of(any_of([part.query for part in parts]), role)
    return part_of(And(tuple([part.query for part in parts])), max(role, Role.REQUIRED))


def _side_by_side(parts: list[Part]) -> Part:
    optional = [part.loose for part in parts if part.role is Role.OPTIONAL]
    others = [part.query for part in parts if part.role is not Role.OPTIONAL]
    if any(part.role is Role.REQUIRED for part in parts):
        required = all_of(others)
        return part_of(Prefer(required, any_of(optional)) if optional else required, Role.REQUIRED)
    if optional:
        return part_of(all_of([any_of(optional), *others]), Role.OPTIONAL)
    return part_of(all_of(others), Role.RESTRICTING)
