"""What an index remembers about one source. It is committed together with its documents."""

import os
import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from xxhash import xxh3_128

from findry.backends.writer import Ledgers, Writer
from findry.document import origin_parts
from findry.errors import SourceError
from findry.sources.file import SourceFile
from findry.sources.formats import format_of, reading_errors
from findry.sources.options import SourceOptions
from findry.sources.site import PageFacts

_PAGES = "\0pages"
_SETTLED_NS = 2 * 10**9  # the coarsest clock of any file system


class FileRecord(NamedTuple):
    stamp: str  # of its size and times
    digest: str  # of its bytes
    documents: int


class KnownSource(NamedTuple):
    path: Path
    options: SourceOptions
    files: dict[str, FileRecord]


class Ledger:
    """The facts about pages are kept apart, since a run that finds no change never needs them."""

    def __init__(self, writer: Writer, source: Path, index_folder: Path) -> None:
        self._writer = writer
        self._place = {
            "path": str(source),
            "beside_index": os.path.relpath(source, index_folder.parent),
        }
        self.key, saved = _find(writer, self._place)
        self._saved = saved
        self.options: dict[str, Any] = saved.get("options", {})
        self.files = _files_in(saved)
        self.is_new = not saved
        self.site_is_stale: bool = saved.get("site_is_stale", False)
        self._pages: dict[str, tuple[PageFacts, str]] | None = None

    @property
    def pages(self) -> dict[str, tuple[PageFacts, str]]:
        """By name: a page's facts, and a digest of the site fields that its document has."""
        if self._pages is None:
            rows = self._writer.ledger(self.key + _PAGES) or {}
            self._pages = {
                name: (PageFacts(*facts), digest) for name, (facts, digest) in rows.items()
            }
        return self._pages

    def set_options(self, options: SourceOptions) -> None:
        """A change in how files are read makes every file count as changed."""
        chosen = {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in asdict(options).items()
            if value
        }
        if any(
            chosen.get(name) != self.options.get(name)
            for name in {*chosen, *self.options} - {"include", "exclude"}
        ):
            self.files = {
                name: FileRecord("", "", one.documents) for name, one in self.files.items()
            }
        self.options = chosen

    def save(self) -> None:
        files = {name: list(record) for name, record in self.files.items()}
        ledger = {
            **self._place,
            "options": self.options,
            "files": files,
            "site_is_stale": self.site_is_stale,
        }
        if ledger != self._saved:
            self._writer.set_ledger(self.key, ledger)
            self._saved = ledger
        if self._pages is not None:
            self._writer.set_ledger(self.key + _PAGES, self._pages)


def known_sources(ledgers: Ledgers, index_folder: Path, but: str = "") -> list[KnownSource]:
    """Not those that have gone and been dropped. Their options are kept, in case they return."""
    found = []
    for key in ledgers.ledger_names():
        if key != but and not key.endswith(_PAGES):
            path = _present_place(saved := ledgers.ledger(key), index_folder)
            if saved["files"] or path.exists():
                found.append(
                    KnownSource(path, SourceOptions.of(saved["options"]), _files_in(saved))
                )
    return found


def original_file(ledgers: Ledgers, index_folder: Path, origin: str) -> Path | None:
    """The file, if it is one document and still holds what was indexed.

    A table may have rows for other audiences, and an edited page may have got an `access`.
    """
    key, name = origin_parts(origin)
    if not (saved := ledgers.ledger(key)):
        return None
    path = _present_place(saved, index_folder) / name
    file = SourceFile(path, name or path.name, SourceOptions())
    if not (row := saved["files"].get(file.name)) or not path.is_file():
        return None
    record = FileRecord(*row)
    with suppress(SourceError):
        if (format := format_of(file)) and format.is_page and digest_of(path) == record.digest:
            return path
    return None


def _files_in(saved: dict[str, Any]) -> dict[str, FileRecord]:
    return {name: FileRecord(*row) for name, row in saved.get("files", {}).items()}


def _present_place(saved: dict[str, Any], index_folder: Path) -> Path:
    """Where a source was, or else as far from the index as it was."""
    path, beside = Path(saved["path"]), index_folder.parent / str(saved["beside_index"])
    return beside.resolve() if beside.exists() and not path.exists() else path


def stamp_of(status: os.stat_result) -> str:
    """Empty while a file is so new that it could change again within the same tick of its clock."""
    if abs(time.time_ns() - status.st_ctime_ns) < _SETTLED_NS:
        return ""
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def digest_of(path: Path | str) -> str:
    digest = xxh3_128()
    with reading_errors(), open(path, "rb", buffering=0) as file:  # noqa: PTH123
        while block := file.read(2**16):
            digest.update(block)
    return digest.hexdigest()


def _find(writer: Writer, place: dict[str, str]) -> tuple[str, dict[str, Any]]:
    """A source that has moved together with its index is still the same source."""
    saved = {key: writer.ledger(key) for key in writer.ledger_names() if not key.endswith(_PAGES)}
    for key, ledger in saved.items():
        if ledger["path"] == place["path"]:
            return key, ledger
    for key, ledger in saved.items():
        is_inside = not place["beside_index"].startswith("..")
        if ledger["beside_index"] == place["beside_index"] and (
            is_inside or not Path(ledger["path"]).exists()
        ):
            return key, ledger
    key = place["path"]
    while key in saved:
        key += "'"
    return key, {}
