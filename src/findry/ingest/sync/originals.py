"""Finds the file, or the item inside one, that a document was read from."""

from contextlib import ExitStack, suppress
from functools import cache, partial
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
from findry.ingest.sources.folder import stamp_of
from findry.ingest.state import known_source, saved_pages


class Original(NamedTuple):
    """The file that holds a document, and the key of the document's own item in it."""

    file: Item
    key: str
    is_page: bool
    digest: str  # of the file

    @property
    def name(self) -> str:
        return printable(self.key.rpartition("/")[2])

    @property
    def path(self) -> Path | None:
        """The file, if the document is the whole of it."""
        return Path(self.file.path or "") if self.is_page and self.key == self.file.key else None

    @property
    def unpacked_path(self) -> str | None:
        """The file, if the document is the whole of it and it isn't compressed."""
        return Registry().unwrapped(self.file).path if self.path else None

    def unpacked(self) -> bytes:
        """Its bytes without any wrapper such as gzip, or none if they can't be had."""
        with suppress(*INPUT_ERRORS), reading_errors(), ExitStack() as stack:
            if stream := self.open():
                stack.enter_context(stream)
                item = self.file.unwrapped(self.name, lambda: stream)
                return Registry().unwrapped(item).read()
        return b""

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


class Originals:
    """Finds originals by the sources' ledgers, each of which it reads once."""

    def __init__(self, ledgers: Ledgers, index_folder: Path) -> None:
        self.ledgers = ledgers
        self._source = cache(partial(known_source, ledgers, index_folder=index_folder))
        self._pages = cache(partial(_page_ids, ledgers))

    def find(self, origin: str, id: str) -> Original | None:
        """A document's original, if all who may see the document may have it.

        It must still hold what was indexed, since an edit may have given it an `access`.
        """
        source_key, name = origin_parts(origin)
        if not (source := self._source(source_key)):
            return None
        path = source.path / name
        name = name or path.name
        if not (record := source.files.get(name)) or not path.is_file():
            return None
        key, is_page = name, list(record.pages) == [""] and record.documents == 1
        if record.pages and not is_page:
            ids = self._pages(source_key)
            keys = [name + rest for rest in record.pages if ids.get(name + rest) == id]
            key, is_page = next(reversed(keys), name), bool(keys)
        is_checked = not record.is_outdated or (record.documents == 1 and is_page)
        if is_checked and key.removeprefix(name) not in record.undownloadable:
            with suppress(OSError, *INPUT_ERRORS):
                file = Item.of_file(path, name, source.options, status=(status := path.stat()))
                if stamp_of(status) == record.stamp or file.has_digest(record.digest):
                    return Original(file, key, is_page, record.digest)
        return None


def _page_ids(ledgers: Ledgers, source_key: str) -> dict[str, str]:
    return {key: page.facts.id for key, page in saved_pages(ledgers, source_key).items()}
