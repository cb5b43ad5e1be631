import math

import pytest

pytestmark = pytest.mark.contract

FILLER = "lorem ipsum dolor sit amet "


def test_bm25_gives_the_value_worked_out_by_hand(make):
    # N = 3 and df = 1, so idf = ln(8/3). The length is 3 against a mean of 2.
    (hit,) = make("solar solar panel", "wind farm", "tide").search("solar", pipeline="bm25")
    assert hit.score == pytest.approx(math.log(8 / 3) * 2 / (2 + 1.2 * (0.25 + 0.75 * 3 / 2)))


@pytest.mark.parametrize(
    ("query", "worse", "better"),
    [
        (
            "solar",
            {"title": "Roof plan", "text": "solar notes"},
            {"title": "Solar plan", "text": "roof notes"},
        ),
        ("solar storage", f"solar {FILLER}storage", f"solar storage {FILLER}"),
        ("solar storage", "storage solar", "solar storage"),
        ("connection", "the connected", "the connection"),
        ("running", "runs daily", "running daily"),
        ("résumé", "resume today", "résumé today"),
        ("resume", "résumé today", "resume today"),
        ("sun wind^3", "sun", "wind"),
    ],
)
def test_default_prefers(make, query, worse, better):
    results = make(worse, better).search(query)
    assert results.ids == ["b", "a"]
    assert results[0].score > results[1].score


def test_a_long_document_ranks_by_its_best_section(make):
    text = FILLER * 2000 + "Tidal turbines. Tidal turbines turn twice a day."
    sections = [{"start": 0}, {"start": len(FILLER) * 2000, "heading": "Tidal turbines"}]
    passing = f"turbines {FILLER * 20} tidal"
    index = make(passing, {"text": text, "sections": sections}, *[FILLER] * 10)
    assert index.search("tidal turbines").ids == ["b", "a"]
    assert index.search("tidal turbines", pipeline="bm25").ids == ["a", "b"]


def test_an_explanation_adds_up_at_every_level(make):
    index = make({"title": "Solar", "text": "solar storage cells"}, "storage", "wind")
    for hit in index.search("solar^2 storage cels"):
        explanation = hit.explain()
        assert explanation.value == pytest.approx(hit.score)
        for part in (explanation, explanation.parts[0]):
            assert sum(one.value for one in part.parts) == pytest.approx(part.value)
    assert "1 in text, 1 in title" in str(index.search("solar")[0].explain())


def test_likeness_reorders_the_runners_up_and_never_the_first(make):
    texts = "cell cell anode cathode ion", "cell prison guard gate key", "cell anode cathode x y z"
    index = make(*texts, *[FILLER] * 9)
    assert index.search("cell", pipeline="bm25").ids == ["a", "b", "c"]
    assert index.search("cell").ids == ["a", "c", "b"]
    assert make("cell cell", *["cell prison guard"] * 9).search("cell")[0].id == "a"
