"""The snippet of a table: the row that matches best, with its columns' names."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, zip_longest

from findry.backends.snapshot import Highlight
from findry.document._records import Contents
from findry.document.model import BLOCKS_FIELD, Document
from findry.document.text_blocks import text_blocks
from findry.results._spans import merged_spans
from findry.results.snippets import Snippet

_BETWEEN_CELLS = " · "
_MAX_ROW_LENGTH = 400  # characters, beyond which a cell without a match is left out
_MAX_CELL_LENGTH, _MAX_NAME_LENGTH = 200, 60


def as_row(
    snippet: Snippet, document: Document, contents: Contents, marks: list[Highlight]
) -> Snippet:
    """The snippet's row, if its matches are in a table's rows, or else the snippet as it is."""
    if snippet.field != "text" or not snippet.highlights or BLOCKS_FIELD not in document:
        return snippet
    first, last = (snippet.start + snippet.highlights[side][0] for side in (0, -1))
    tables = (block for block in text_blocks(document) if block.has_header)
    if not (table := next((b for b in tables if b.start <= first and last < b.end), None)):
        return snippet
    number = next(n for n, (field, _) in enumerate(contents.texts) if field == "text")
    text = contents.texts[number][1]
    body = text.find("\n", table.start, table.end) + 1
    inside = [mark for mark in marks if mark.text == number and body <= mark.start < table.end]
    if not body or not inside:
        return snippet
    by_row = groupby(inside, lambda mark: text.rfind("\n", 0, mark.start) + 1)
    start, row_marks = max(((start, list(run)) for start, run in by_row), key=_row_score)
    end = text.find("\n", start, table.end)
    row = text[start : table.end if end < 0 else end]
    cells = list(_cells(text[table.start : body - 1], row, start, row_marks))
    number = table.row_of(text.count("\n", table.start, start))
    return _joined(cells, replace(snippet, start=start, is_cut_short=False, row=number))


def _row_score(row: tuple[int, list[Highlight]]) -> float:
    return sum({mark.word: mark.weight for mark in row[1]}.values())


def _cells(header: str, row: str, start: int, marks: list[Highlight]) -> Iterator[Snippet]:
    """Each cell that isn't empty, after its column's name. A long one is cut around its match."""
    for name, cell in zip_longest(header.split("\t"), row.split("\t"), fillvalue=""):
        spans = [
            (m.start - start, m.end - start) for m in marks if 0 <= m.start - start < len(cell)
        ]
        start += len(cell) + 1
        low = 0
        if spans and spans[0][1] > _MAX_CELL_LENGTH:
            low = cell.rfind(" ", 0, max(spans[0][0] - _MAX_CELL_LENGTH // 4, 0)) + 1
        high = low + _MAX_CELL_LENGTH
        label = (f"{name[:_MAX_NAME_LENGTH]}: " if name else "") + "… " * (low > 0)
        shift = len(label) - low
        if cell:
            shown = [(begin + shift, end + shift) for begin, end in spans if end <= high]
            yield Snippet(label + cell[low:high] + " …" * (high < len(cell)), shown)


def _joined(cells: list[Snippet], snippet: Snippet) -> Snippet:
    room = _MAX_ROW_LENGTH - sum(len(cell.text) for cell in cells if cell.highlights)
    text, highlights = "", []
    for cell in cells:
        room -= 0 if cell.highlights else len(cell.text)
        if (room < 0 and not cell.highlights) or len(text) > 2 * _MAX_ROW_LENGTH:
            snippet = replace(snippet, is_cut_short=True)
            continue
        text += _BETWEEN_CELLS * bool(text)
        highlights += [(len(text) + begin, len(text) + end) for begin, end in cell.highlights]
        text += cell.text
    return replace(snippet, text=text, highlights=merged_spans(highlights))
