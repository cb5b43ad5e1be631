"""Derived columns: files beside a segment with a row for each of its documents."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from findry.arrays import Array
from findry.backends.local.array_file import ArrayFile, write_arrays
from findry.backends.local.manifest import new_file_name
from findry.backends.local.visible import Visible
from findry.backends.writer import Derivation
from findry.errors import UsageError

_BATCH = 256


def write_column(folder: Path, rows: Array, version: str) -> str:
    name = new_file_name("column")
    write_arrays(folder / name, {"rows": rows}, {"version": version})
    return name


def derive(part: Visible, derivation: Derivation) -> Array:
    """Deleted documents get rows of zeros."""
    docs, batches = part.docs(), []
    documents = part.segment.documents(docs.tolist())
    while batch := list(islice(documents, _BATCH)):
        batches.append(np.asarray(derivation.compute(batch)))
        if batches[-1].shape[:1] != (len(batch),) or batches[-1].dtype.kind not in "biuf":
            raise UsageError(f'"{derivation.name}" must give one row of numbers for each document.')
    rows = np.zeros((part.segment.doc_count, *batches[0].shape[1:]), batches[0].dtype)
    rows[docs] = np.concatenate(batches)
    return rows


def carried_over(parts: Sequence[Visible], files: Sequence[ArrayFile]) -> tuple[Array, str] | None:
    """The live rows of one column in segments that are merging, if they are of one version."""
    versions = {file.fact("version", str) for file in files}
    if len(versions) > 1:
        return None
    rows = []
    for part, file in zip(parts, files, strict=True):
        if len(table := file.any_array("rows")) != part.segment.doc_count:
            raise file.damaged("its rows don't fit its segment")
        rows.append(table[part.docs()])
    return np.concatenate(rows), versions.pop()
