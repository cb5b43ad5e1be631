"""What an index remembers about one source. It is committed together with its documents."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from xxhash import xxh3_128

from findry.backends.writer import Ledgers, Writer
from findry.document.access import Groups
from findry.document.origin import origin_of, origin_parts
from findry.errors import SourceError
from findry.ingest.extractors.registry import format_of, reading_errors
from findry.ingest.item import SourceFile
from findry.ingest.options import SourceOptions
from findry.ingest.sync.link_graph import PageFacts

_PAGES = "\0pages"
_SETTLED_NS = 2 * 10**9  # the coarsest clock of any file system


class FileRecord(NamedTuple):
    """The version of a file that the index holds."""

    stamp: str  # of its size and times
    digest: str  # of its bytes
    documents: int
    # The defaults are for a record of format 1, which has only the three fields above.
    is_outdated: bool = True  # read under other options, so it is to be read again
    groups: Groups = None  # what its documents' `access` was narrowed to
    inherits: Sequence[str] = ()  # the keys of the restricted sources that its content came from
    credentials: str = ""  # why it is left out, if it is
    is_brought_back: bool = False  # it was asked for by name, and so not checked for credentials


class KnownSource(NamedTuple):
    """A source as its last run left it."""

    key: str
    path: Path
    options: SourceOptions
    files: dict[str, FileRecord]
    guarded_folders: dict[str, list[str]]


class SourceState:
    """One source's state, to change and save.

    The facts about pages are kept apart, since a run that finds no change never needs them.
    """

    def __init__(self, writer: Writer, key: str, place: dict[str, str] | None = None) -> None:
        self._writer = writer
        self.key = key
        saved = self._saved = writer.ledger(key) or {}
        self._place = place or {}
        self.is_new = not saved
        path = Path((place or saved)["path"])
        self.is_folder = saved.get("is_folder", saved.get("files", {}).keys() != {path.name})
        if place and path.exists():
            self.is_folder = path.is_dir()
        self.options = SourceOptions.of(saved.get("options", {}))
        self.files = _files_in(saved)
        self.site_is_stale: bool = saved.get("site_is_stale", False)
        self.dependency_folders: list[str] = saved.get("dependency_folders", [])
        self.brought_back: list[str] = saved.get("brought_back", [])  # as in `Selection`
        # See folder_identity.py for these three.
        self.root: list[int] | None = saved.get("root")
        self.mount_points: list[str] = saved.get("mount_points", [])
        self.guarded_folders: dict[str, list[str]] = dict(saved.get("guarded_folders", {}))
        self._pages: dict[str, tuple[PageFacts, str]] | None = None

    @staticmethod
    def of_source(writer: Writer, source: Path, index_folder: Path) -> "SourceState":
        place = {"path": str(source), "beside_index": os.path.relpath(source, index_folder.parent)}
        return SourceState(writer, _key_of(writer, place), place)

    @property
    def pages(self) -> dict[str, tuple[PageFacts, str]]:
        """By name: a page's facts, and a digest of the site fields that its document has."""
        if self._pages is None:
            self._pages = saved_pages(self._writer, self.key)
        return self._pages

    def origin(self, name: str) -> str:
        """What the documents of one of its files have as their origin."""
        return origin_of(self.key, name if self.is_folder else "")

    def set_options(self, options: SourceOptions) -> None:
        """A change in how files are read makes every file outdated."""
        before, after = asdict(self.options), asdict(options)
        if any(before[name] != after[name] for name in after.keys() - {"include", "exclude"}):
            self.files = {
                name: record._replace(is_outdated=True) for name, record in self.files.items()
            }
        self.options = options

    def forget_page(self, name: str) -> None:
        if self.pages.pop(name, None):
            self.site_is_stale = True

    def save(self) -> None:
        ledger = {
            **self._saved,
            **self._place,
            "options": {
                name: _json(value) for name, value in asdict(self.options).items() if value
            },
            "files": {name: list(map(_json, record)) for name, record in self.files.items()},
            "is_folder": self.is_folder,
            "site_is_stale": self.site_is_stale,
            "dependency_folders": self.dependency_folders,
            "brought_back": self.brought_back,
            "root": self.root,
            "mount_points": self.mount_points,
            "guarded_folders": dict(self.guarded_folders),
        }
        if ledger != self._saved:
            self._writer.set_ledger(self.key, ledger)
            self._saved = ledger
        if self._pages is not None:
            self._writer.set_ledger(self.key + _PAGES, self._pages)


def source_keys(ledgers: Ledgers) -> list[str]:
    return [key for key in ledgers.ledger_names() if "\0" not in key]


def known_sources(ledgers: Ledgers, index_folder: Path) -> list[KnownSource]:
    """Every source, even one that has gone and been dropped: its access holds if it returns."""
    return [
        KnownSource(
            key,
            _present_place(saved := ledgers.ledger(key), index_folder),
            SourceOptions.of(saved["options"]),
            _files_in(saved),
            saved.get("guarded_folders", {}),
        )
        for key in source_keys(ledgers)
    ]


def source_paths(ledgers: Ledgers, index_folder: Path) -> list[Path]:
    """The sources to keep in step, which are all but those that have gone and been dropped."""
    sources = known_sources(ledgers, index_folder)
    return [source.path for source in sources if source.files or source.path.exists()]


def saved_pages(ledgers: Ledgers, key: str) -> dict[str, tuple[PageFacts, str]]:
    rows = ledgers.ledger(key + _PAGES) or {}
    return {name: (PageFacts(*facts), digest) for name, (facts, digest) in rows.items()}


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


def _json(value: Any) -> Any:
    """A tuple as the list that it is read back as, so that an unchanged ledger compares equal."""
    return list(value) if isinstance(value, tuple) else value


def _files_in(saved: dict[str, Any]) -> dict[str, FileRecord]:
    groups = SourceOptions.of(saved.get("options", {})).groups
    return {
        name: FileRecord(*row) if len(row) > 3 else FileRecord(*row)._replace(groups=groups)
        for name, row in saved.get("files", {}).items()
    }


def _present_place(saved: dict[str, Any], index_folder: Path) -> Path:
    """Where a source was, or else as far from the index as it was."""
    path, beside = Path(saved["path"]), index_folder.parent / str(saved["beside_index"])
    return beside.resolve() if beside.exists() and not path.exists() else path


def _key_of(ledgers: Ledgers, place: dict[str, str]) -> str:
    """A source that has moved together with its index is still the same source."""
    saved = {key: ledgers.ledger(key) for key in source_keys(ledgers)}
    for key, ledger in saved.items():
        if ledger["path"] == place["path"]:
            return key
    for key, ledger in saved.items():
        is_inside = not place["beside_index"].startswith("..")
        if ledger["beside_index"] == place["beside_index"] and (
            is_inside or not Path(ledger["path"]).exists()
        ):
            return key
    key = place["path"]
    while key in saved:
        key += "'"
    return key
