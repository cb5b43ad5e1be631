"""Lists a source's files, and tells a file that has gone from one that is out of reach."""

from collections.abc import Sequence
from pathlib import Path

from findry.document.access import PUBLIC
from findry.errors import SourceError
from findry.ingest.sources import folder_identity
from findry.ingest.sources.globs import literal_glob
from findry.ingest.sources.selection import Selection
from findry.ingest.sources.walk import Listing, list_folder
from findry.ingest.state import KnownSource, SourceState
from findry.ingest.sync.extraction import printable
from findry.ingest.sync.report import Problem, SyncReport

NOTHING_DROPPED = (
    "Nothing was dropped. To drop its documents, give --allow-empty (allow_empty in Python)."
)


class Scan:
    """The files that a source has now. It records the source's folders in the ledger."""

    def __init__(
        self,
        source: Path,
        ledger: SourceState,
        sources: Sequence[KnownSource],
        report: SyncReport,
        allow_empty: bool,
    ) -> None:
        self._source = source
        self._ledger = ledger
        self._report = report
        self.listing = Listing()
        self.unmounted: list[str] = []  # folders within the source
        self.is_same_root = False  # whether the source is the very folder that it was last time
        if source.is_dir():
            self._list(sources)
            self._check_mounts(allow_empty)
            self._record_guarded_folders()
            self._report_left_out()
        elif source.is_file():
            self.listing.files[source.name] = source.stat()
        elif not ledger.files:
            raise SourceError(f"There is no file or folder at {source}.")
        elif not allow_empty:
            raise SourceError(f"{source} is missing. Is its drive mounted? {NOTHING_DROPPED}")

    @property
    def selection(self) -> Selection:
        return Selection(self._ledger.options, self._ledger.brought_back)

    def unreadable(self) -> list[str]:
        """The known files that the walk was refused."""
        places = self.listing.unreadable
        folders = tuple(place for place in places if place.endswith("/"))
        return [name for name in self._ledger.files if name in places or name.startswith(folders)]

    def gone(self) -> list[str]:
        """The known files that were deleted, or that the options now leave out."""
        kept = self.listing.files.keys() | self.unreadable()
        unmounted = tuple(self.unmounted)
        return [
            name
            for name in self._ledger.files
            if name not in kept and not name.startswith(unmounted)
        ]

    def _list(self, sources: Sequence[KnownSource]) -> None:
        """A folder that was excluded, or was a restricted source, stays out under a new name."""
        self.listing = list_folder(self._source, self.selection)
        if "" in self.listing.unreadable:
            raise SourceError(f"{self._source}: {self.listing.unreadable['']}")
        known = {
            source.path / name: identity
            for source in sources
            for name, identity in source.guarded_folders.items()
            if self._is_still_guarded(source, name)
        }
        renamed = folder_identity.renamed_folders(self._source, self.listing, known)
        for name, earlier in renamed.items():
            glob = literal_glob(name)
            self._ledger.set_options(self._ledger.options.updated({"exclude": glob}))
            message = (
                f"it is now excluded, as it was under the name {earlier}. Index it as a source "
                f"of its own, or give --exclude '!{glob}'."
            )
            self._report.notes.append(Problem(printable(name), printable(message)))
        if renamed:
            self.listing = list_folder(self._source, self.selection)
        self._report.failed += [
            Problem(printable(name), cause) for name, cause in self.listing.unreadable.items()
        ]

    def _is_still_guarded(self, source: KnownSource, name: str) -> bool:
        options = self._ledger.options if source.key == self._ledger.key else source.options
        if name:
            return Selection(options).excludes(name)
        return options.groups not in (None, [PUBLIC], self._ledger.options.groups)

    def _check_mounts(self, allow_empty: bool) -> None:
        ledger, root = self._ledger, folder_identity.root_identity(self.listing)
        self.is_same_root, ledger.root = ledger.root == root, root
        if not allow_empty:
            self.unmounted = folder_identity.unmounted(self.listing, ledger.mount_points)
        ledger.mount_points = sorted(folder_identity.mount_points(self.listing) + self.unmounted)
        self._report.failed += [
            Problem(printable(name), f"its drive is not mounted. {NOTHING_DROPPED}")
            for name in self.unmounted
        ]

    def _record_guarded_folders(self) -> None:
        """One that has gone is remembered, since it may turn up in another source."""
        is_restricted = self._ledger.options.groups not in (None, [PUBLIC])
        found = {
            name: folder_identity.identity(self._source / name)
            for name in [*self.listing.excluded_folders, *[""] * is_restricted]
        }
        inodes = {identity[0] for identity in found.values() if identity}
        self._ledger.guarded_folders = found | {
            name: identity
            for name, identity in self._ledger.guarded_folders.items()
            if name not in found and identity and identity[0] not in inodes
        }

    def _report_left_out(self) -> None:
        self._ledger.dependency_folders = sorted(self.listing.dependency_folders)
        self._report.notes += [
            left_out(name, "it holds other people's packages")
            for name in self._ledger.dependency_folders
        ]


def left_out(name: str, cause: str) -> Problem:
    remedy = f"To index it, give --include '{literal_glob(name)}'."
    return Problem(printable(name), printable(f"left out, since {cause}. {remedy}"))
