"""A CSV file that people also edit by hand, changed a row at a time."""

import csv
import io
import shutil
from itertools import pairwise
from pathlib import Path

from findry.ingest.item import Item
from findry.support.disk import write_durably
from findry.support.disk.drafts import drafted


class EditableSheet:
    """The rows that aren't blank. One that isn't changed is saved as it was written."""

    def __init__(self, path: Path) -> None:
        self.rows: list[list[str]] = []
        self._path = path.resolve()
        self._texts: list[str] = []  # of each row, with any blank lines after it
        self._preamble, self._delimiter, self._newline, self._encoding = "", ",", "\n", "utf-8"
        if self._path.exists() and self._path.stat().st_size:
            self._read()

    def append(self, cells: list[str]) -> int:
        """Add a row, and return its number."""
        self.rows.append(cells)
        self._texts.append(self._written(cells))
        return len(self.rows) - 1

    def set_cell(self, row: int, column: int, value: str) -> None:
        cells = self.rows[row]
        cells += [""] * (column + 1 - len(cells))
        cells[column] = value
        self._texts[row] = self._written(cells)

    def remove(self, row: int) -> None:
        del self.rows[row], self._texts[row]

    def save(self) -> None:
        text = "".join([self._preamble, *self._texts]).replace("\n", self._newline)
        with drafted(self._path) as draft:
            write_durably(draft, text.encode(self._encoding, "replace"))
            if self._path.exists():
                shutil.copymode(self._path, draft)

    def _read(self) -> None:
        from findry.ingest.extractors.tables.delimited import row_reader

        file = Item.of_file(self._path)
        read_rows, self._delimiter = row_reader(file)
        rows = [(int(place.split()[-1]) - 1, cells) for place, cells in read_rows() if any(cells)]
        with file.open_text() as stream:
            lines = [line.removesuffix("\n") + "\n" for line in stream]
        starts = [0, *(start for start, _ in rows), len(lines)]
        self._preamble, *self._texts = ("".join(lines[a:b]) for a, b in pairwise(starts))
        self.rows = [cells for _, cells in rows]
        data = file.read()
        self._newline = "\r\n" if b"\r" in data else "\n"
        # An older encoding may lack a query's letters, and Excel takes UTF-8 only with a mark.
        if data.split() != "".join(lines).encode().split():
            self._encoding = "utf-8-sig"

    def _written(self, cells: list[str]) -> str:
        line = io.StringIO()
        csv.writer(line, delimiter=self._delimiter, lineterminator="\n").writerow(cells)
        return line.getvalue()
