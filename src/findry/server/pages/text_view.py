"""Lays a document's text out in parts, with its headings, lists, tables, code and slides."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from markupsafe import Markup

from findry.document.text_blocks import TextBlock
from findry.server.pages.marked_text import MarkedText

_PART = 60_000  # characters, so that a book doesn't stall the browser
_MAX_LINE_LENGTH = 5000
_MAX_DEPTH = 4


class Block(NamedTuple):
    kind: str  # a `TextBlock`'s, or "text"
    start: int
    html: Markup
    page: int | None
    level: int = 2  # of a heading


class TextView:
    """One part of a text: the one that is asked for, or else that of the `current` match."""

    def __init__(self, whole: MarkedText, part: int | None, current: int) -> None:
        self._whole, self._current = whole, current
        self._starts = [0, *map(self._cut_near, range(_PART, len(whole.text), _PART))]
        self.part_count = len(self._starts)
        position = whole.matches[current - 1][0] if current else 0
        self.part = min(part or self.part_of(position), self.part_count)
        self.current_page = whole.section_at(position).page or 1
        self._low, self._high = [*self._starts, len(whole.text)][self.part - 1 : self.part + 1]

    def part_of(self, position: int) -> int:
        return bisect_right(self._starts, position)

    def anchor_of(self, position: int) -> str:
        return f"s{position}"

    def pages(self) -> list[tuple[int | None, list[Block]]]:
        """The part's blocks, by the page or slide that they are on."""
        return [(page, list(run)) for page, run in groupby(self._blocks(), lambda b: b.page)]

    def _cut_near(self, position: int) -> int:
        """The start of a line shortly before a position, or else of a word. No match is cut."""
        text, low = self._whole.text, position - _MAX_LINE_LENGTH
        cut = text.rfind("\n", low, position) + 1 or text.rfind(" ", low, position) + 1 or position
        earlier = (self._whole.matches[index] for index in self._whole.matches_in(low, cut))
        return next((start for start, end in earlier if end > cut), cut)

    def _blocks(self) -> Iterator[Block]:
        whole, text, low, high = self._whole, self._whole.text, self._low, self._high
        sections = [section for section in whole.sections if low <= section.start < high]
        shapes = {
            max(b.start, low): b for b in whole.blocks if max(b.start, low) < min(b.end, high)
        }
        for start, heading, *_ in sections:
            if heading and text.startswith(heading, start) and start not in shapes:
                shapes[start] = TextBlock(start, start + len(heading), "heading", level=2)
        edges = {low, high, *(section.start for section in sections), *shapes}
        edges |= {min(shape.end, high) for shape in shapes.values()}
        unwritten = {s.start: s.heading for s in sections if s.heading and not s.page}
        for start, end in pairwise(sorted(edges)):
            page, shape = whole.section_at(start).page, shapes.get(start)
            if (
                (name := unwritten.get(start))
                and not text.startswith(name, start)
                and (not shape or shape.kind == "table")
            ):
                yield Block("heading", start, Markup.escape(name), page)  # a sheet's name
            if shape and shape.kind == "table":
                yield Block("table", start, self._table(shape, start, end), page)
            elif shape and shape.kind == "list":
                yield Block("list", start, self._list(shape, start, end), page)
            elif (stretch := text[start:end]).strip():
                first, last = end - len(stretch.lstrip("\n")), start + len(stretch.rstrip())
                kind, level = (shape.kind, shape.level) if shape else ("text", 0)
                yield Block(kind, start, self._html(first, last), page, min(level, 6))

    def _html(self, start: int, end: int) -> Markup:
        return self._whole.html(start, end, self._current)

    def _table(self, table: TextBlock, start: int, end: int) -> Markup:
        """A table's rows in the part, each after its number. Every part has the header."""
        text = self._whole.text
        first = text.count("\n", table.start, start)
        lines = list(enumerate(str(self._html(start, end)).rstrip("\n").split("\n"), first))
        if table.has_header and first:
            lines.insert(
                0, (0, str(Markup.escape(text[table.start : text.find("\n", table.start)])))
            )
        width = max(line.count("\t") for _, line in lines)
        rows = []
        for number, line in lines:
            tag = "th" if table.has_header and not number else "td"
            cells = (line + "\t" * (width - line.count("\t"))).replace("\t", f"</{tag}><{tag}>")
            rows.append(
                f'<tr><th scope="row">{table.row_of(number)}</th><{tag}>{cells}</{tag}></tr>'
            )
        return Markup(
            "".join([f"<thead>{rows[0]}</thead>", *rows[1:]] if table.has_header else rows)
        )

    def _list(self, block: TextBlock, start: int, end: int) -> Markup:
        items, ends = [], [*(item[0] - 2 for item in block.items[1:]), block.end - block.start]
        for (offset, depth, marker), stop in zip(block.items, ends, strict=False):
            low, high = max(block.start + offset, start), min(block.start + stop, end)
            if low < high:
                names = f"depth{min(depth, _MAX_DEPTH)}{' numbered' * bool(marker)}"
                items.append(f'<li class="{names}" dir="auto">{self._html(low, high)}</li>')
        return Markup("".join(items))
