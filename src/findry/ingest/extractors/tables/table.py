"""A table as one page, and the choice between that and a record for each row."""

from collections.abc import Iterable, Iterator
from itertools import compress, groupby, zip_longest
from typing import Any

from findry.ingest import credentials
from findry.ingest.extractors.page import Page
from findry.ingest.extractors.tables.header import ROWS_SEEN_FOR_HEADER, header_number, is_words
from findry.ingest.item import MEMBER_SEPARATOR, Item
from findry.ingest.problem import Problem, Remark
from findry.ingest.sources.globs import Globs

MAX_CHARACTERS = 16 * 2**20


def wants_rows(item: Item) -> bool:
    """Whether the caller gave the table itself, matched it with --rows, or named a column."""
    options = item.options
    return (
        item.is_source
        or options.names_a_column
        or Globs.of_option(options.rows).covers(item.key.replace(MEMBER_SEPARATOR, "/"))
    )


class TablePage(Page):
    """The page of a CSV file or a workbook. It holds up to `MAX_CHARACTERS` of cells."""

    def __init__(self, item: Item) -> None:
        super().__init__()
        self._item = item
        self._room = MAX_CHARACTERS
        self._has_access_column = False

    def add_sheet(self, rows: Iterable[list[Any]]) -> None:
        """Add each of a sheet's tables, under the titles and notes that stand above it."""
        table: list[list[Any]] = []
        numbers: list[int] = []
        number = 1
        for is_filled, run in groupby(self._within_room(rows), _is_filled):
            group = list(run)
            if is_filled:
                if table and _starts_table(group, table):
                    self._add_titled_table(table, numbers)
                    table, numbers = [], []
                table += group
                numbers += range(number, number + len(group))
            number += len(group)
        if table:
            self._add_titled_table(table, numbers)

    def problems(self) -> Iterator[Problem]:
        if self._has_access_column:
            cause = "it is one document, so its access column restricts nothing."
            yield Remark(self._item.key, f"{cause} To restrict each row, match it with --rows.")
        if self._room < 0:
            yield Problem(
                self._item.key,
                f"only its first {MAX_CHARACTERS >> 20} million characters were read. "
                "To have every row, match it with --rows.",
            )

    def _within_room(self, rows: Iterable[list[Any]]) -> Iterator[list[Any]]:
        for row in rows:
            self._room -= len(row) + sum(len(cell) if type(cell) is str else 8 for cell in row)
            if self._room < 0:
                return
            yield row

    def _add_titled_table(self, rows: list[list[Any]], numbers: list[int]) -> None:
        is_used = [any(cell != "" for cell in cells) for cells in zip_longest(*rows, fillvalue="")]
        rows = [list(compress(row, is_used)) for row in rows]
        header = header_number(rows[:ROWS_SEEN_FOR_HEADER])
        for row in rows[:header]:
            self.add(" ".join(_written(cell) for cell in row if cell != ""))
        for position, name in enumerate(rows[header]):
            self._has_access_column |= str(name).lower() == "access"
            if credentials.is_secret_name(name):
                cells = [row[position] for row in rows[header + 1 :] if position < len(row)]
                credentials.check_fields(self._item, {name: cells})
        has_header = len(rows) > header + 1 and any(
            type(cell) is str for cell in rows[header] if cell
        )
        written = (list(map(_written, row)) for row in rows[header:])
        self.add_table(written, has_header, numbers[header:])


def _is_filled(row: list[Any]) -> bool:
    return row.count("") < len(row)


def _starts_table(group: list[list[Any]], earlier: list[list[Any]]) -> bool:
    """Whether the rows after an empty one have a header of their own, or go on with the table."""
    number = header_number(group[:ROWS_SEEN_FOR_HEADER])
    names, last = group[number], earlier[-1]
    if number + 1 == len(group) or not is_words(names) or len(names) - names.count("") < 2:
        return False
    has_other_shape = [cell == "" for cell in names] != [cell == "" for cell in last]
    return not is_words(group[number + 1]) or not is_words(last) or has_other_shape


def _written(cell: Any) -> str:
    return f"{cell:.15g}" if type(cell) is float else str(cell)
