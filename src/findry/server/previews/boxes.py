"""Finds where on a page the matches in its indexed text are drawn.

Reading has mended that text's hyphens, accents and spaces, so its offsets say nothing about the
glyphs. Both are cut down to their letters, and a match is then the nth occurrence of its own.
"""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import accumulate, pairwise
from typing import NamedTuple

_NOT_LETTERS = re.compile(r"[\W_]+")
_SCANNED_WORD = re.compile(r"^(-?\d{1,6}) (-?\d{1,6}) (-?\d{1,6}) (-?\d{1,6}) (.+)$", re.MULTILINE)


class Box(NamedTuple):
    """A rectangle in `BOX_UNITS`, from a page's top left corner."""

    left: int
    top: int
    right: int
    bottom: int


class Wanted(NamedTuple):
    """A match, as one of the occurrences of its letters on a page."""

    letters: str
    ordinal: int  # from 0
    total: int


def letters_of(text: str) -> str:
    return _NOT_LETTERS.sub("", unicodedata.normalize("NFKD", text).casefold())


def wanted_in(text: str, spans: Sequence[tuple[int, int]]) -> list[Wanted]:
    """Each of some spans of a page's text, which are in order."""
    cuts = [0, *(edge for span in spans for edge in span), len(text)]
    pieces = [letters_of(text[start:end]) for start, end in pairwise(cuts)]
    occurrences = cache(partial(_occurrences, "".join(pieces)))
    starts = list(accumulate(map(len, pieces)))[::2]
    return [
        Wanted(letters, bisect_left(occurrences(letters), start), len(occurrences(letters)))
        for letters, start in zip(pieces[1::2], starts, strict=False)
    ]


def locate(wanted: Sequence[Wanted], pieces: Sequence[str]) -> Iterator[range]:
    """For each match, which of a page's glyphs or words hold it, given the letters of each."""
    occurrences = cache(partial(_occurrences, "".join(pieces)))
    ends = list(accumulate(map(len, pieces)))
    for letters, ordinal, total in wanted:
        # PDFium may give Arabic and Hebrew from the left.
        if found := occurrences(letters) or occurrences(letters[::-1]):
            start = found[ordinal * len(found) // total]
            yield range(bisect_right(ends, start), bisect_left(ends, start + len(letters)) + 1)
        else:
            yield range(0)


def scan_boxes(words: str, wanted: Sequence[Wanted]) -> list[list[Box]]:
    """The boxes of each match, among the `words` of a scan's `TextBlock`."""
    rows = _SCANNED_WORD.findall(words)
    found = locate(wanted, [letters_of(row[4]) for row in rows])
    return [joined(Box(*map(int, rows[word][:4])) for word in places) for places in found]


def joined(boxes: Iterable[Box]) -> list[Box]:
    """One box for each line, around the boxes of its glyphs or words."""
    lines: list[Box] = []
    for box in boxes:
        if lines and max(lines[-1].top, box.top) <= min(lines[-1].bottom, box.bottom):
            left, top, right, bottom = zip(lines.pop(), box, strict=True)
            box = Box(min(left), min(top), max(right), max(bottom))
        lines.append(box)
    return lines


def _occurrences(text: str, letters: str) -> list[int]:
    starts = [-1]
    while letters and (start := text.find(letters, starts[-1] + 1)) >= 0:
        starts.append(start)
    return starts[1:]
