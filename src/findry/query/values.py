"""Tests on a field's values, from what follows the colon in `year:>2020` or from a dict."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from findry.analysis.languages import language_code
from findry.analysis.scalars import number_in, period_in
from findry.document.codec import plain
from findry.errors import DocumentError, LimitError, QueryError, did_you_mean
from findry.query._walks import all_of, any_of
from findry.query.fields import FieldInfos, Kind, known_field
from findry.query.graded import nodes
from findry.query.tree import NOTHING, Equals, Exists, Not, Query, Range

COMPARISON = re.compile(
    r"(?P<sign>[<>]=?)(?P<value>.+)"
    r"|(?P<open>[\[{])(?P<first>\S+) TO (?P<last>\S+)(?P<close>[\]}])"
    r"|(?P<low>(?:[0-9-][0-9.:TZ+-]{0,40}?)?)\.\.(?P<high>(?:[0-9-][0-9.:TZ+-]{0,40})?)"
)
_SIGNS = (">", ">=", "<", "<=")
_TESTS = (*_SIGNS, "!=", "prefix")
_JOINERS = {"$or": any_of, "$and": all_of}
_MAX_DEPTH = 16
_NOUNS = {
    Kind.NUMBER: "numbers",
    Kind.DATE: "dates such as 2024-03-31",
    Kind.BOOLEAN: "true or false",
    Kind.STRING: "text",
}


def comparison(field: str, kinds: Kind, found: re.Match[str]) -> Query:
    """The test that a match of `COMPARISON` stands for."""
    if found["sign"]:
        return _between(field, kinds, {found["sign"]: found["value"].strip('"')})
    ends = {
        ">" if found["open"] == "{" else ">=": found["first"] or found["low"],
        "<" if found["close"] == "}" else "<=": found["last"] or found["high"],
    }
    return _between(field, kinds, {sign: end for sign, end in ends.items() if end and end != "*"})


def equality(field: str, kinds: Kind, text: str, loose: bool) -> Query:
    """A test for any value that a text can stand for: `2024` may be a string, a number or a whole
    year.
    """
    if field == "lang":
        text = language_code(text) or text
    tests: list[Query] = []
    if Kind.STRING in kinds or not kinds:
        tests.append(Equals(field, text, loose))
    if Kind.NUMBER in kinds and (number := _typed_number(text, kinds)) is not None:
        tests.append(Equals(field, number))
    if Kind.BOOLEAN in kinds and text.lower() in ("true", "false"):
        tests.append(Equals(field, text.lower() == "true"))
    if Kind.DATE in kinds and (period := period_in(text)):
        tests.append(Range(field, *period, includes_high=False))
    if not tests:
        raise _mismatch(field, kinds, text)
    return any_of(tests)


def dict_filter(
    values: Mapping[Any, object],
    field_infos: FieldInfos,
    tolerates_unknown: bool = False,
    depth: int = 0,
) -> Query:
    """The condition of a dict filter: every field has its value, one of its list, none (None), or
    one that passes its tests. "$or" and "$and" each hold a list of such filters.
    """
    if depth > _MAX_DEPTH:
        raise LimitError(f"A filter nests at most {_MAX_DEPTH} deep.")
    conditions = []
    for name, value in values.items():
        if name not in _JOINERS:
            conditions.append(_field_test(name, value, field_infos, tolerates_unknown))
        elif isinstance(value, list | tuple) and value and all(map(_is_filled_dict, value)):
            conditions.append(
                _JOINERS[name](
                    dict_filter(v, field_infos, tolerates_unknown, depth + 1) for v in value
                )
            )
        else:
            raise QueryError(f'"{name}" takes a list of filters, such as [{{"a": 1}}, {{"b": 2}}].')
    return all_of(conditions)


def _field_test(
    name: Any, value: object, field_infos: FieldInfos, tolerates_unknown: bool
) -> Query:
    if tolerates_unknown and isinstance(name, str) and not field_infos.field(name)[1]:
        # Not so a test that every document would pass, since the name may be a typo.
        test = _wanted(name, Kind(0), value)
        if not any(isinstance(node, Not) for node in nodes(test)):
            return NOTHING
    return _wanted(*known_field(field_infos, name, "filter by"), value)


def _is_filled_dict(value: object) -> bool:
    return isinstance(value, Mapping) and bool(value)


def _wanted(field: str, kinds: Kind, value: object) -> Query:
    if isinstance(value, list | tuple | set | frozenset):
        return any_of(_one_value(field, kinds, item) for item in value)
    if not isinstance(value, Mapping):
        return _one_value(field, kinds, value)
    for sign in value or [""]:
        if sign not in _TESTS:
            raise QueryError(
                f'"{sign}" is not a comparison for "{field}". {did_you_mean("", _TESTS)}'
            )
    ends = {sign: _scalar(field, kinds, value[sign]) for sign in _SIGNS if sign in value}
    if {">", ">="} <= ends.keys() or {"<", "<="} <= ends.keys():
        raise QueryError(f'The range for "{field}" has the same end twice.')
    tests = [_between(field, kinds, ends)] if ends else []
    if "!=" in value:
        if isinstance(value["!="], Mapping):
            raise _mismatch(field, kinds, value["!="])
        tests.append(Not(_wanted(field, kinds, value["!="])))
    if "prefix" in value:
        if not isinstance(value["prefix"], str):
            raise QueryError(f'A prefix for "{field}" is a string, not {value["prefix"]!r:.60}.')
        tests.append(starting_with(field, value["prefix"]))
    return all_of(tests)


def starting_with(field: str, prefix: str) -> Range:
    return Range(field, prefix, prefix + "\U0010ffff")


def _one_value(field: str, kinds: Kind, raw: object) -> Query:
    if raw is None:
        return Not(Exists(field))
    value = _scalar(field, kinds, raw)
    if isinstance(value, str) or field == "id":
        return equality(field, kinds, str(value), loose=False)
    if kinds and (Kind.BOOLEAN if isinstance(value, bool) else Kind.NUMBER) not in kinds:
        raise _mismatch(field, kinds, value)
    return Equals(field, value)


def _scalar(field: str, kinds: Kind, value: object) -> str | float:
    with suppress(DocumentError):  # as a document would store it
        value = value if isinstance(value, str | int | float) else plain(value)
    if isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    raise _mismatch(field, kinds, value)


def _between(field: str, kinds: Kind, ends: Mapping[str, str | float]) -> Query:
    if not ends:
        return Exists(field)
    numbers = {sign: _typed_number(end, Kind.NUMBER) for sign, end in ends.items()}
    periods = {sign: period for sign, end in ends.items() if (period := period_in(str(end)))}
    tests: list[Query] = []
    if (Kind.NUMBER in kinds or not kinds) and None not in numbers.values():
        tests.append(_range(field, numbers))
    if (Kind.DATE in kinds or not kinds) and len(periods) == len(ends):
        # "After 2020" begins when 2020 ends, and "up to 2020" ends then too.
        moments = {
            ">=" if ">" in sign else "<": period[sign in (">", "<=")]
            for sign, period in periods.items()
        }
        tests.append(_range(field, moments))
    if tests:
        return any_of(tests)
    is_text = not kinds & (Kind.NUMBER | Kind.DATE) and (Kind.STRING in kinds or not kinds)
    if is_text and all(isinstance(end, str) for end in ends.values()):
        return _range(field, ends)
    raise _mismatch(field, kinds, " to ".join(map(str, ends.values())))


def _range(field: str, ends: Mapping[str, Any]) -> Range:
    low, high = ends.get(">", ends.get(">=")), ends.get("<", ends.get("<="))
    return Range(field, low, high, ">" not in ends, "<" not in ends)


def _typed_number(value: str | float, kinds: Kind) -> float | None:
    """A typed value as a number, or None.

    Among strings "007" is a code, but among numbers it can only be 7.
    """
    if not isinstance(value, str):
        return value
    number = number_in(value)
    if number is None and Kind.STRING not in kinds and value.isascii():
        try:
            number = int(value) if value.isdecimal() else float(value)
        except ValueError:
            return None
    return None if isinstance(number, float) and not math.isfinite(number) else number


def _mismatch(field: str, kinds: Kind, value: object) -> QueryError:
    contents = next((noun for kind, noun in _NOUNS.items() if kind in kinds), "no short values")
    return QueryError(f'Can\'t filter "{field}" by {value!r:.60}: that field holds {contents}.')
