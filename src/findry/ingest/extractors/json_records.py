"""JSON Lines, JSON arrays and BEIR corpora: an object to a document. Other JSON is a page."""

import json
import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import chain
from typing import IO, Any

from findry.analysis.dates import readings
from findry.analysis.scalars import period_in
from findry.document.codec import MAX_BYTES
from findry.document.field_roles import bare, usual_roles
from findry.document.model import Document
from findry.errors import LimitError, SourceError
from findry.ingest import credentials
from findry.ingest.extractors.extractor import Entry, Extractor
from findry.ingest.extractors.page import Page
from findry.ingest.extractors.tables.columns import Column, converters
from findry.ingest.extractors.tables.renaming import renamings, require_chosen
from findry.ingest.extractors.tables.table import wants_rows
from findry.ingest.item import Item

# Python's own parser, because the faster ones turn integers past 64 bits into floats. NaN, which
# pandas writes for an empty cell, becomes null.
_DECODER = json.JSONDecoder(parse_constant=lambda name: None)
_MAX_ARRAY_BYTES = 2 * MAX_BYTES
_MAX_WRAPPING_LENGTH = 200  # characters of JSON around the records, such as their count
_MAX_INDENT = 8
_STRING = re.compile(r'"(?:[^"\\\n]|\\.)*+"?')
_LAX_JSON = re.compile(r"/[/*]|,\s*+[}\]]")


class Json(Extractor):
    name = "json"
    extensions: tuple[str, ...] = ("json",)
    media_types: tuple[str, ...] = ("application/json",)
    kind = "records"
    child_process = "optional"

    def extract(self, item: Item) -> Iterator[Entry]:
        """Each record as it is, except that its file settles a date such as 03/04/2024."""
        if (text := _commented_settings(item)) is not None:
            credentials.check_settings(item, text)
            yield Entry(_as_code(text), is_page=True)
            return
        date_reader = cache(partial(_date_reader, item))
        for entry in _named_entries(item):
            if entry.is_page:
                yield entry
                return
            name, written = _date_in(entry.document)
            is_doubtful = (
                written and not period_in(written) and len(set(readings(written).values())) > 1
            )
            if is_doubtful and (convert := date_reader()):
                entry.document[name] = convert(written)
            yield entry


class JsonLines(Json):
    name = "jsonl"
    extensions = ("jsonl", "ndjson")
    media_types = ("application/jsonl", "application/x-ndjson")


def _date_in(document: Document) -> tuple[str, str]:
    """The name of the field with the date, and its text if it has any."""
    roles = usual_roles(tuple(document))
    name = next((name for name in roles if roles[name] == "date"), "date") if roles else "date"
    written = document.get(name)
    return name, written.strip() if isinstance(written, str) else ""


def _date_reader(item: Item) -> Callable[[str], Any] | None:
    column = Column("date", may_be_numbers=False)
    for document, place, _ in _named_entries(item):
        if written := _date_in(document)[1]:
            column.see(place, written)
    return converters([column], item.options)[0]


def _named_entries(item: Item) -> Iterator[Entry]:
    names: dict[str, None] = {}
    for place, value in _values(item):
        if not place:
            yield Entry(_page(value, item), is_page=True)
            return
        if not isinstance(value, dict):
            raise SourceError(
                f'{place}: a record is an object like {{"id": …}}, not {json.dumps(value):.40}.'
            )
        if len(names) < 1000:
            names.update(dict.fromkeys(value))
        if renamed := renamings(tuple(value), item.options):
            value = {str(renamed.get(name, name)): content for name, content in value.items()}
        yield Entry(value, place)
    if names:
        require_chosen(list(names), item.options)


def _page(value: object, item: Item) -> Document:
    """JSON that isn't records, as a `name: value` line for each of its values."""
    lines, pending = [], [("", value, 0)]
    while pending:
        name, value, depth = pending.pop()
        label = f"{'  ' * min(depth - 1, _MAX_INDENT)}{name}:" if name else ""
        if isinstance(value, dict):
            pending += ((key, inner, depth + 1) for key, inner in reversed(value.items()))
        elif isinstance(value, list):
            pending += (("", inner, depth + 1) for inner in reversed(value))
        elif value is not None:
            credentials.check_setting(item, name, text := str(value))
            label = f"{label} {text}" if label else f"{'  ' * min(depth - 1, _MAX_INDENT)}{text}"
        lines.append(label)
    return _as_code("\n".join(filter(None, lines)))


def _as_code(text: str) -> Document:
    page = Page()
    page.add_code(text)
    return page.document()


def _commented_settings(item: Item) -> str | None:
    """The text of settings that have comments or trailing commas, as many a .json file does."""
    if item.extension != "json" or wants_rows(item) or not 0 < (item.size or 0) < 2**20:
        return None
    text = item.read_text()
    is_lax = _LAX_JSON.search(_STRING.sub('""', text)) and text.rstrip().endswith("}")
    is_lax = is_lax and not re.search(r"}\s*\n{", text)  # which is JSON Lines with a fault
    return text if is_lax and '"access"' not in text.lower() else None


def _values(item: Item) -> Iterator[tuple[str, object]]:
    """Each record with its place, or else the whole of the JSON, with none."""
    with item.open_text() as stream:
        lines = _lines(stream, _MAX_ARRAY_BYTES)
        number, first = next(lines, (0, ""))
        if first.lstrip().startswith("[") or (
            first and item.extension == "json" and not _has_more_records(first, item)
        ):
            text = "\n" * (number - 1) + first + stream.read(_MAX_ARRAY_BYTES)
            if len(text) > _MAX_ARRAY_BYTES:
                raise LimitError(
                    f"it is over {_MAX_ARRAY_BYTES >> 20} MiB. "
                    "Save it as JSON Lines, which streams."
                )
            if (records := _records(whole := _parsed(text, 1), item)) is None:
                yield "", whole
            for position, record in enumerate(records or (), 1):
                yield f"record {position}", record
        elif first:
            for number, line in chain([(number, first)], lines):  # noqa: B020
                yield f"line {number}", _parsed(line.rstrip(), number)


def _has_more_records(first: str, item: Item) -> bool:
    """Whether a file that is named .json is really JSON Lines."""
    with item.open_text() as stream:
        lines = _lines(stream, _MAX_ARRAY_BYTES)
        next(lines)
        return first.rstrip().endswith("}") and next(lines, (0, ""))[1].lstrip().startswith("{")


def _lines(stream: IO[str], longest: int) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(iter(partial(stream.readline, longest + 1), ""), 1):
        if len(line) > longest:
            raise LimitError(
                f"line {number}: it is over {longest >> 20} MiB. Split the record into parts."
            )
        if not line.isspace():
            yield number, line


def _records(value: object, item: Item) -> list[Any] | None:
    """An array, the one array of objects that an export is wrapped around, or a lone record.

    In a folder, an object without a record's fields is no record, and gives None.
    """
    if isinstance(value, list):
        has_objects = not value or any(isinstance(element, dict) for element in value)
        return value if has_objects else None
    if not isinstance(value, dict):
        return None
    if not value.keys().isdisjoint(("id", "_id", "title", "text")):
        return [value]
    arrays = [name for name, inner in value.items() if _is_array_of_objects(inner)]
    if len(arrays) == 1:
        records, wrapping = value[arrays[0]], json.dumps(value | {arrays[0]: None})
        is_wrapper = len(wrapping) <= max(_MAX_WRAPPING_LENGTH, len(str(records[:100])) / 10)
        if is_wrapper or wants_rows(item) or any(map(_has_access, records)):
            return list(records)
    return [value] if wants_rows(item) or _has_access(value) else None


def _is_array_of_objects(value: object) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _has_access(record: object) -> bool:
    return isinstance(record, dict) and "access" in map(bare, record)


def _parsed(text: str, first_line: int) -> object:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise SourceError(
            f"line {line}: it is not valid JSON ({error.msg}, column {error.colno})."
        ) from None
    except (RecursionError, ValueError):
        raise LimitError(
            f"line {first_line}: it is nested too deep, or has too long a number."
        ) from None
