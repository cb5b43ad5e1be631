"""Tells which of several versions of a document is the latest."""

import re
from collections.abc import Iterable
from functools import cmp_to_key
from typing import NamedTuple

from findry.ingest.duplicates import is_other_format

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_YEAR, _MONTH, _DAY = r"(?P<year>(?:19|20)\d\d)", r"0[1-9]|1[0-2]", r"0[1-9]|[12]\d|3[01]"
_MONTH_NAME = rf"(?<![a-z])(?P<month>{'|'.join(_MONTHS)})[a-z]{{0,6}}"
_DATE_PATTERNS = [
    re.compile(rf"(?<!\d){pattern}(?!\d)")
    for pattern in (
        rf"{_YEAR}[-_. /]?(?P<month>{_MONTH})(?:[-_. /]?(?P<day>{_DAY}))?",
        rf"(?P<day>{_DAY})\.(?P<month>{_MONTH})\.{_YEAR}",
        rf"(?:(?P<day>\d\d?)[-_. ]?)?{_MONTH_NAME}[-_. ]?{_YEAR}",
        rf"{_YEAR}[-_. ]?{_MONTH_NAME}",
        _YEAR,
    )
]
_VERSION = re.compile(
    r"(?<![a-z])(?:v|ver|version|rev|revision)[-_. ]?(\d{1,3}(?:[-_.]\d{1,3})*)\b"
)


class Version(NamedTuple):
    """The evidence for when one of several near-duplicate files was written."""

    name: str  # its path within the source
    date: str  # its own, in ISO 8601, or empty
    modified: int  # the file's time, in nanoseconds
    digest: str


def latest(versions: Iterable[Version]) -> Version:
    """The latest version. Of those that the evidence can't tell apart, the first."""
    return max(versions, key=cmp_to_key(_compare))


def _compare(first: Version, second: Version) -> int:
    """The first kind of evidence that both have, and that differs, decides."""
    own_dates = [
        tuple(map(int, re.findall(r"\d+", version.date)[:3])) for version in (first, second)
    ]
    named = [_date_in(version.name) for version in (first, second)]
    either = [own_date or named_date for own_date, named_date in zip(own_dates, named, strict=True)]
    numbers = [_number_in(version.name) for version in (first, second)]
    if order := (
        _compare_dates(*own_dates)
        or _compare_dates(*named)
        or _compare_dates(*either)
        or (numbers[0] > numbers[1]) - (numbers[0] < numbers[1])
    ):
        return order
    # Copying a file, or building a page from its source, makes no new version.
    if first.digest == second.digest or is_other_format(first.name, second.name):
        return 0
    return first.modified - second.modified


def _compare_dates(first: tuple[int, ...], second: tuple[int, ...]) -> int:
    """Compare two dates as far as both go, so that 2026 is neither before nor after March 2026."""
    return next(
        (left - right for left, right in zip(first, second, strict=False) if left != right), 0
    )


def _date_in(name: str) -> tuple[int, ...]:
    """The year, and any month and day, in a file's name, or else in its folders' names."""
    for text in (name.lower().rpartition("/")[2], name.lower()):
        for pattern in _DATE_PATTERNS:
            if found := pattern.search(text):
                year, month, day = map(found.groupdict().get, ("year", "month", "day"))
                month = str(_MONTHS.index(month) + 1) if month in _MONTHS else month
                return tuple(int(part) for part in (year, month, day) if part)
    return ()


def _number_in(name: str) -> tuple[int, ...]:
    """The last version number in a path, such as (3, 1) for V3-1. With none, it is version 1."""
    words = re.sub(r"(?<=[a-z])(?=V\d)|(?<=\d)_(?!\d{1,3}(?!\d))", " ", name).lower()
    found = _VERSION.findall(words)
    numbers = [int(part) for part in re.findall(r"\d+", found[-1])] if found else [1]
    return (*numbers, 0, 0, 0)[:4]
