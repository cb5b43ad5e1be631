"""Excel and LibreOffice workbooks, as one page or with a row to a document.

Hidden sheets are left out.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime, time
from functools import partial
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from findry.errors import SourceError
from findry.ingest.extractors.extractor import Entry
from findry.ingest.extractors.office.container import ODS, XLS, XLSX, OfficeFormat, real_type
from findry.ingest.extractors.tables import sheet_notes
from findry.ingest.extractors.tables.rows import Row, table_entries
from findry.ingest.extractors.tables.table import TablePage, wants_rows
from findry.ingest.item import Item
from findry.ingest.problem import CUT_SHORT, ENCRYPTED, Problem

_MAX_MERGED_LENGTH = 100  # of a cell that is repeated in each row that it spans


class Workbook(OfficeFormat):
    name = "xlsx"
    extensions: tuple[str, ...] = ("xlsx", "xlsm", "xltx", "xlsb")
    media_types: tuple[str, ...] = (XLSX,)
    kind = "rows"
    may_restrict = True
    text_type = "text/csv"
    has_merged_cells = True  # that calamine can tell

    def read(self, item: Item) -> Iterator[Entry | Problem]:
        with _opened(item) as workbook:
            yield from _records(workbook, item) if wants_rows(item) else self._page(workbook, item)

    def _notes(self, item: Item) -> dict[str, list[str]]:
        return sheet_notes.of_xlsx(item)

    def _page(self, workbook: CalamineWorkbook, item: Item) -> Iterator[Entry | Problem]:
        page, notes = TablePage(item), self._notes(item)
        for name, has_cells in _visible_sheets(workbook).items():
            page.start_section(name)
            if has_cells:
                sheet = workbook.get_sheet_by_name(name, load_merged_cells=self.has_merged_cells)
                page.add_sheet(_merged_rows(sheet, self.has_merged_cells))
            for note in notes.get(name, ()):
                page.add(note)
        for margin in notes.get("", ()):
            page.add(margin)
        yield Entry(page.document(), is_page=True)
        yield from page.problems()


class OldWorkbook(Workbook):
    name = "xls"
    extensions = ("xls", "xlt")
    media_types = (XLS,)

    def _notes(self, item: Item) -> dict[str, list[str]]:
        return sheet_notes.of_xls(item)


class OpenWorkbook(Workbook):
    name = "ods"
    extensions = ("ods", "ots")
    media_types = (ODS,)
    has_merged_cells = False

    def _notes(self, item: Item) -> dict[str, list[str]]:
        return sheet_notes.of_ods(item)


def first_sheet_rows(item: Item) -> list[Row]:
    real_type(item)
    with _opened(item) as workbook:
        return list(_rows(workbook.get_sheet_by_index(0, load_merged_cells=False)))


@contextmanager
def _opened(item: Item) -> Iterator[CalamineWorkbook]:
    try:
        with item.open() as stream, CalamineWorkbook.from_filelike(stream) as workbook:
            yield workbook
    except CalamineError as error:
        raise SourceError(ENCRYPTED if isinstance(error, PasswordError) else CUT_SHORT) from None


def _visible_sheets(workbook: CalamineWorkbook) -> dict[str, bool]:
    """The sheets by name, each with whether it has cells, which a chart's sheet hasn't."""
    return {
        sheet.name: sheet.typ == SheetTypeEnum.WorkSheet
        for sheet in workbook.sheets_metadata
        if sheet.visible == SheetVisibleEnum.Visible
    }


def _records(workbook: CalamineWorkbook, item: Item) -> Iterator[Entry | Problem]:
    names = [name for name, has_cells in _visible_sheets(workbook).items() if has_cells]
    sheets = [workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    sheets = [sheet for sheet in sheets if sheet.height]
    first_sheets: dict[str, str] = {}  # of each id, since each sheet numbers its own rows
    for sheet in sheets:
        for entry in table_entries(partial(_rows, sheet), item):
            if isinstance(entry, Entry):
                row = entry.document
                if "id" in row and first_sheets.setdefault(row["id"], sheet.name) != sheet.name:
                    row["id"] = f"{sheet.name}#{row['id']}"
                entry = Entry({"sheet": sheet.name} | row, entry.place) if sheets[1:] else entry
            yield entry


def _rows(sheet: CalamineSheet) -> Iterator[Row]:
    for number, cells in enumerate(sheet.iter_rows(), 1):
        yield f'sheet "{sheet.name}", row {number}', [_plain(cell) for cell in cells]


def _merged_rows(sheet: CalamineSheet, has_merged_cells: bool) -> Iterator[list[Any]]:
    """The rows, with a cell that spans several of them in each."""
    spans: dict[int, list[tuple[int, int]]] = {}  # by first row: each one's column and last row
    for (top, left), (bottom, _) in (has_merged_cells and sheet.merged_cell_ranges) or ():
        if bottom > top:
            spans.setdefault(top, []).append((left - (sheet.start or (0, 0))[1], bottom))
    repeated: dict[int, tuple[Any, int]] = {}  # by column: a cell, and its last row
    for number, (_, cells) in enumerate(_rows(sheet) if sheet.height else ()):
        if cells.count("") < len(cells):
            for column, (cell, last) in repeated.items():
                cells[column] = cell if number <= last else cells[column]
        for column, last in spans.get(number, ()):
            if 0 <= column < len(cells) and len(str(cells[column])) <= _MAX_MERGED_LENGTH:
                repeated[column] = cells[column], last
        yield cells


def _plain(cell: Any) -> Any:
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, float):  # Excel keeps 17 as 17.0
        return int(cell) if cell.is_integer() and abs(cell) < 2**63 else cell
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date().isoformat()
    if isinstance(cell, date | time):
        return cell.isoformat()
    return cell if isinstance(cell, int) else str(cell)
