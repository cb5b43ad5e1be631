import numpy as np
import pytest

import findry
from findry.backends.writer import Derivation


class Lengths:
    def __init__(self):
        self.computed = []

    def __call__(self, documents):
        self.computed += [one["id"] for one in documents]
        return np.array([[len(one["text"]), 1] for one in documents], np.float32)


def write(index, derivation, *documents):
    with index._backend.writer([derivation]) as writer:
        writer.add(map(writer.reader.record, documents))
        writer.commit()


def lengths(index):
    snapshot = findry.open(index.path)._snapshot()
    ids = sorted(one["id"] for one in index)
    rows = snapshot.column("length", np.array([snapshot.find(id) for id in ids]))
    return dict(zip(ids, rows[:, 0].tolist(), strict=True))


def test_a_column_follows_its_documents_through_merges_and_is_computed_once(make, no_fsync):
    index, compute = make("x", "xx"), Lengths()
    for number in range(12):
        write(
            index, Derivation("length", "1", compute), {"id": str(number % 9), "text": "y" * number}
        )
    index.delete(["a"])
    index.compact()
    assert lengths(index) == {one["id"]: len(one["text"]) for one in index}
    assert len(compute.computed) == 14


def test_a_new_version_computes_every_row_again(make):
    index = make("x", "xx")
    write(index, Derivation("length", "1", Lengths()))
    write(index, Derivation("length", "2", lambda documents: 10 * Lengths()(documents)))
    assert lengths(index) == {"a": 10, "b": 20}


def test_a_derivation_that_fails_commits_nothing(make):
    index = make("x")
    with pytest.raises(findry.UsageError, match="one row"):
        write(
            index, Derivation("length", "1", lambda documents: np.zeros(7)), {"id": "b", "text": ""}
        )
    assert len(index) == 1
