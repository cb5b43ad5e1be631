"""Pruning and the layout of the segments never change a result."""

import random
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test
from reference import bm25, terms, zipf_documents

import findry
from findry.backends.segment import builder
from findry.ranking.retrieve.bm25 import BM25

DOCUMENTS, random_text = zipf_documents(6000, seed=1)
DELETED = {str(number) for number in random.Random(2).sample(range(6000), 900)}
LIVE = [one for one in DOCUMENTS if one["id"] not in DELETED]
QUERIES = [
    text for length in (1, 2, 3, 5, 12, 30) for _ in range(3) if terms(text := random_text(length))
]


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    index = findry.create(tmp_path_factory.mktemp("exact"), "en")
    for start, end in ((0, 4500), (4500, 5900), (5900, 6000)):
        index.add(DOCUMENTS[start:end])
    index.delete(DELETED)
    assert (index.info()["segments"], index.info()["deleted"]) == (3, 900)
    return index


@pytest.mark.parametrize(("k1", "b"), [(1.2, 0.75), (0.4, 0.0), (3.0, 1.0), (0.0, 0.5)])
@pytest.mark.parametrize("groups", [None, ["board"]])
def test_top_k_is_that_of_an_exhaustive_scorer(index, groups, k1, b):
    view = index if groups is None else index.view(groups)
    visible = [one for one in LIVE if groups is None or one.get("access", "board") == "board"]
    for query in QUERIES:
        expected = bm25(visible, query, k1, b)
        for limit in (1, 10, 1000):
            results = view.search(query, limit, pipeline=findry.Pipeline([BM25(k1, b)]))
            assert results.scores == pytest.approx(
                [score for _, score in expected[:limit]], abs=1e-6
            )
            if b < 1:  # where b is 1, scores that differ by a billionth abound
                assert results.ids == [id for id, _ in expected[:limit]]
        assert results.total == len(expected)


@pytest.mark.parametrize(
    "query", [*QUERIES, "w1 AND w2", '"w0 w1"', "w3 w4 -w10x", "w1*", "w12~1 w3^3"]
)
def test_pruning_with_field_weights_keeps_the_head_of_the_full_ranking(index, query):
    assert index.search(query, 7).ids == index.search(query, 6000).ids[:7]


def test_a_write_larger_than_a_segment_spills_into_several(make, monkeypatch):
    monkeypatch.setattr(builder, "_MAX_DOCUMENTS", 200)
    again = [one | {"text": "replaced"} for one in DOCUMENTS[:50]]
    index = make(*DOCUMENTS[:1000], *again)
    assert index.info()["segments"] > 3
    assert len(index) == 1000
    assert index.search("w5 w9", pipeline="bm25").ids == [
        id for id, _ in bm25(again + DOCUMENTS[50:1000], "w5 w9")[:10]
    ]


WORDS = st.sampled_from(
    "run runs running runner café cafe the of solar solid get_user Häuser".split()
)
TEXTS = st.lists(WORDS, max_size=6).map(" ".join) | st.just(
    "Die Kinder spielen hinter den alten Häusern"
)
IDS = st.sampled_from("abcdefghijkl")
SECTIONS = st.just([{"start": 0, "heading": "solar"}, {"start": 8, "heading": "run"}])
RANDOM_DOCUMENTS = st.fixed_dictionaries(
    {"id": IDS, "text": TEXTS},
    optional={
        "title": TEXTS,
        "access": st.sampled_from(["board", "members"]),
        "year": st.integers(1, 3),
        "sections": SECTIONS,
    },
)
PROBES = [
    "running solar",
    "cafe",
    "the",
    '"run the"',
    "runn* OR user",
    "solra",
    "title:run -solid",
    "haus",
    "year:2",
]


def outcome(view):
    searches = [view.search(query, 20, facets=["lang"]) for query in PROBES]
    facts = [(one.ids, one.scores, one.total, one.suggestion, one.facets) for one in searches]
    return len(view), facts, view.complete("r")


@pytest.mark.parametrize("language", ["en", None])
def test_any_history_ranks_like_a_fresh_index_of_what_survives(no_fsync, tmp_path, language):
    class History(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.folder = Path(tempfile.mkdtemp(dir=tmp_path))
            self.index = findry.create(self.folder / "index", language)
            self.documents = {}

        @rule(documents=st.lists(RANDOM_DOCUMENTS, max_size=5))
        def add(self, documents):
            self.index.add(documents)
            self.documents.update((one["id"], one) for one in documents)

        @rule(ids=st.lists(IDS, max_size=3, unique=True))
        def delete(self, ids):
            assert self.index.delete(ids) == sum(bool(self.documents.pop(id, None)) for id in ids)

        @rule()
        def merge(self):
            self.index.compact()

        @rule()
        def reopen(self):
            self.index.close()
            self.index = findry.open(self.folder / "index")

        @invariant()
        def ranks_like_a_fresh_index(self):
            documents = list(self.documents.values())
            assert {one["id"]: one for one in self.index} == self.documents
            assert outcome(self.index) == self.fresh_outcome(documents)
            if language:  # the main language, which doubtful texts take, is the whole index's
                allowed = [one for one in documents if one.get("access") != "members"]
                assert outcome(self.index.view(["board"])) == self.fresh_outcome(allowed)

        def fresh_outcome(self, documents):
            shutil.rmtree(self.folder / "fresh", ignore_errors=True)
            fresh = findry.create(self.folder / "fresh", language)
            fresh.add(documents)
            return outcome(fresh)

    run_state_machine_as_test(History, settings=settings(max_examples=15, stateful_step_count=20))


@pytest.mark.parametrize("pipeline", ["bm25", "default"])
@pytest.mark.parametrize("count", [30, 130])
def test_paging_through_ties_shows_each_document_once(make, no_fsync, pipeline, count):
    index, ids = make(), [f"{number:03}" for number in range(count)]
    for id in random.Random(0).sample(ids, count):
        index.add([{"id": id, "text": "same words"}])
    pages = [
        index.search("same words", 7, start, pipeline=pipeline) for start in range(0, count + 7, 7)
    ]
    assert [id for page in pages for id in page.ids] == ids
    assert 1 < index.info()["segments"] < 10
