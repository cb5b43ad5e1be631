"""The file into which the operator marks results, for `findry eval` and `findry tune`."""

import threading
from pathlib import Path

from findry.evaluation.judgments import read_sheet, set_grade
from findry.people.judgments import restored_judgments_file
from findry.support.disk import storage_errors


class JudgmentsFile:
    """The operator's marks.

    By default their file is outside the index, which holds no queries, and hidden from a sync.
    """

    def __init__(self, path: Path | None, index_folder: Path) -> None:
        self.path = Path(path) if path else restored_judgments_file(index_folder)
        self._lock = threading.Lock()

    def grades(self, faults: list[str]) -> dict[str, dict[str, int]]:
        """The grades, by query and then by id. Each bad row is added to `faults`."""
        queries, judgments = read_sheet(self.path, faults) if self.path.exists() else ({}, {})
        return {queries[number]: grades for number, grades in judgments.items()}

    def mark(self, query: str, id: str, grade: int | None) -> None:
        """Grade a result, or with no grade take its mark back."""
        with self._lock, storage_errors(self.path):
            self.grades([])  # which raises, rather than let a file that can't be read be rewritten
            set_grade(self.path, query, id, grade)
