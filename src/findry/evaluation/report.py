"""The outcome of an experiment, and the files that it is written to."""

import json
import os
from pathlib import Path
from urllib.parse import quote

from findry.errors import StorageError
from findry.evaluation.comparison import Evaluation
from findry.evaluation.html_report import render
from findry.evaluation.trec_files import qrels_lines, run_lines


class Report(Evaluation):
    """What `evaluate` returns. Print it for a table."""

    def write(self, folder: str | os.PathLike[str]) -> None:
        """Write report.json and a TREC run for each system, and if there are judgments,
        report.html and those as scored.qrels.
        """
        try:
            (path := Path(folder)).mkdir(parents=True, exist_ok=True)
            (path / "report.json").write_text(json.dumps(self.to_dict(), indent=1), "utf-8")
            if self.measures:
                (path / "report.html").write_text(render(self), "utf-8")
                (path / "scored.qrels").write_text(
                    "".join(qrels_lines(self.dataset.judgments)), "utf-8"
                )
            for run in self.runs:
                if run.is_from_file:  # which may be the very file that this would replace
                    continue
                with (path / f"{quote(run.name, safe='=,')}.run").open(
                    "w", encoding="utf-8"
                ) as file:
                    for query, ids in run.rankings.items():
                        file.writelines(run_lines(run.name, query, ids, run.scores[query]))
        except OSError as error:
            raise StorageError(f"Can't write the report to {folder}: {error.strerror}.") from error
