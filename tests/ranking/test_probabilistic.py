"""`ql` and `dph`, and parameters beside a preset's name."""

import pytest

import findry

# Ten words in all: "solar" is 3 of them, and "wind" 2.
TEXTS = ["solar solar wind roof", "solar coal mine", "wind tide", "gas"]


def test_query_likelihood_by_hand(make):
    # a: ln((2 + 10 × .3) / 14 / .3) + ln((1 + 10 × .2) / 14 / .2) = .17435 + .06899
    # c: ln(3 / 12 / .3) + ln(3 / 12 / .2) = -.18232 + .22314
    # b: ln(4 / 13 / .3) + ln(2 / 13 / .2) = .02532 - .26236
    index = make(*TEXTS)
    results = index.search("solar wind unheard", pipeline="ql:mu=10")
    assert results.ids == ["a", "c", "b"]
    assert results.scores == pytest.approx([0.24335, 0.04082, -0.23705], abs=1e-5)
    assert results[2].explain().value == pytest.approx(results[2].score)
    filtered = index.search("solar wind", pipeline="ql:mu=10", filter={"id": "b"})
    assert filtered.scores == pytest.approx([-0.23705], abs=1e-5)


def test_dph_by_hand(make):
    # a: .5² / 3 × (2 log₂(.5 / .3) + log₂(2π × 2 × .5) / 2) = .08333 × (1.47393 + 1.32575)
    # b: (2/3)² / 2 × (log₂((1/3) / .3) + log₂(2π × 2/3) / 2) = .22222 × (.15200 + 1.03327)
    index = make(*TEXTS)
    results = index.search("solar", pipeline="dph")
    assert dict(zip(results.ids, results.scores, strict=True)) == pytest.approx(
        {"a": 0.23331, "b": 0.26339}, abs=1e-5
    )
    assert index.search("gas", pipeline="dph").scores == [0]  # where the formula is 0 × log 0


def test_parameters_go_beside_a_name():
    pipeline = findry.Pipeline.load("bm25:k1=0.9, bm25.b=0.4")
    assert (pipeline.stages[0].k1, pipeline.stages[0].b) == (0.9, 0.4)
    assert findry.Pipeline.load("tfidf:tf=raw").stages[0].tf == "raw"
    assert findry.Pipeline.load("bm25").stages[0].k1 != 0.9


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("bm25:k2=1", "k1"),
        ("bm25:k1", "name=value"),
        ("bm25:b=7", "from 0 to 1"),
        ("bm26:k1=1", "bm25"),
        ("default:depth=5", "likeness.depth"),
        ("bm25:k1=" + "[" * 2000, "number"),
    ],
)
def test_a_bad_parameter_says_why(source, cause):
    with pytest.raises(findry.UsageError, match=cause):
        findry.Pipeline.load(source)
