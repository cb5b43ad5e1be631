"""Finds the file, or the item inside one, that a document was read from."""

from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NamedTuple

from findry.backends.writer import Ledgers
from findry.document.origin import origin_parts
from findry.errors import INPUT_ERRORS
from findry.ingest.extraction.pool import ExtractionPool
from findry.ingest.extractors.registry import Registry
from findry.ingest.item import Item
from findry.ingest.problem import printable, reading_errors
from findry.ingest.state import known_source, saved_pages


class Original(NamedTuple):
    """The file that holds a document, and the key of the document's own item in it."""

    file: Item
    key: str
    is_page: bool

    @property
    def name(self) -> str:
        return printable(self.key.rpartition("/")[2])

    @property
    def path(self) -> Path | None:
        """The file, if the document is the whole of it."""
        return Path(self.file.path or "") if self.is_page and self.key == self.file.key else None

    def open(self) -> IO[bytes] | None:
        """Its bytes. An item inside a file is unpacked into a temporary file that has no name."""
        with suppress(*INPUT_ERRORS), reading_errors():
            if self.key == self.file.key:
                return self.file.open()
            registry = Registry()
            pool = ExtractionPool(
                [(registry.required_extractor(self.file), self.file)], registry, Path()
            )
            with ExitStack() as stack:
                if pool.copy_member(self.key, copy := stack.enter_context(TemporaryFile())):
                    copy.seek(0)
                    stack.pop_all()
                    return copy
        return None


def original_of(ledgers: Ledgers, index_folder: Path, origin: str, id: str) -> Original | None:
    """A document's original, if all who may see the document may have it.

    It must still hold what was indexed, since an edit may have given it an `access`.
    """
    source_key, name = origin_parts(origin)
    if not (source := known_source(ledgers, source_key, index_folder)):
        return None
    path = source.path / name
    name = name or path.name
    if not (record := source.files.get(name)) or not path.is_file():
        return None
    key, is_page = name, list(record.pages) == [""] and record.documents == 1
    if record.pages and not is_page:
        pages = saved_pages(ledgers, source_key)
        ids = {pages[name + rest].facts.id: rest for rest in record.pages if name + rest in pages}
        key, is_page = name + ids.get(id, ""), id in ids
    is_checked = not record.is_outdated or (record.documents == 1 and is_page)
    if is_checked and key.removeprefix(name) not in record.undownloadable:
        with suppress(*INPUT_ERRORS):
            file = Item.of_file(path, name, source.options)
            return Original(file, key, is_page) if file.has_digest(record.digest) else None
    return None
