"""Turns rows of cells, from a CSV file or a worksheet, into documents."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, TypeAlias

from findry.errors import SourceError
from findry.sources.columns import Column, converters
from findry.sources.file import Entry
from findry.sources.options import SourceOptions
from findry.sources.page import tidy
from findry.sources.roles import renamings, require_chosen

Row: TypeAlias = tuple[str, list[Any]]  # its place, and its cells with "" for the empty ones

_ROWS_SEEN_FOR_HEADER = 50
_ALWAYS_TEXT = frozenset({"id", "_id", "title", "text", "url", "lang", "access"})


def table_entries(
    read_rows: Callable[[], Iterator[Row]], options: SourceOptions, has_semicolons: bool = False
) -> Iterator[Entry]:
    """The rows are read twice: to learn what each column holds, and to convert it."""

    def filled_rows() -> Iterator[Row]:
        return (row for row in read_rows() if row[1].count("") < len(row[1]))

    first_rows = list(islice(filled_rows(), _ROWS_SEEN_FOR_HEADER))
    if not first_rows:
        return
    header = _header_number([cells for _, cells in first_rows])
    names = _names(first_rows[header][1], options)
    columns = [Column(name) for name in names]
    open_columns = [(at, one) for at, one in enumerate(columns) if one.name not in _ALWAYS_TEXT]
    for place, cells in islice(filled_rows(), header + 1, None):
        if any(cell != "" for cell in cells[len(names) :]):
            raise SourceError(
                f"{place}: it has {len(cells)} cells, but the header has {len(names)}. "
                "Put quotes around any cell that holds the separator."
            )
        for at, column in open_columns:
            if at < len(cells) and type(cell := cells[at]) is str and cell and not column.is_text:
                column.see(place, cell)

    convert = dict(
        zip(
            (at for at, _ in open_columns),
            converters([one for _, one in open_columns], options, has_semicolons),
            strict=True,
        )
    )
    for place, cells in islice(filled_rows(), header + 1, None):
        document = {}
        for at, (name, cell) in enumerate(zip(names, cells, strict=False)):
            if cell == "":
                continue
            if at not in convert:
                document[name] = str(cell)
            else:
                document[name] = (
                    reader(cell) if (reader := convert[at]) and type(cell) is str else cell
                )
        yield Entry(place, document)


def _header_number(rows: list[list[Any]]) -> int:
    """The first row that is about as full as the table. Those above it are titles and notes."""
    filled = [len(cells) - cells.count("") for cells in rows]
    usual = max(Counter(filled).items(), key=lambda pair: (pair[0] > 1, pair[1], pair[0]))[0]
    for number, count in enumerate(filled):
        is_words = all(isinstance(cell, str) for cell in rows[number])
        if count >= usual or (count > 2 and count >= 0.7 * usual and is_words):
            return number
    return 0


def _names(header: list[Any], options: SourceOptions) -> list[str]:
    """In lower case, so that the way a header was typed makes no difference."""
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = tidy(str(cell)).lower() or f"column {number}"
        names[f"{name} ({number})" if name in names else name] = None
    require_chosen(list(names), options)
    renamed = renamings(tuple(names), options)
    return [renamed.get(name, name) for name in names]
