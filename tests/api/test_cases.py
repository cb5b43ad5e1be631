"""Small inputs of kinds that have broken other search engines."""

import json

import pytest
from reference import marked
from samples import DATA

pytestmark = pytest.mark.contract

CASES = [json.loads(line) for line in (DATA / "cases.jsonl").read_text("utf-8").splitlines()]


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_case(make, case, step):
    results = make(*case["docs"][::step], language=None).search(case["query"])
    assert set(case.get("includes", [])) <= set(results.ids)
    assert not set(case.get("excludes", [])) & set(results.ids)
    if "first" in case:
        assert results[0].id == case["first"]
        assert results.scores[1:2] < results.scores[:1]  # so that no tie passes
    if "highlight" in case:
        assert case["highlight"] in marked(results[0].snippet)
