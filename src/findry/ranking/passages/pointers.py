"""Recognises tables of contents and back-of-book indexes, which only point to a subject."""

import re
from itertools import accumulate, compress, groupby, pairwise

_MIN_LINES = 4
_MAX_LINE_LENGTH = 200
_MAX_GAP = 250  # characters between two entries, for a letter's heading or a wrapped line
_ENTRY = re.compile(
    r"""
    (?:[^\W\d]|[)?”’"])                                      # the end of a heading or a term
    (?: (?P<leaders> [ \t]*(?:[.·…_][ ]?){3,}[ \t]*\d+ )
      | (?P<pages> (?:,[ ]+(?!(?:19|20)\d\d)\d{1,4}(?:[-–]\d{1,4})?)+ )
      | [ \t]+ (?P<page> (?!(?:19|20)\d\d)\d{1,4} )
    ) \s*$
    """,
    re.VERBOSE,
)


def pointer_stretches(text: str, low: int, high: int) -> list[tuple[int, int]]:
    """The runs of lines between two characters that each end with the numbers of pages."""
    if len(lines := text[low:high].split("\n")) < _MIN_LINES:
        return []
    is_numbered = [line.rstrip(" \t\r")[-1:].isdecimal() for line in lines]
    if sum(is_numbered) < _MIN_LINES:
        return []
    ends = (min(low + end, high) for end in accumulate(len(line) + 1 for line in lines))
    entries = []
    for end in compress(ends, is_numbered):
        earliest = max(end - _MAX_LINE_LENGTH, low)
        start = text.rfind("\n", earliest, end - 1) + 1 or earliest
        if entry := _ENTRY.search(text, start, end):
            entries.append((start, end, int(entry["page"]) if entry["page"] else None))
    stretches = []
    for is_run, pairs in groupby(pairwise(entries), lambda pair: _follows(*pair)):
        if is_run and len(run := list(pairs)) + 1 >= _MIN_LINES:
            stretches.append((run[0][0][0], run[-1][1][1]))
    return stretches


def _follows(first: tuple[int, int, int | None], second: tuple[int, int, int | None]) -> bool:
    """Whether two lines are entries of one list. Bare numbers must rise, or they are a table's."""
    is_rising = first[2] is None or second[2] is None or first[2] <= second[2]
    return is_rising and second[0] - first[1] <= _MAX_GAP
