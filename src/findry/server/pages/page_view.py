"""Lays a PDF or a picture out as its drawn pages, in parts."""

from typing import NamedTuple

from findry.server.pages.marked_text import MarkedText

_PART = 100  # pages


class DrawnPage(NamedTuple):
    number: int
    width: int
    height: int
    matches: range  # their indexes
    tenth: int | None  # of its height, in which the current match is likely to be, if it is here


class PageView:
    """One part of the pages: the one that is asked for, or else that of the `current` match."""

    def __init__(self, whole: MarkedText, part: int | None, current: int) -> None:
        self._whole = whole
        self._position = whole.matches[current - 1][0] if current else -1
        self.part_count = (len(whole.page_sizes) - 1) // _PART + 1
        self.part = min(part or self.part_of(self._position), self.part_count)
        self.current_page = self._page_of(self._position)

    def part_of(self, position: int) -> int:
        return (self._page_of(position) - 1) // _PART + 1

    def anchor_of(self, position: int) -> str:
        return f"p{self._page_of(position)}"

    def pages(self) -> list[DrawnPage]:
        first, pages = (self.part - 1) * _PART, []
        for number, size in enumerate(self._whole.page_sizes[first : first + _PART], first + 1):
            start, end = self._whole.page_spans.get(number, (0, 0))
            is_here = start <= self._position < end
            tenth = 10 * (self._position - start) // (end - start) if is_here else None
            pages.append(DrawnPage(number, *size, self._whole.matches_in(start, end), tenth))
        return pages

    def _page_of(self, position: int) -> int:
        return self._whole.section_at(position).page or 1
