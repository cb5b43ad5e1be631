"""Turns rows of cells, from a CSV file or a worksheet, into documents."""

import re
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from itertools import islice
from typing import Any, TypeAlias

from findry.document.field_roles import usual_roles
from findry.errors import SourceError
from findry.ingest.extractors.extractor import Entry
from findry.ingest.extractors.page import tidy
from findry.ingest.extractors.tables.columns import Column, converters
from findry.ingest.extractors.tables.header import header_number
from findry.ingest.extractors.tables.renaming import renamings, require_chosen
from findry.ingest.extractors.tables.totals import ColumnSums, has_total_label
from findry.ingest.options import SourceOptions

Row: TypeAlias = tuple[str, list[Any]]  # its place, and its cells with "" for the empty ones

_ROWS_SEEN_FOR_HEADER = 50
_TEXT_ROLES = frozenset({"id", "_id", "title", "text", "url", "lang", "access"})
_CODE_NAMES = re.compile(r"(.*[ _-])?(version|phone|mobile|fax|isbn|iban|sku)")
_EXCEL_EPOCH = date(1899, 12, 30)


def table_entries(
    read_rows: Callable[[], Iterator[Row]], options: SourceOptions, has_semicolons: bool = False
) -> Iterator[Entry]:
    """A table's rows as documents.

    The rows are read twice: to learn what each column holds, and to convert it.
    """

    def filled_rows() -> Iterator[Row]:
        return (row for row in read_rows() if row[1].count("") < len(row[1]))

    first_rows = [cells for _, cells in islice(filled_rows(), _ROWS_SEEN_FOR_HEADER)]
    if not first_rows:
        return
    header = header_number(first_rows)
    names = _names(first_rows[header], options)
    aliases = usual_roles(tuple(names))
    roles = [aliases.get(name, name) for name in names]
    columns = {
        position: Column(name)
        for position, name in enumerate(names)
        if roles[position] not in _TEXT_ROLES and not _CODE_NAMES.fullmatch(name)
    }
    last: Row = "", []
    for last in islice(filled_rows(), header + 1, None):
        _observe(last, columns, len(names))

    readers = dict(
        zip(columns, converters(list(columns.values()), options, has_semicolons), strict=True)
    )
    # A blank access hides its row, as any value does that isn't understood.
    blanks = {name: "" for name, role in zip(names, roles, strict=True) if role == "access"}
    sums, may_have_totals = ColumnSums(), has_total_label(last[1])
    for place, cells in islice(filled_rows(), header + 1, None):
        document = dict(blanks)
        for position, (name, role, cell) in enumerate(zip(names, roles, cells, strict=False)):
            if cell == "":
                continue
            if position not in readers:
                cell = str(cell)
            elif type(cell) is str and (reader := readers[position]):
                cell = reader(cell)
            document[name] = _for_role(role, cell)
        if may_have_totals:
            if place == last[0] and sums.are_given_by(document):
                return
            sums.add(document)
        yield Entry(document, place)


def _observe(row: Row, columns: dict[int, Column], width: int) -> None:
    place, cells = row
    if any(cell != "" for cell in cells[width:]):
        raise SourceError(
            f"{place}: it has {len(cells)} cells, but the header has {width}. "
            "Put quotes around any cell that holds the separator."
        )
    for position, column in columns.items():
        if (
            position < len(cells)
            and type(cell := cells[position]) is str
            and cell
            and not column.is_text
        ):
            column.see(place, cell)


def _for_role(role: str, value: Any) -> Any:
    """Undo what a spreadsheet does to an id of 17, or to a date that has lost its format."""
    if role == "id":
        return value.removesuffix(".0") if value[:-2].isdecimal() else value
    if role == "date" and type(value) in (int, float) and 10_000 < value < 80_000:
        return (_EXCEL_EPOCH + timedelta(days=int(value))).isoformat()
    return value


def _names(header: list[Any], options: SourceOptions) -> list[str]:
    """The field name of each column.

    Names are lower-cased, so that the way a header was typed makes no difference.
    """
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = tidy(str(cell)).lower() or f"column {number}"
        names[f"{name} ({number})" if name in names else name] = None
    require_chosen(list(names), options)
    renamed = renamings(tuple(names), options)
    return [renamed.get(name, name) for name in names]
