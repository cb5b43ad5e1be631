"""What a sync did."""

from dataclasses import dataclass, field

from findry.ingest.problem import Problem


@dataclass
class SyncReport:
    """The outcome of one sync. `added`, `updated`, `removed` and `unchanged` count files."""

    added: int = 0
    updated: int = 0
    removed: int = 0
    unchanged: int = 0
    documents: int = 0  # that were written
    other_types: dict[str, int] = field(default_factory=dict)  # files not read, by extension
    failed: list[Problem] = field(default_factory=list)  # an earlier version is kept, but hidden
    notes: list[Problem] = field(default_factory=list)  # what was left out, hidden or renamed
