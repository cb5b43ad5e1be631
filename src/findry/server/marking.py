"""The file into which the operator marks results, for `findry eval` and `findry tune`."""

import threading
from pathlib import Path

from findry.disk import storage_errors
from findry.evaluation.judgments import read_sheet, write_sheet
from findry.sources.page import tidy


class JudgmentsFile:
    """By default it is outside the index, which holds no queries, and hidden from a sync."""

    def __init__(self, path: Path | None, index_folder: Path) -> None:
        self.path = path or index_folder.with_name(
            f".{index_folder.name.lstrip('.')}-judgments.csv"
        )
        self._lock = threading.Lock()

    def grades(self) -> dict[str, dict[str, int]]:
        """By query, then id."""
        queries, judgments = read_sheet(self.path) if self.path.exists() else ({}, {})
        return {queries[number]: grades for number, grades in judgments.items()}

    def mark(self, query: str, id: str, grade: int | None) -> None:
        """With no grade, the mark is taken back."""
        with self._lock, storage_errors(self.path):
            own = (grades := self.grades()).setdefault(tidy(query), {})
            if grade is None:
                own.pop(id, None)
            else:
                own[id] = grade
            write_sheet(self.path, grades)
