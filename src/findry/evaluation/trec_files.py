"""Runs and judgments in the files that trec_eval and ir_measures read."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias
from urllib.parse import quote

import numpy as np

from findry.errors import SourceError
from findry.evaluation.judgments import Judgments, reading

Scored: TypeAlias = dict[str, float]  # a query's documents, the best first

_SPACE = re.compile(r"\s")


def escaped_id(id: str) -> str:
    """An id as these files hold it, with `%20` for a space."""
    return _SPACE.sub(lambda space: quote(space[0]), id)


def escaped_ids(ids: Sequence[str]) -> Sequence[str]:
    return list(dict.fromkeys(map(escaped_id, ids))) if _SPACE.search("".join(ids)) else ids


def in_trec_order(scores: Mapping[str, float]) -> Scored:
    """Documents in trec_eval's order: by single-precision score and then by id, descending."""
    with np.errstate(over="ignore"):
        rounded = np.array(list(scores.values()), np.float32).tolist()
    return {id: scores[id] for _, id in sorted(zip(rounded, scores, strict=True), reverse=True)}


def read_run(path: Path) -> dict[str, Scored]:
    """Read a TREC run, or MS MARCO's lines of a query, a document and a rank."""
    run: dict[str, Scored] = {}
    with reading(path) as file, file.open_text() as lines:
        for number, line in enumerate(lines, 1):
            if not (cells := line.split()):
                continue
            try:
                query, id, score = _run_row(cells)
            except ValueError:
                raise SourceError(
                    f'line {number}: "{line.strip():.60}" is not "query Q0 id rank score name".'
                ) from None
            run.setdefault(query, {})[id] = score
        if not run:
            raise SourceError("it is empty.")
    return {query: in_trec_order(scores) for query, scores in run.items()}


def run_lines(name: str, query: str, ids: Sequence[str], scores: Sequence[float]) -> Iterator[str]:
    """A query's lines of a run. trec_eval sorts by score, in single precision, so each has to be
    below the one before.
    """
    score = np.float32(np.inf)
    for rank, (id, hit_score) in enumerate(zip(ids, scores, strict=True), 1):
        score = min(np.float32(hit_score), score - np.float32(max(1e-6 * abs(hit_score), 1e-6)))
        yield f"{escaped_id(query)} Q0 {escaped_id(id)} {rank} {score:.9g} {escaped_id(name)}\n"


def qrels_lines(judgments: Judgments) -> Iterator[str]:
    for query, grades in judgments.items():
        yield from (
            f"{escaped_id(query)} 0 {escaped_id(id)} {grade}\n" for id, grade in grades.items()
        )


def _run_row(cells: list[str]) -> tuple[str, str, float]:
    if len(cells) == 3:
        return cells[0], cells[1], -int(cells[2])
    query, _, id, _, score, _ = cells
    if not math.isfinite(float(score)):
        raise ValueError(score)
    return query, id, float(score)
