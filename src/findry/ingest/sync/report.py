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
    other_types: dict[str, int] = field(default_factory=dict)  # found by name alone, by extension
    failed: list[Problem] = field(default_factory=list)  # all that still can't be read
    notes: list[Problem] = field(default_factory=list)  # what was left out, hidden or renamed
    repeated: set[Problem] = field(default_factory=set)  # those of both that the last run gave too
    read_by_ocr: int = 0
    awaiting_ocr: int = 0  # files that Tesseract would read, given more time
    awaiting_embeddings: int = 0  # documents of the whole index, that are found by words alone
