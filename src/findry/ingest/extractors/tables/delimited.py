"""CSV and TSV, as one page or with a row to a document."""

import csv
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import IO, Literal

from findry.document.codec import MAX_BYTES
from findry.errors import LimitError, SourceError
from findry.ingest.extractors.extractor import Entry, Extractor
from findry.ingest.extractors.tables.rows import Row, table_entries
from findry.ingest.extractors.tables.table import TablePage, wants_rows
from findry.ingest.item import Item
from findry.ingest.problem import Problem

_DECLARED = re.compile(r'"?sep=(.)"?\s')  # Excel's first line
_LONG_WORD = re.compile(r"""[^\s,;|"']{100,}""")
_SAMPLE_LINES = 100


class Csv(Extractor):
    name = "csv"
    extensions = ("csv",)
    media_types = ("text/csv",)
    kind = "rows"
    child_process = "optional"

    def extract(self, item: Item) -> Iterator[Entry | Problem]:
        as_records = wants_rows(item)
        rows, delimiter = row_reader(item, is_strict=as_records)
        if as_records:
            yield from table_entries(rows, item, has_semicolons=delimiter == ";")
            return
        page = TablePage(item)
        page.add_sheet(cells for _, cells in rows())
        yield Entry(page.document(), is_page=True)
        yield from page.problems()


class Tsv(Csv):
    name = "tsv"
    extensions = ("tsv",)
    media_types = ("text/tab-separated-values",)


def row_reader(item: Item, is_strict: bool = True) -> tuple[Callable[[], Iterator[Row]], str]:
    """A function that reads the rows, and the separator that it uses.

    Unless it `is_strict`, quotes that don't pair up are read as text.
    """
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    with item.open_text() as stream:
        sample = "".join(
            islice(stream.read(2**16).replace("\0", "").splitlines(keepends=True), _SAMPLE_LINES)
        )
    declared = _DECLARED.match(sample)
    delimiter = (
        declared[1]
        if declared
        else "\t"
        if item.extension == "tsv" and "\t" in sample
        else _delimiter(sample)
    )
    # Many programs write tab-separated files in which a quote is only a quote.
    is_quoted = (is_strict and delimiter != "\t") or _is_valid(item, delimiter)

    def rows() -> Iterator[Row]:
        return islice(_rows(item, delimiter, is_quoted), bool(declared), None)

    return rows, delimiter


def _delimiter(sample: str) -> str:
    import clevercsv

    sample = _LONG_WORD.sub("x", sample)  # CleverCSV's time grows with the square of a word
    dialect = sample and clevercsv.Detector().detect(
        sample, delimiters=[",", ";", "\t", "|"], method="consistency"
    )
    return (dialect and dialect.delimiter) or ","


def _is_valid(item: Item, delimiter: str) -> bool:
    try:
        return all(True for _ in _rows(item, delimiter, is_quoted=True))
    except SourceError:
        return False


def _rows(item: Item, delimiter: str, is_quoted: bool) -> Iterator[Row]:
    quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE
    with item.open_text() as stream:
        lines = _lines(stream, delimiter)
        reader = csv.reader(
            lines, delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=True
        )
        line = 1
        try:
            for cells in reader:
                yield f"line {line}", [cell.strip() for cell in cells]
                line = reader.line_num + 1
        except csv.Error as error:
            if "field limit" in str(error):
                raise _too_large(line) from None
            raise SourceError(
                f"line {line}: a quote is never closed, or text follows it ({error}). "
                'Inside a quoted cell, write " as "".'
            ) from None


def _lines(stream: IO[str], delimiter: str) -> Iterator[str]:
    """The lines, less any spaces after a closing quote."""
    padding = re.compile(rf'(?<=") +(?={re.escape(delimiter)}|$)')
    for number, line in enumerate(iter(partial(stream.readline, MAX_BYTES + 1), ""), 1):
        if len(line) > MAX_BYTES:
            raise _too_large(number)
        yield padding.sub("", line) if '" ' in line else line


def _too_large(line: int) -> LimitError:
    return LimitError(f"line {line}: the row is over {MAX_BYTES >> 20} MiB. Split it into parts.")
