"""Small files of kinds that have broken file readers, in one folder with no options."""

import json

import pytest
from samples import DATA

import findry

CASES = [json.loads(line) for line in (DATA / "files.jsonl").read_text("utf-8").splitlines()]


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    index = findry.create(tmp_path_factory.mktemp("cases") / "index")
    assert not index.sync(DATA / "files").failed
    return index


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['kind']}: {case['file']}")
def test_case(index, case):
    files = {id.partition("#")[0].partition("!/")[0] for id in index.search(case["query"]).ids}
    assert (case["file"] in files) == (case["expect"] == "found")
