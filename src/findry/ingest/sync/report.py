"""What a sync did."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Problem(NamedTuple):
    file: str
    message: str

    def __str__(self) -> str:
        has_place = self.message.startswith(("line ", "record ", "sheet ", "message "))
        return f"{self.file}{', ' if has_place else ': '}{self.message}"


@dataclass
class SyncReport:
    """`added`, `updated`, `removed` and `unchanged` count files."""

    added: int = 0
    updated: int = 0
    removed: int = 0
    unchanged: int = 0
    documents: int = 0  # that were written
    other_types: dict[str, int] = field(default_factory=dict)  # files not read, by extension
    failed: list[Problem] = field(default_factory=list)  # an earlier version is kept, but hidden
    notes: list[Problem] = field(default_factory=list)  # what was left out, hidden or renamed
