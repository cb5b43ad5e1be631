"""Parquet files: a row to a document."""

from collections.abc import Iterator
from typing import Any
from uuid import UUID

from findry.document.codec import plain
from findry.document.tables import arrow_rows
from findry.errors import SourceError
from findry.ingest.extractors.extractor import Entry, Extractor
from findry.ingest.extractors.tables.renaming import renamings, require_chosen
from findry.ingest.item import Item
from findry.support.json_bytes import dump_json, load_json


class Parquet(Extractor):
    name = "parquet"
    extensions = ("parquet",)
    media_types = ("application/vnd.apache.parquet",)
    kind = "records"
    child_process = "always"

    def extract(self, item: Item) -> Iterator[Entry]:
        for number, row in enumerate(_rows(item), 1):
            if number == 1:
                require_chosen(list(row), item.options)
            renamed = renamings(tuple(row), item.options)
            document = {renamed.get(name, name): value for name, value in row.items()}
            yield Entry(load_json(dump_json(document, _plain)), f"row {number}")


def _rows(item: Item) -> Iterator[dict[str, Any]]:
    from arro3.io import read_parquet

    with item.open() as stream:
        try:
            for batch in read_parquet(stream):
                uuids = [name for name in batch.schema.names if _is_uuid(batch.schema.field(name))]
                for row in arrow_rows(batch):
                    yield row | {name: UUID(bytes=row[name]) for name in uuids if row[name]}
        except BaseException as error:
            # arro3 reports a bad footer as a panic, which is no `Exception` and can't be imported.
            if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
                raise
            raise SourceError("it is not a Parquet file, or is cut short or damaged.") from None


def _is_uuid(field: Any) -> bool:
    return bool(field.metadata_str.get("ARROW:extension:name") == "arrow.uuid")


def _plain(value: Any) -> Any:
    """A cell's JSON counterpart. Bytes, such as a picture's, have none."""
    return None if isinstance(value, bytes) else plain(value)
