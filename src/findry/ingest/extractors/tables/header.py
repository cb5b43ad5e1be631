"""Finds a table's header among the titles and notes above it."""

from statistics import median_low
from typing import Any

ROWS_SEEN_FOR_HEADER = 50


def header_number(rows: list[list[Any]]) -> int:
    """The first row that names most of the columns that the rows below it fill."""
    for number, row in enumerate(rows[:-1]):
        following = rows[number + 1]
        width = median_low(map(_extent, rows[number + 1 :]))
        # A lone cell is a title, unless the table is that narrow or its first column has no name.
        is_wide = _filled(row) >= width or (2 * _filled(row) >= width and _extent(row) > 1)
        is_label = str(row[0]).endswith(":") and not str(following[0]).endswith(":")
        is_outdone = is_words(following) and _filled(following) == _extent(following) > _extent(row)
        if is_wide and not is_label and not is_outdone:
            return number
    return len(rows) - 1 if len(rows) > 1 and _filled(rows[-1]) > _filled(rows[0]) else 0


def _filled(row: list[Any]) -> int:
    return len(row) - row.count("")


def _extent(row: list[Any]) -> int:
    return max(column for column, cell in enumerate(row, 1) if cell != "")


def is_words(row: list[Any]) -> bool:
    """Whether a row has no numbers, as a header hasn't."""
    return all(isinstance(cell, str) and not cell[:1].isdigit() for cell in row)
