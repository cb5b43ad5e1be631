"""Finds the file that a document was read from."""

from contextlib import suppress
from pathlib import Path

from findry.backends.writer import Ledgers
from findry.document.origin import origin_parts
from findry.errors import SourceError
from findry.ingest.item import Item
from findry.ingest.state import known_source


def original_file(ledgers: Ledgers, index_folder: Path, origin: str) -> Path | None:
    """The file, if it is one page and still holds what was indexed.

    A table may have rows for other audiences, and an edited page may have got an `access`.
    """
    key, name = origin_parts(origin)
    if not (source := known_source(ledgers, key, index_folder)):
        return None
    path = source.path / name
    record = source.files.get(name or path.name)
    if record and record.documents == 1 and list(record.pages) == [""] and path.is_file():
        with suppress(SourceError):
            return path if Item.of_file(path).digest() == record.digest else None
    return None
