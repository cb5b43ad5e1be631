"""Numbers and dates that are written as text."""

import re
from datetime import UTC, datetime, timedelta

_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,99})(\.[0-9]{1,99})?")
_DATE = re.compile(r"([0-9]{4})(?:-([0-9]{2})(?:-([0-9]{2})([T ][0-9]{2}:[0-9:.Z+-]+)?)?)?")


def number_in(text: str) -> int | float | None:
    """The number that the text is. "007" is a code, not a number."""
    found = _NUMBER.fullmatch(text)
    if not found:
        return None
    return float(text) if found[2] else int(text)


def period_in(text: str) -> tuple[datetime, datetime] | None:
    """The start and end of an ISO 8601 year, month, day or time. With no zone, it is in UTC."""
    found = _DATE.fullmatch(text)
    if not found:
        return None
    year, month, day, time = found.groups()
    try:
        if time:
            moment = datetime.fromisoformat(text)
            start = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
            return start, start + timedelta(microseconds=1)
        start = datetime(int(year), int(month or 1), int(day or 1), tzinfo=UTC)
    except (ValueError, OverflowError):
        return None
    try:
        if day:
            return start, start + timedelta(days=1)
        return start, (start + timedelta(days=31 if month else 366)).replace(day=1)
    except OverflowError:  # 9999-12-31 is a common way to say "never"
        return start, datetime.max.replace(tzinfo=UTC)
