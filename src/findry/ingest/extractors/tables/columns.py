"""Works out what a column holds from all of its cells, since one cell alone is often ambiguous."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

from findry.analysis import dates
from findry.errors import SourceError
from findry.ingest.options import SourceOptions

_DIGIT = re.compile(r"\d")
_BOOLEANS = {"true": True, "false": False}
_MAX_COUNTED = 40
_GROUPERS = " \u00a0\u202f'’"


def _number_pattern(decimal: str, grouper: str) -> re.Pattern[str]:
    whole = rf"0|[1-9]\d{{0,29}}|[1-9]\d{{0,2}}(?:[{grouper}{_GROUPERS}]\d{{3}}){{1,9}}"
    fraction = rf"(?:[{decimal}]\d{{1,30}}(?:[eE][-+]?\d\d?)?)?"
    return re.compile(
        rf"(?P<sign>[-−]|(\())?[$€£]? ?(?P<digits>(?:{whole}){fraction})(?:\s?[$€£])?"
        r"(?(2)\)|(?P<late_sign>-)?)",
        re.ASCII,
    )


_NUMBERS = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}


class Column:
    """Keeps the ways of reading a column that every cell so far allows."""

    def __init__(self, name: str, may_be_numbers: bool = True) -> None:
        self.name = name
        self.decimals = set(_NUMBERS) if may_be_numbers else set()
        self.orders = set(dates.ORDERS)
        self._is_boolean = may_be_numbers
        self._doubt: tuple[str, str] | None = None  # the first cell that reads in two ways
        self._conflict: tuple[str, str] | None = None
        # For each order of day and month, the first few cells that read in no other.
        self._only: dict[str, list[tuple[str, str]]] = {order: [] for order in dates.ORDERS}

    @property
    def is_text(self) -> bool:
        return not (self.decimals or self.orders or self._is_boolean or self._conflict)

    def see(self, place: str, cell: str) -> None:
        if cell.isdecimal() and cell[0] != "0" and cell.isascii() and len(cell) <= 30:
            self.orders, self._is_boolean, self._conflict = set(), False, None
            return
        self._is_boolean = self._is_boolean and cell.lower() in _BOOLEANS
        if cell[0] == "#" or not _DIGIT.search(cell):  # such as "n/a" or "#DIV/0!", which stay text
            return
        cell = _plain(cell)
        self.decimals = {mark for mark in self.decimals if _NUMBERS[mark].fullmatch(cell)}
        if len(self.decimals) == 2 and ("," in cell or "." in cell):
            self._doubt = self._doubt or (place, cell)
        if self.orders or self._conflict:
            found = dates.readings(cell)
            self.orders &= found.keys()
            if len(found) == 1 and len(cells := self._only[min(found)]) < _MAX_COUNTED:
                cells.append((place, cell))
            self._conflict = (
                (self._conflict or (place, cell)) if found and not self.orders else None
            )
            if len(set(found.values())) > 1:
                self._doubt = self._doubt or (place, cell)

    def odd_dates(self) -> list[tuple[str, str]]:
        """The place and text of each of a few dates that are the other way round from the rest."""
        fewer, more = sorted(self._only.values(), key=len)
        return fewer if self._conflict and 2 * len(fewer) <= len(more) else []

    def converter(self, decimal: str | None, order: str | None) -> Callable[[str], Any] | None:
        """How to read its cells, given what the caller or the other columns say. None for text."""
        if self.odd_dates():
            usual = max(self._only, key=lambda order: len(self._only[order]))
            return lambda cell: dates.readings(_plain(cell)).get(usual, cell)
        if self._conflict:
            raise SourceError(
                f'{self._conflict[0]}: "{self._conflict[1]}" in column "{self.name}" has its day '
                "and month the other way round from the dates above it. Write them all one way."
            )
        if self._is_boolean:
            return lambda cell: _BOOLEANS.get(cell.lower(), cell)
        if self.decimals and not self.orders:
            mark = self._choose(
                self.decimals, decimal, "be a decimal or thousands", "decimal . or ,"
            )
            return lambda cell: _number(cell, mark)
        if self.orders and not self.decimals:
            chosen = self._choose(
                self.orders, order, "be day-first or month-first", "date-order dmy or mdy"
            )
            return lambda cell: dates.readings(_plain(cell)).get(chosen, cell)
        return None

    def _choose(self, possible: set[str], chosen: str | None, doubt: str, option: str) -> str:
        if chosen in possible:
            return str(chosen)
        if len(possible) > 1 and self._doubt:
            name, choices = option.split(" ", 1)
            raise SourceError(
                f'{self._doubt[0]}: "{self._doubt[1]}" in column "{self.name}" could {doubt}, and '
                f"no other cell settles it. Give --{name} "
                f"({name.replace('-', '_')} in Python): {choices}"
            )
        return min(possible)

    def usual_decimal(self) -> str | None:
        """The mark in the cell that is in doubt."""
        return self._doubt and ("," if "," in self._doubt[1] else ".")


def converters(
    columns: Sequence[Column], options: SourceOptions, has_semicolons: bool = False
) -> list[Callable[[str], Any] | None]:
    """For each column, a function that converts its cells, or None if they stay text.

    A file has one convention, so a column that is clear settles those that aren't.
    """
    decimal = options.decimal or _agreed([column.decimals for column in columns])
    order = options.date_order or _agreed([column.orders for column in columns])
    # 1.250 is plainly a decimal, except where semicolons show that a comma might have been one.
    plain = None if has_semicolons else "."
    return [
        column.converter(decimal or (plain if column.usual_decimal() == plain else None), order)
        for column in columns
    ]


def _agreed(possibilities: list[set[str]]) -> str | None:
    settled = {next(iter(ways)) for ways in possibilities if len(ways) == 1}
    return settled.pop() if len(settled) == 1 else None


def _plain(cell: str) -> str:
    return cell if cell.isascii() else unicodedata.normalize("NFKC", cell)


def _number(cell: str, decimal: str) -> int | float | str:
    if cell.isdecimal():
        return int(cell)
    if not (found := _NUMBERS[decimal].fullmatch(_plain(cell))):
        return cell
    digits = re.sub(rf"[^\d{decimal}eE+-]", "", found["digits"]).replace(",", ".")
    number = float(digits) if "." in digits else int(digits)
    return -number if found["sign"] or found["late_sign"] else number
