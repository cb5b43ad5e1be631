"""An index in a folder: creating, opening, writing, checking and copying it."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from findry import settings
from findry.analysis.languages import ANALYSER_VERSION
from findry.backends.derived import SavedModel
from findry.backends.local import lock, manifest
from findry.backends.local.commit import Commit, OpenFiles, Superseded
from findry.backends.local.manifest import DATA_FOLDER, Manifest, write_manifest
from findry.backends.local.model_file import write_model
from findry.backends.local.snapshot import LocalSnapshot
from findry.backends.writer import Deriver, Ledgers
from findry.document.access import Audience
from findry.errors import DamagedIndexError, IndexExistsError, IndexNotFoundError
from findry.settings import Schema
from findry.support.disk import storage_errors, sync_folder, write_durably
from findry.support.disk.drafts import drafted
from findry.support.disk.permissions import close_to_others, make_private_folder

if TYPE_CHECKING:
    from findry.backends.local.writer import LocalWriter


class LocalBackend:
    def __init__(self, folder: Path, wait: float) -> None:
        self.folder = folder
        self._wait = wait
        self._files = OpenFiles(folder)
        self._commit = self._load()

    @staticmethod
    def require_unused(folder: Path) -> None:
        with storage_errors(folder):
            _require_unused(folder)

    @staticmethod
    def create(
        folder: Path,
        schema: Schema,
        wait: float,
        models: Mapping[str, SavedModel],
        settings_text: str,
        cluster: dict[str, Any] | None = None,
    ) -> None:
        """Make an index in a folder.

        The manifest comes last, so what an interrupted attempt leaves can be finished.
        """
        with storage_errors(folder):
            _require_unused(folder)
            _make_folders(folder)
            with lock.held(folder, lock.WRITE_LOCK, wait):
                _require_unused(folder)
                if not (file := folder / settings.FILE_NAME).exists():
                    write_durably(draft := folder / _SETTINGS_DRAFT, settings_text.encode())
                    draft.replace(file)
                files = {
                    name: write_model(folder / DATA_FOLDER, model) for name, model in models.items()
                }
                write_manifest(folder, Manifest(schema, models=files, cluster=cluster))
                sync_folder(folder.parent)

    @property
    def schema(self) -> Schema:
        return self._commit.manifest.schema

    def snapshot(self, audience: Audience | None = None) -> LocalSnapshot:
        return self.latest().snapshot(audience)

    def ledgers(self) -> Ledgers:
        return self.latest()

    @contextmanager
    def writer(self, deriver: Deriver) -> Iterator["LocalWriter"]:
        from findry.backends.local.writer import LocalWriter

        with ExitStack() as stack:
            with storage_errors(self.folder):
                close_to_others(self.folder)
                stack.enter_context(lock.held(self.folder, lock.WRITE_LOCK, self._wait))
            writer = LocalWriter(self._files, self.latest, deriver)
            process = os.getpid()
            try:
                yield writer
            finally:
                if os.getpid() == process:  # a forked child would delete its parent's new files
                    writer.roll_back()

    @contextmanager
    def sync_lock(self, waits: bool = True) -> Iterator[None]:
        with ExitStack() as stack:
            with storage_errors(self.folder):
                stack.enter_context(lock.held(self.folder, lock.SYNC_LOCK, self._wait * waits))
            yield

    def is_analysed_under(self, schema: Schema) -> bool:
        current = self.latest().manifest
        return current.schema == schema and current.analyser == ANALYSER_VERSION

    def facts(self) -> dict[str, Any]:
        commit = self.latest()
        return {
            "format": manifest.FORMAT,
            "segments": len(commit.parts),
            "deleted": sum(part.segment.doc_count - part.doc_count for part in commit.parts),
            "bytes": sum(len(file.data) for file in commit.files.values()),
            "sources": sorted(name for name in commit.manifest.ledgers if "\0" not in name),
        }

    def check(self) -> None:
        commit = LocalBackend(self.folder, self._wait)._commit  # with nothing taken as verified
        for file in commit.files.values():
            file.verify()
        for part, columns in zip(commit.parts, commit.columns, strict=True):
            part.segment.check()
            for column in columns.values():
                column.check()

    @contextmanager
    def backup(self, target: Path, own_files: list[str], deriver: Deriver) -> Iterator[Path]:
        """Back the index up from the mapped files of one commit, which no writer can change or take
        away.
        """
        commit = self.latest()
        with storage_errors(target):
            if target.exists() and (not target.is_dir() or any(target.iterdir())):
                raise IndexExistsError(f"{target} already exists. Choose a new folder.")
        with storage_errors(target), drafted(target) as draft:
            _make_folders(draft)
            for name, file in commit.files.items():
                file.verify()
                write_durably(draft / DATA_FOLDER / name, file.data)
            for name in own_files:
                with suppress(FileNotFoundError):
                    write_durably(draft / name, (self.folder / name).read_bytes())
            write_manifest(draft, replace(commit.manifest, cluster=None))
            yield draft
            sync_folder(draft)

    def latest(self) -> Commit:
        commit = self._commit
        try:
            if commit.is_current():
                return commit
        except OSError:
            pass  # loading says what is wrong
        commit = self._commit = self._load()
        return commit

    def _load(self) -> Commit:
        with storage_errors(self.folder):
            while True:
                try:
                    return Commit(self._files)
                except Superseded:
                    continue
                except (FileNotFoundError, NotADirectoryError):
                    raise _not_found(self.folder) from None


_SETTINGS_DRAFT = f"{settings.FILE_NAME}.new"
_LEFTOVERS = {
    DATA_FOLDER,
    lock.WRITE_LOCK,
    settings.FILE_NAME,
    _SETTINGS_DRAFT,
    manifest.DRAFT_NAME,
}


def _make_folders(folder: Path) -> None:
    make_private_folder(folder)
    make_private_folder(folder / DATA_FOLDER)


def _require_unused(folder: Path) -> None:
    if (folder / manifest.FILE_NAME).exists():
        raise IndexExistsError(
            f"There is already an index at {folder}. Open it, or choose a new path."
        )
    if folder.exists() and not (
        folder.is_dir()
        and {path.name for path in folder.iterdir()} <= _LEFTOVERS
        and all(path.suffix == ".model" for path in (folder / DATA_FOLDER).glob("*"))
    ):
        raise IndexExistsError(
            f"{folder} already holds other things. Choose a new or empty folder."
        )


def _not_found(folder: Path) -> Exception:
    if any((folder / DATA_FOLDER).glob("*.segment")):
        return DamagedIndexError(folder / manifest.FILE_NAME, "it is missing")
    return IndexNotFoundError(
        f"There is no index at {folder}. Make one with `findry index` or findry.create()."
    )
