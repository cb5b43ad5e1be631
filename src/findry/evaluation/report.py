"""The outcome of an experiment, and the files that it is written to."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

import numpy as np

from findry.errors import StorageError
from findry.evaluation.comparison import Evaluation, Run
from findry.evaluation.html_report import render


class Report(Evaluation):
    """What `evaluate` returns. Print it for a table."""

    def write(self, folder: str | os.PathLike[str]) -> None:
        """Write report.html, report.json, and a TREC run file for each pipeline."""
        try:
            (path := Path(folder)).mkdir(parents=True, exist_ok=True)
            (path / "report.html").write_text(render(self), "utf-8")
            (path / "report.json").write_text(json.dumps(self.to_dict(), indent=1), "utf-8")
            for run in self.runs:
                with (path / f"{quote(run.name, safe='')}.run").open("w", encoding="utf-8") as file:
                    file.writelines(_trec_lines(run))
        except OSError as error:
            raise StorageError(f"Can't write the report to {folder}: {error.strerror}.") from error


def _trec_lines(run: Run) -> Iterator[str]:
    """The lines of a TREC run file. trec_eval sorts by score, in single precision, so each has to
    be below the one before.
    """
    for query, ids in run.rankings.items():
        score = np.float32(np.inf)
        for rank, (id, hit_score) in enumerate(zip(ids, run.scores[query], strict=True), 1):
            score = min(np.float32(hit_score), score - np.float32(max(1e-6 * abs(hit_score), 1e-6)))
            yield f"{_token(query)} Q0 {_token(id)} {rank} {score:.9g} {_token(run.name)}\n"


def _token(text: str) -> str:
    return re.sub(r"\s", lambda space: quote(space[0]), text)
