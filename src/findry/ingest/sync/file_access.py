"""Decides who may see each file of a source."""

from collections.abc import Iterator, Mapping
from typing import Any

from findry.document.access import Groups
from findry.ingest.options import SourceOptions
from findry.ingest.sources.globs import literal_glob
from findry.ingest.sources.selection import Selection
from findry.ingest.sources.walk import Listing
from findry.ingest.state import FileRecord, SourceState
from findry.ingest.sync.extraction import printable
from findry.ingest.sync.provenance import Provenance
from findry.ingest.sync.report import Problem


class FileAccess:
    """The source's access, narrowed by a file's permissions and by where its content came from.

    Only a run that names an audience lifts an inherited restriction: from all of a new source, or
    from the files that its `include` spells out.
    """

    def __init__(
        self,
        ledger: SourceState,
        listing: Listing,
        provenance: Provenance,
        options: Mapping[str, Any],
    ) -> None:
        self._ledger = ledger
        self._listing = listing
        self._provenance = provenance
        self._named = Selection(SourceOptions.of(options)) if "access" in options else None

    def groups(self, name: str, record: FileRecord) -> Groups:
        """Who may see a file now, if its content is as the record has it."""
        if name in self._listing.owner_only:
            return []
        is_inheriting = record.inherits and not self._is_released(name)
        return self._provenance.groups_for(record.inherits if is_inheriting else ())

    def settle(self, name: str, record: FileRecord, sketch: str, is_blank: bool) -> FileRecord:
        """The record of a file that was just read, with what it inherits and who may see it."""
        earlier, inode = self._ledger.files.get(name), self._listing.files[name].st_ino
        inherits: set[str] = set()
        if not self._is_released(name):
            inherits.update(earlier.inherits if earlier else ())
            # All blank files are alike, and a file that is only read again has come from nowhere.
            if not is_blank and not (earlier and earlier.digest == record.digest):
                inherits.update(self._provenance.sources_of(name, record.digest, inode, sketch))
        record = record._replace(inherits=sorted(inherits))
        self._provenance.remember(name, record, inode, sketch)
        return record._replace(groups=self.groups(name, record))

    def notes(self) -> Iterator[Problem]:
        """One for each file or folder that fewer may see than its source."""
        owner_only = self._listing.owner_only
        for place in sorted({owner_only[name] for name in owner_only.keys() & self._ledger.files}):
            yield Problem(printable(place), "only its owner may read it, so no view shows it.")
        for name, record in self._ledger.files.items():
            for source in self._provenance.restricting(record.inherits):
                audience = ",".join(self._ledger.options.access)
                message = (
                    f"its content came from {source.path}, so it is still only for "
                    f"{','.join(source.options.access)}. To lift that, give "
                    f"--include '{literal_glob(name)}' --access '{audience}'."
                )
                yield Problem(printable(name), printable(message))

    def _is_released(self, name: str) -> bool:
        if self._named is None:
            return False
        return self._ledger.is_new or self._named.asking_for(name).covers(name)
