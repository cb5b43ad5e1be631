"""Dates as people write them, turned into ISO 8601."""

import re
from datetime import date, datetime

from findry.analysis.scalars import period_in

ORDERS = ("dmy", "mdy")

_TIME = r"(?P<time>(?:T|,? +)\d{1,2}:\d\d.{0,24})?"
_YEAR_FIRST = re.compile(rf"(\d{{4}})[-/.](\d\d?)[-/.](\d\d?){_TIME}")
_YEAR_LAST = re.compile(rf"(\d\d?)([-/]|\. ?)(\d\d?)\2(\d{{4}}|\d\d){_TIME}")
_MONTH = (
    "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_NAMED = re.compile(
    rf"(?:[a-z]{{3,9}},? )?(?:{_DAY}[- /]{_MONTH}\.?|{_MONTH}\.?[- ]{_DAY})"
    rf",?[- /](?:\d{{4}}|\d\d){_TIME}",
    re.IGNORECASE,
)


def readings(text: str) -> dict[str, str]:
    """The date that the text is under each order in which it is one."""
    if len(text) > 60:
        return {}
    if len(text) >= 10 and period_in(text):
        return dict.fromkeys(ORDERS, text.replace(" ", "T"))
    found: dict[str, str | None] = {}
    if parts := _YEAR_FIRST.fullmatch(text):
        found = dict.fromkeys(ORDERS, _iso(*parts.groups()))
    elif parts := _YEAR_LAST.fullmatch(text):
        first, separator, second, year, time = parts.groups()
        found = {"dmy": _iso(year, second, first, time)}
        if "." not in separator:  # nobody who writes dots puts the month first
            found["mdy"] = _iso(year, first, second, time)
        elif len(year) == 2 and min(len(first), len(second)) == 1:  # 1.2.10 is a version
            found = {}
    elif _NAMED.fullmatch(text):
        found = dict.fromkeys(ORDERS, _parsed(text, has_time=":" in text))
    return {order: iso for order, iso in found.items() if iso}


def certain_date(value: object) -> str | None:
    """A date from a file's metadata, if it can be read in only one way."""
    if isinstance(value, date):
        return value.isoformat()
    found = set(readings(str(value).strip()).values())
    return found.pop() if len(found) == 1 else None


def _iso(year: str, month: str, day: str, time: str | None) -> str | None:
    century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900  # as POSIX has it
    try:
        iso = date(century + int(year), int(month), int(day)).isoformat()
    except ValueError:
        return None
    return _parsed(iso + time, has_time=True) if time else iso


def _parsed(text: str, has_time: bool) -> str | None:
    from dateutil.parser import parse

    try:
        moment: datetime = parse(text, tzinfos=lambda name, offset: offset)
    except (ValueError, OverflowError):
        return None
    return (moment if has_time else moment.date()).isoformat()
