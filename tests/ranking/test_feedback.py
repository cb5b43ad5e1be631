import math

import numpy as np
import pytest

import findry
from findry.query._words import plain_words
from findry.ranking.combiners import combined
from findry.ranking.expand.selection import SELECTORS, FeedbackSet
from findry.ranking.fuse import Fuse
from findry.ranking.rerank.priors import Priors
from findry.ranking.retrieve.bm25 import BM25

pytestmark = pytest.mark.contract

EXPANSIONS = (
    "rm3 kld rsv bim-feedback cooccurrence borda condorcet reciprocal sumscore intersection".split()
)


# The first two of ten documents are the feedback. Both hold x, as does one other: r = R = 2, df =
# 3.
@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("rm3", 0.75 * 2 / 4 + 0.25 * 1 / 2),
        ("kld", 3 / 6 * math.log((3 / 6) / (4 / 14))),
        ("bim", math.log(2.5 * 7.5 / (1.5 * 0.5))),
        ("rsv", math.log(25) * (1 - 1 / 8)),
        ("cooccurrence", 1 / 2 * math.log(1 + 7.5 / 3.5)),
    ],
)
@pytest.mark.local
def test_a_candidate_terms_score(make, method, expected):
    snapshot = make("q x x y", "x z", "x", *["z"] * 7).snapshot()
    vectors = snapshot.term_vectors(plain_words("q"), np.array([0, 1]))
    scores = SELECTORS[method](
        FeedbackSet(vectors, np.array([0.75, 0.25]), 10, snapshot.mean_length)
    )
    assert (vectors.name_of(1), scores[1]) == ("x/en", pytest.approx(expected))


# Three rankings of four candidates: a b c, then b a, then d b.
TABLE = np.array([[9, 5, 1, np.nan], [1, 2, np.nan, np.nan], [np.nan, 1, np.nan, 7]])


@pytest.mark.parametrize(
    ("method", "weights", "expected"),
    [
        ("borda", [1, 1, 1], [4 + 3 + 1.5, 3 + 4 + 3, 2 + 1.5 + 1.5, 1 + 1.5 + 4]),
        ("reciprocal", [1, 1, 1], [1 + 1 / 2, 1 / 2 + 1 + 1 / 2, 1 / 3, 1]),
        ("sumscore", [2, 1, 1], [2, 1 + 1, 0, 1]),
        ("condorcet", [1, 1, 1], [2, 3, 0.5, 0.5]),
        ("condorcet", [5, 1, 1], [3, 2, 1, 0]),
    ],
)
def test_a_combiner(method, weights, expected):
    assert combined(method, TABLE, np.array(weights, float)).sum(axis=0) == pytest.approx(expected)


@pytest.fixture
def index(make):
    return make(
        "solar photovoltaic panels",
        "solar photovoltaic cells",
        "photovoltaic modules",
        "photovoltaic lead",
        *(f"other{number}" for number in range(20)),
    )


@pytest.mark.parametrize("preset", EXPANSIONS)
def test_expansion_finds_other_words_and_keeps_what_the_query_demands(index, preset):
    def ids(query):
        results = index.search(query, pipeline=preset)
        assert results.total == len(results)
        return "".join(sorted(results.ids))

    assert [
        ids(query) for query in ("solar", "solar -lead", "+solar", '"solar"', "text:solar")
    ] == ["abcd", "abc", "ab", "ab", "ab"]
    assert ids("(solar -cells) panels") == "a"


def test_default_adds_no_document_unless_some_are_marked(index):
    assert sorted(index.search("solar").ids) == ["a", "b"]
    assert {"a", "c"} <= set(index.search("lead", relevant=["a", "gone"]).ids)


def test_a_hidden_document_cannot_be_marked(make):
    view = make("solar", "merger", {"text": "merger", "access": "board"}).view()
    assert view.search("solar", relevant=["c"]).ids == ["a"]


@pytest.mark.local
def test_fusion_weighs_its_pipelines_and_pages_past_its_depth(make, tmp_path):
    index = make("w1 w1 w1 w1 w1 w1", "w1 w2 " + "x " * 40, *["w2 x x x x x x x x x"] * 4)
    for weights, first in (([1, 0.1], "a"), ([0.1, 1], "b")):
        (file := tmp_path / "fused.toml").write_text(
            f'[[stage]]\ntype = "fuse"\nmethod = "reciprocal"\ndepth = 2\nweights = {weights}\n'
            'pipelines = [[{type = "bm25"}], "coordination"]'
        )
        pages = [index.search("w1 w2", 2, offset, pipeline=file) for offset in (0, 2, 4)]
        assert pages[0][0].id == first
        assert sorted(id for page in pages for id in page.ids) == list("abcdef")
    with pytest.raises(findry.UsageError, match="weights"):
        Fuse(("bm25",), (1, 2))


def test_priors_break_near_ties_but_never_lift_a_poor_match(make):
    index = make(
        {"text": "solar storage", "votes": 0, "date": "2010-01-01"},
        {"text": "solar storage", "votes": 5, "date": "2010-01-01"},
        {"text": "solar storage", "date": "2024-01-01"},
        {"text": "solar wind", "votes": 10**9, "views": 10**9, "date": "2024-01-01"},
    )
    plain = {hit.id: hit.score for hit in index.search("solar storage", pipeline="bm25")}
    results = index.search("solar storage", pipeline=findry.Pipeline([BM25(), Priors()]))
    assert results.ids == ["c", "b", "a", "d"]
    assert results[3].score == pytest.approx(1.25 * plain["d"])
