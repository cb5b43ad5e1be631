"""Tells a table's last row of totals from a row about something that is called Total."""

from collections.abc import Iterable, Mapping
from typing import Any

_LABELS = ("total", "totals", "grand total", "sum")
_ROUNDING = 0.005  # of a cell that is written with two decimals


def has_total_label(cells: Iterable[Any]) -> bool:
    label = next((str(cell) for cell in cells if cell != ""), "")
    return label.lower().rstrip(":") in _LABELS


class ColumnSums:
    """The sums of the numbers in each column, over the rows so far."""

    def __init__(self) -> None:
        self._sums: dict[str, float] = {}
        self._rows = 0

    def add(self, row: Mapping[str, Any]) -> None:
        self._rows += 1
        for column, cell in row.items():
            if type(cell) in (int, float):
                self._sums[column] = self._sums.get(column, 0) + cell

    def are_given_by(self, row: Mapping[str, Any]) -> bool:
        """Whether a row has, after its label, only the sums of its columns."""
        totals = [pair for pair in row.items() if pair[1] not in ("", "-", "100%")][1:]
        return any(cell for _, cell in totals) and all(self._is_sum(*total) for total in totals)

    def _is_sum(self, column: str, cell: Any) -> bool:
        if type(cell) not in (int, float) or (total := self._sums.get(column)) is None:
            return False
        slack = _ROUNDING * self._rows if type(total) is float else 0
        return bool(abs(cell - total) <= slack + (0.5 if type(cell) is int else _ROUNDING))
