import numpy as np
import pytest

import findry
from findry.ranking.retrieve.fuzzy import Fuzzy
from findry.ranking.retrieve.membership import linear, s_shaped, triangular
from findry.ranking.retrieve.neuro_fuzzy import NeuroFuzzy

ZADEH = findry.Pipeline([Fuzzy("min")])


def test_the_triangle_gives_its_papers_values():
    x = np.array([0.252493105, 0.50498621, 0.526016214, 1.05, 0.1, 0.4, 0.699])
    expected = [0.508310, 0.650046, 0.579946, 1, 0, 1, 0.003333]
    assert triangular(x, 0.1, 0.7) == pytest.approx(expected, abs=1e-6)


def test_the_s_and_l_shapes():
    x = np.array([0.2, 0.4, 0.5, 0.6, 0.9])
    assert s_shaped(x, 0.3, 0.7) == pytest.approx([0, 0.125, 0.5, 0.875, 1])
    assert linear(x, 0.3, 0.7) == pytest.approx([0, 0.25, 0.5, 0.75, 1])


@pytest.fixture
def index(make):
    return make(
        {
            "text": "solar solar solar battery lead",
            "price": 100,
            "date": "2020-06-10",
            "colour": "grey",
        },
        {"text": "solar storage", "price": 200, "date": "2021-01-01", "colour": "red"},
        {"text": "battery", "price": 400},
        "wind",
    )


def grades(index, query, pipeline=ZADEH):
    return {hit.id: hit.score for hit in index.search(query, pipeline=pipeline)}


def test_impact_is_a_share_of_the_documents_weightiest_term(make):
    # The idfs are ln 2 and ln(10/3), and "solar" comes one word earlier.
    index = make("solar storage", "solar", "wind", "tide")
    assert grades(index, "storage")["a"] == 1
    expected = np.log(2) * 1.1 / (np.log(10 / 3) * (1 + 2 / 21))
    assert grades(index, "solar")["a"] == pytest.approx(expected)


def test_connectives_hedges_and_weights(index):
    solar, battery = (grades(index, word)["a"] for word in ("solar", "battery"))
    assert 0.4 < battery < solar
    for query, pipeline, expected in [
        ("solar AND battery", ZADEH, battery),
        ("solar OR battery", ZADEH, solar),
        ("solar AND NOT battery", ZADEH, 1 - battery),
        ("VERY battery", ZADEH, battery**2),
        ("SOMEWHAT(battery)", ZADEH, battery**0.5),
        ("solar AND wind^0.7", ZADEH, 0.3),  # a floor
        ("solar^0.8 OR wind^2", ZADEH, 0.4),  # a ceiling
        ('solar^"very low" OR wind^essential', ZADEH, 2 / 7),
        ("solar AND battery", findry.Pipeline([Fuzzy("product")]), solar * battery),
        (
            "solar OR battery",
            findry.Pipeline([Fuzzy("product")]),
            solar + battery - solar * battery,
        ),
        ("solar AND battery", "fuzzy", 1 - np.sqrt(((1 - solar) ** 2 + (1 - battery) ** 2) / 2)),
        ("solar OR battery", "fuzzy", (solar + battery) / 2),
    ]:
        assert grades(index, query, pipeline)["a"] == pytest.approx(expected), query


def test_not_is_soft_but_a_minus_is_hard(index):
    query = 'solar^essential AND (battery^"very high" OR storage^0.4)'
    soft = index.search(f"{query} NOT lead", pipeline="fuzzy")
    assert (soft.ids[0], "a" in soft.ids, "d" in soft.ids, soft.total) == ("b", True, False, 3)
    assert "a" not in index.search(f"{query} -lead", pipeline="fuzzy").ids


def test_a_scale_may_be_uneven_and_labels_the_score(index, tmp_path):
    (file := tmp_path / "p.toml").write_text(
        '[[stage]]\ntype = "fuzzy"\nconnectives = "min"\nscale = {meh = 0.1, good = 0.8, vital = 1}'
    )
    hits = index.search("wind^vital OR storage^meh", pipeline=file)
    assert [(hit.id, hit.score, hit.label) for hit in hits] == [
        ("d", 1, "vital"),
        ("b", 0.1, "meh"),
    ]
    with pytest.raises(findry.QueryError, match='Did you mean "vital"'):
        index.search("wind^vitl solar", pipeline=file)
    assert index.search("wind")[0].label is None


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("price:~210", "bac"),
        ("date:~2020-06", "ab"),
        ("colour:~gray", "a"),
        ("storage price:~400", "cba"),
    ],
)
def test_a_soft_field_scores_by_closeness(index, query, expected):
    assert "".join(index.search(query, pipeline=ZADEH).ids) == expected


def test_neuro_fuzzy_averages_the_rules_that_fire():
    model = NeuroFuzzy(rules=(("tf is low", 0.0), ("tf is medium and idf is high", 0.8)))
    # A tf of 1.5 is a quarter low and three quarters medium.
    assert model.relevance(np.array([[1.5], [0], [0], [1], [0]])) == pytest.approx(0.6)
    assert str(model).endswith("If tf is medium and idf is high, then relevance is 0.80.")
    with pytest.raises(findry.UsageError, match="rules like"):
        NeuroFuzzy(rules=(("tf is huge", 1),))
