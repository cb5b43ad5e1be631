"""The real cross-encoder, with no embeddings."""

import pytest

import findry
from findry.ranking.rerank.cross_encoder import CrossEncoder

pytestmark = pytest.mark.contract

FILLER = "The committee met on Tuesday and went through the minutes of its last meeting. " * 120
QUESTION = "how many days of holiday do staff get"
ANSWER = "Staff are entitled to 28 days of paid holiday each year."
DOCUMENTS = [
    {
        "id": "party",
        "text": "Staff holiday party: get many hats. Days to go! Holiday hats for staff.",
    },
    {"id": "handbook", "title": "Handbook", "text": f"{FILLER}{ANSWER} {FILLER}"},
    {"id": "vans", "text": "The vans get washed."},
]


def test_it_reads_the_best_passage_and_not_the_first(make):
    index = make(*DOCUMENTS)
    assert index.search(QUESTION).ids[0] == index.passages(QUESTION)[0].id == "party"
    hit = index.search(QUESTION, pipeline="rerank")[0]
    assert (hit.id, ANSWER in hit.snippet.text) == ("handbook", True)
    assert "cross-encoder" in str(hit.explain())
    assert ANSWER in index.passages(QUESTION, 1, 30, pipeline="rerank")[0].text


def test_training_makes_it_the_index_s_own_until_it_is_dropped(make):
    index = make(*DOCUMENTS)
    assert index.train("rerank") == []
    assert findry.open(index.path).pipeline.name == "rerank"
    assert index.view().search(QUESTION).ids[0] == "handbook"
    index.untrain("rerank")
    assert (index.pipeline.name, index.search(QUESTION).ids[0]) == ("default", "party")


def test_training_keeps_a_tuned_pipeline(make):
    index = make(*DOCUMENTS)
    (index.path / "pipeline.toml").write_text('[[stage]]\ntype = "bm25"\nk1 = 2\n')
    tuned = index.pipeline
    index.train("rerank")
    assert index.pipeline.stages == (*tuned.stages, CrossEncoder())
    index.untrain("rerank")
    assert index.pipeline == tuned
