"""Excel workbooks: a row to a document, from every sheet that isn't hidden."""

from collections.abc import Iterator
from datetime import date, datetime, time
from functools import partial
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from findry.ingest.extractors.extractor import Entry, Extractor
from findry.ingest.extractors.office import check_container
from findry.ingest.extractors.tables.rows import Row, table_entries
from findry.ingest.item import Item


class Workbook(Extractor):
    name = "xlsx"
    extensions = ("xlsx", "xlsm")
    media_types = ("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",)
    kind = "rows"
    child_process = "always"

    def extract(self, item: Item) -> Iterator[Entry]:
        with _open(item) as workbook:
            names = [
                metadata.name
                for metadata in workbook.sheets_metadata
                if metadata.visible == SheetVisibleEnum.Visible
            ]
            sheets = [
                sheet
                for name in names
                if (sheet := workbook.get_sheet_by_name(name, load_merged_cells=False)).height
            ]
            first_sheets: dict[str, str] = {}  # of each id
            for sheet in sheets:
                for document, place in table_entries(partial(_rows, sheet), item.options):
                    if (
                        "id" in document
                        and first_sheets.setdefault(document["id"], sheet.name) != sheet.name
                    ):
                        document["id"] = (
                            f"{sheet.name}#{document['id']}"  # each numbers its own rows
                        )
                    if len(sheets) > 1:
                        document = {"sheet": sheet.name} | document
                    yield Entry(document, place)


def first_sheet_rows(item: Item) -> list[Row]:
    with _open(item) as workbook:
        return list(_rows(workbook.get_sheet_by_index(0, load_merged_cells=False)))


def _open(item: Item) -> CalamineWorkbook:
    check_container(item)
    return CalamineWorkbook.from_path(item.path or "")


def _rows(sheet: CalamineSheet) -> Iterator[Row]:
    for number, cells in enumerate(sheet.iter_rows(), 1):
        yield f'sheet "{sheet.name}", row {number}', [_plain(cell) for cell in cells]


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
