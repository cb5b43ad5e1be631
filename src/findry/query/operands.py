"""What one operand means: its words, or a test on a field."""

from collections.abc import Callable
from contextlib import suppress

from findry.analysis.scalars import number_in, period_in
from findry.document.model import KIND_FIELD
from findry.errors import QueryError
from findry.query._parts import Part, Role, part_of, text_part, words_part
from findry.query._walks import any_of
from findry.query.fields import FieldInfos, Kind, known_field
from findry.query.tokens import Operand
from findry.query.tree import Equals, Exists, Near, Query
from findry.query.values import COMPARISON, comparison, equality, starting_with

_FILE_TYPE_NAMES = ("type", "filetype", "ext")
_TYPED = Kind.NUMBER | Kind.DATE | Kind.BOOLEAN | Kind.MODELLED


def search_part(operand: Operand, field_infos: FieldInfos, query_text: str) -> Part | None:
    """An operand from a search box. A test that doesn't fit its field is taken as words."""
    if operand.field is None:
        return words_part(operand, None)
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
    found = words_part(operand, field) if Kind.WORDS in kinds and not is_test else None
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
        part = words_part(Operand(text, field, tilde=""), field)
    return part and part_of(part.query, Role.OPTIONAL, part.loose).boosted(operand.weight)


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
    if is_prose and operand.text != "*" and (found := words_part(operand, field)):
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
            return starting_with(field, text[:-1])
        if field == "lang" and text == "auto":
            from findry.analysis.detection import likeliest_language

            text = likeliest_language(query_text.replace("lang:auto", ""), field_infos.languages())
    return equality(field, kinds, text, loose=field != "id")
