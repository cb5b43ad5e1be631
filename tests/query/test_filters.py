import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import found

import findry
from findry.backends.segment import value_keys

pytestmark = pytest.mark.contract

BIG = 2**53


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    index = findry.create(tmp_path_factory.mktemp("filters"), "en")
    index.add(
        [
            {
                "id": "a",
                "text": "solar",
                "year": 2019,
                "kind": "Report",
                "tags": ["x", "y"],
                "date": "2019-12-31T23:30:00-02:00",
                "n": BIG,
            },
            {
                "id": "b",
                "text": "solar",
                "year": 2021.5,
                "kind": "report card",
                "tags": ["y"],
                "date": "2020-06-15",
                "n": BIG + 1,
                "ok": True,
            },
            {
                "id": "c",
                "text": "wind",
                "year": "2022",
                "kind": 'a "b" OR c',
                "by": {"name": "Zoë"},
                "n": 10**30,
                "ok": 1,
            },
        ]
    )
    index.add(
        [
            {"id": "d", "text": "solar", "year": "unknown", "date": "2021-01-01", "n": -BIG - 1},
            {"id": "e", "title": "Only a title"},
        ]
    )
    return index


@pytest.mark.parametrize(
    ("filter", "expected"),
    [
        ("year:2019", "a"),
        ("year:>2019", "bc"),
        ("year:<=2021.5", "ab"),
        ("year:2019..2021", "a"),
        ("year:2021..", "bc"),
        ("year:{2019 TO 2022]", "bc"),
        ("year:unknown", "d"),
        ("year:*", "abcd"),
        ("-year:*", "e"),
        ("text:*", "abcd"),
        ("kind:report", "a"),
        ('kind:"report card"', "b"),
        ("kind:rep*", "ab"),
        ("tags:y tags:x", "a"),
        ("tags:(x OR y) AND NOT year:2019", "b"),
        ("by.name:zoe", "c"),
        ("date:2020", "ab"),
        ("date:2020-06", "b"),
        ("date:>2020", "d"),
        ("date:<=2020-06-15", "ab"),
        ("date:<2020-01-01T02:00:00Z", "a"),
        (f"n:{BIG + 1}", "b"),
        (f"n:>{BIG}", "bc"),
        (f"n:<{-BIG}", "d"),
        ("ok:true", "b"),
        ("id:c OR id:e", "ce"),
        ("title:title", "e"),
        ({"year": 2022}, "c"),
        ({"year": [2019, "unknown"]}, "ad"),
        ({"year": {">=": 2019, "<": 2022}}, "ab"),
        ({"year": None}, "e"),
        ({"kind": 'a "b" OR c'}, "c"),
        ({"kind": "report"}, ""),
        ({"tags": "y", "n": BIG}, "a"),
        ({"tags": []}, ""),
        ({"date": {">": datetime.date(2020, 6, 15)}}, "d"),
        ({"ok": True}, "b"),
        ({"ok": 1}, "c"),
    ],
)
def test_filter_keeps_just_these(index, filter, expected):
    assert found(index, "*", filter=filter) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"filter": "yaer:2020"}, 'Did you mean "year"'),
        ({"filter": {"tag": "x"}}, 'Did you mean "tags"'),
        ({"filter": "n:many"}, "holds numbers"),
        ({"filter": "date:>yesterday"}, "holds dates"),
        ({"filter": "year>2020"}, "field:value"),
        ({"filter": "(year:2019"}, "never closed"),
        ({"filter": "year:2019 OR"}, "lacks a condition"),
        ({"filter": {"year": {"gt": 1}}}, "not a comparison"),
        ({"facets": ["knd"]}, 'Did you mean "kind"'),
        ({"sort": "text"}, "prose"),
    ],
)
def test_a_mistake_names_its_cause(index, options, message):
    with pytest.raises(findry.QueryError, match=message):
        index.search("solar", **options)


def test_a_filter_leaves_scores_alone(index):
    assert index.search("solar", filter="year:2019").scores == [
        hit.score for hit in index.search("solar") if hit.id == "a"
    ]


def test_facets_count_all_matches_and_not_just_the_page(index):
    results = index.search("solar", limit=1, facets=["tags", "year", "n"])
    assert list(results.facets["tags"].items()) == [("y", 2), ("x", 1)]
    assert results.facets["year"] == {2019: 1, 2021.5: 1, "unknown": 1}
    assert results.facets["n"] == {BIG: 1, BIG + 1: 1, -BIG - 1: 1}


@pytest.mark.parametrize(
    ("sort", "expected"),
    [
        ("year", "abcde"),
        ("-year", "cbade"),
        ("date:desc", "dbace"),
        ("n", "dabce"),
        (["tags", "-id"], "abedc"),
    ],
)
def test_sorting_keeps_every_document_and_puts_those_without_a_value_last(index, sort, expected):
    assert "".join(index.search("", sort=sort).ids) == expected
    assert "".join(index.search("", 2, 1, sort=sort).ids) == expected[1:3]


def test_delete_by_filter(make):
    index = make({"year": 2019}, {"year": 2020}, {"year": 2019})
    assert index.delete(filter={"year": 2019}) == 2
    assert [one["id"] for one in index] == ["b"]


@pytest.mark.parametrize("filter", ["", " ", {}, "yaer:2019", "-yaer:2019", "()"])
def test_a_mistaken_filter_deletes_nothing(make, filter):
    index = make({"year": 2019})
    with pytest.raises(findry.FindryError):
        index.delete(filter=filter)
    assert len(index) == 1


NUMBERS = st.integers(-(2**200), 2**200) | st.floats(-1e300, 1e300)


@given(NUMBERS, NUMBERS)
def test_keys_sort_as_their_numbers_do_and_give_them_back(one, other):
    first, second = (value_keys.keys_of("n", number)[0] for number in (one, other))
    assert (first < second, first == second) == (one < other, one == other)
    assert value_keys.value_of(first) == one
