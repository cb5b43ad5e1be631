"""Turns rows of cells, from a CSV file or a worksheet, into documents."""

import re
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from itertools import islice
from typing import Any, TypeAlias

from xxhash import xxh3_64_intdigest

from findry.document.field_roles import usual_roles
from findry.ingest._seen import Seen
from findry.ingest.extractors.extractor import Entry
from findry.ingest.extractors.page import tidy
from findry.ingest.extractors.tables.columns import Column, converters
from findry.ingest.extractors.tables.header import ROWS_SEEN_FOR_HEADER, header_number
from findry.ingest.extractors.tables.renaming import renamings, require_chosen
from findry.ingest.extractors.tables.totals import ColumnSums, has_total_label
from findry.ingest.item import Item
from findry.ingest.options import SourceOptions
from findry.ingest.problem import Problem

Row: TypeAlias = tuple[str, list[Any]]  # its place, and its cells with "" for the empty ones

_TEXT_ROLES = frozenset({"id", "_id", "title", "text", "url", "lang", "access"})
_CODE_NAMES = re.compile(r"(.*[ _-])?(version|phone|mobile|fax|isbn|iban|sku)")
_UNIT = re.compile(
    r"(?i)(?!n/?a$|tb[cd]$|none$|unknown$)[(\[]?(?:[^\W\d_]|[%°$€£]).{0,15}|'?000'?s?"
)
_NO_UNIT = re.compile(r"(?i)units?|-+|[(\[].*[)\]]|[ymd./-]{6,10}")
_FIGURE = re.compile(r"[-−(]?[$€£]?\d[\d\s.,:/eE+-]*[%)]?")
_MAX_NOTES = 20
_EXCEL_EPOCH = date(1899, 12, 30)


def table_entries(
    read_rows: Callable[[], Iterator[Row]], item: Item, has_semicolons: bool = False
) -> Iterator[Entry | Problem]:
    """A table's rows as documents, and a note on each of its first few odd rows.

    The rows are read twice: to learn what each column holds, and to convert it.
    """

    def filled_rows() -> Iterator[Row]:
        return (row for row in read_rows() if row[1].count("") < len(row[1]))

    first_rows = [cells for _, cells in islice(filled_rows(), ROWS_SEEN_FOR_HEADER)]
    if not first_rows:
        return
    header = header_number(first_rows)
    names, notes = _names(first_rows[header], item.options), _Notes(item.key)
    if _are_units(first_rows[header + 1 :]):
        header += 1
        place = next(islice(filled_rows(), header, None))[0]
        yield from notes.on(place, "it holds units, so it is no record.")
    aliases = usual_roles(tuple(names))
    roles = [aliases.get(name, name) for name in names]
    columns = {
        position: Column(name)
        for position, name in enumerate(names)
        if roles[position] not in _TEXT_ROLES and not _CODE_NAMES.fullmatch(name)
    }
    last: Row = "", []
    for last in islice(filled_rows(), header + 1, None):
        if not _is_wide(last[1], names):
            _observe(last, columns)

    readers = dict(
        zip(columns, converters(list(columns.values()), item.options, has_semicolons), strict=True)
    )
    for column in columns.values():
        for place, cell in column.odd_dates():
            cause = f'"{cell}" has its day and month the other way round, so it stays text.'
            yield from notes.on(place, cause)
    # A blank access hides its row, as any value does that isn't understood.
    blanks = {name: "" for name, role in zip(names, roles, strict=True) if role == "access"}
    id_name = next(
        (name for name, role in zip(names, roles, strict=True) if role in ("id", "_id")), ""
    )
    ids = Seen()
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
        if _is_wide(cells, names):
            extra = enumerate(cells[len(names) :], len(names) + 1)
            document |= {f"column {number}": cell for number, cell in extra if cell != ""}
            document |= blanks  # its access may have slipped into another column
            cause = f"it has {len(cells)} cells, but the header has {len(names)}."
            yield from notes.on(
                place, f"{cause} Put quotes around a cell that holds the separator."
            )
        if id_name in document and (copy := _count(ids, id := document[id_name])) > 1:
            document[id_name] = f"{id} ({copy})"
            yield from notes.on(place, f'the id "{id:.60}" is taken, so it has ({copy}) added.')
        if may_have_totals:
            if place == last[0] and sums.are_given_by(document):
                return
            sums.add(document)
        yield Entry(document, place)


class _Notes:
    """The notes on one table's rows, which stop after the first few."""

    def __init__(self, key: str) -> None:
        self._key = key
        self._count = 0

    def on(self, place: str, cause: str) -> Iterator[Problem]:
        self._count += 1
        if self._count <= _MAX_NOTES:
            rest = " Any odd rows after it get no note." * (self._count == _MAX_NOTES)
            yield Problem(self._key, f"{place}: {cause}{rest}")


def _is_wide(cells: list[Any], names: list[str]) -> bool:
    return len(cells) > len(names) and any(cell != "" for cell in cells[len(names) :])


def _are_units(rows: list[list[Any]]) -> bool:
    """Whether the first row has only short labels, such as kg or m2, above columns of figures."""
    labels = {position: cell for position, cell in enumerate(rows[0]) if cell != ""} if rows else {}
    below = {
        position: [row[position] for row in rows[1:] if position < len(row) and row[position] != ""]
        for position in labels
    }
    over_figures = [
        position
        for position, label in labels.items()
        if _UNIT.fullmatch(str(label))
        and below[position]
        and all(_FIGURE.fullmatch(str(cell)) for cell in below[position])
    ]
    others = (str(label) for position, label in labels.items() if position not in over_figures)
    return bool(over_figures) and all(_NO_UNIT.fullmatch(label) for label in others)


def _count(seen: Seen, text: str) -> int:
    key = xxh3_64_intdigest(text.encode(errors="surrogatepass"))
    seen.set(key, count := seen.get(key) + 1)
    return count


def _observe(row: Row, columns: dict[int, Column]) -> None:
    place, cells = row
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
