"""Files that were damaged, forged, or written by another version."""

import json
import random

import numpy as np
import pytest
from reference import zipf_documents

import findry
from findry.backends.local import manifest
from findry.backends.segment.array_file import ArrayFile, write_arrays


def exercise(path):
    index = findry.open(path)
    outcome = [list(index), index.complete("w1"), index.info()["fields"], len(index.view())]
    for query in (
        "w1 w2 w30",
        '"w0 w1" OR "w2 w3"~3',
        "w1 AND w7 -w20*",
        "w1* w22~",
        "*5",
        "title:w0",
    ):
        results = index.search(query, 4, facets=["access"])
        outcome += [results.total, results.facets, index.search(query, sort="title").ids]
        outcome += [(hit.id, hit.score, hit.snippet, str(hit.explain())) for hit in results]
    return outcome


@pytest.fixture
def index(make):
    documents, text = zipf_documents(300, seed=5, vocabulary=40)
    sections = [{"start": 0, "heading": "w1"}, {"start": 900, "heading": "w2 w30"}]
    index = make(*documents, {"id": "long", "text": text(2000), "sections": sections})
    index.delete(["7"])
    return index


def test_any_changed_byte_is_a_clear_error_and_never_a_wrong_result(index):
    rng, expected = random.Random(0), exercise(index.path)
    for path in [index.path / "manifest.json", *(index.path / "data").iterdir()]:
        original = path.read_bytes()
        for place in rng.sample(range(len(original)), 60):
            path.unlink()
            path.write_bytes(
                original[:place] + bytes([original[place] ^ 0x11]) + original[place + 1 :]
            )
            with pytest.raises(
                (findry.DamagedIndexError, findry.FormatError), match=index.path.name
            ):
                findry.open(index.path).check()
            try:
                assert exercise(index.path) == expected
            except (findry.DamagedIndexError, findry.FormatError) as error:
                assert index.path.name in str(error)
        path.write_bytes(original)


@pytest.mark.parametrize("kept", [0, 0.01, 0.5, 0.999, None])
def test_a_truncated_or_missing_file_is_named(index, kept):
    for path in [index.path / "manifest.json", *(index.path / "data").iterdir()]:
        original = path.read_bytes()
        path.unlink()
        if kept is not None:
            path.write_bytes(original[: int(kept * len(original))])
        with pytest.raises(findry.DamagedIndexError, match=path.name):
            findry.open(index.path)
        path.write_bytes(original)


def test_forged_arrays_with_right_checksums_never_crash_a_kernel(index, no_fsync):
    (path,) = (index.path / "data").glob("*.segment")
    file, rng, refused = ArrayFile(path), np.random.default_rng(0), set()
    arrays = {name: file.any_array(name) for name in file._places}
    for name in [*arrays] * 6 + ["postings", "stream"] * 30:
        forged = arrays[name].copy()
        raw = forged.reshape(-1).view(np.uint8)
        raw[rng.integers(len(raw), size=3)] = rng.choice([0, 1, 127, 255], size=3)
        path.unlink()
        write_arrays(
            path, arrays | {name: forged[:-1] if rng.random() < 0.1 else forged}, file._facts
        )
        try:
            exercise(index.path)
        except findry.FindryError:
            refused.add(name)
    assert {"postings", "postings_offsets", "id_ranks", "chunk_offsets", "value_docs"} <= refused


def rewrite_manifest(index, **changes):
    path = index.path / "manifest.json"
    body = json.loads(path.read_text()) | changes
    checked = {key: value for key, value in body.items() if key != "checksum"}
    path.write_text(json.dumps(body | {"checksum": manifest._checksum(checked)}))


@pytest.mark.parametrize("change", [{"format": manifest.FORMAT + 1}, {"analyser": 99}])
def test_an_index_from_a_newer_findry_says_to_upgrade(index, change):
    rewrite_manifest(index, **change)
    with pytest.raises(findry.FormatError, match="Upgrade"):
        findry.open(index.path)


def test_an_index_from_an_older_analyser_is_analysed_again(index):
    expected, before = sorted(index.search("w1 w2").ids), set((index.path / "data").iterdir())
    rewrite_manifest(index, analyser=0)
    assert sorted(findry.open(index.path).search("w1 w2").ids) == expected
    assert before.isdisjoint((index.path / "data").iterdir())


def test_a_manifest_cannot_name_a_file_outside_the_index(index):
    rewrite_manifest(index, ledgers={"x": "../../secret"})
    with pytest.raises(findry.DamagedIndexError, match="not Findry's"):
        findry.open(index.path)
