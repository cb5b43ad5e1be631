import random

import pytest
from rapidfuzz.distance import OSA
from reference import found

from findry.backends.segment.kernels._spellings import near
from findry.backends.segment.kernels._strings import sort_strings

pytestmark = pytest.mark.contract


@pytest.mark.parametrize("edits", [1, 2, 3])
def test_the_trie_walk_finds_what_comparing_with_every_word_does(edits):
    rng = random.Random(edits)

    def word():
        return "".join(rng.choices("abcdeéж京", k=rng.randint(1, 8)))

    words = sorted({word() for _ in range(4000)})
    table, _ = sort_strings(words, distinct=False)
    for typed in (word() for _ in range(60)):
        distances = enumerate(OSA.distance(typed, other) for other in words)
        assert near(table, typed, edits) == [pair for pair in distances if pair[1] <= edits]


@pytest.mark.parametrize(
    ("level", "expected"),
    [
        ("off", ""),
        ("minimal", "a"),
        ("normal", "abc"),
        ("moderate", "abcd"),
        ("very", "abcde"),
        ("extremely", "abcdef"),
    ],
)
def test_each_level_tolerates_more(make, level, expected):
    index = make("lighthouse", "wind", "harbour", "garden", "cat", "ox")
    assert found(index, "lighthuose wnid hrabuor gradne cta xo", typos=level) == expected


def test_an_exact_word_outranks_a_near_one_however_often_that_occurs(make):
    index = make("dessert " * 30, "desert " + "sand " * 3000, *["desert"] * 5)
    assert index.search("desert~").ids[-2:] == ["b", "a"]
    assert index.search("desert", typos="very").ids[-1] == "a"
    assert "a" not in index.search("desert").ids


@pytest.mark.parametrize("query", ["19880", "ab1235", "sku_abce", '"lighthuose"', "* -lighthouse"])
def test_numbers_codes_phrases_and_exclusions_are_not_corrected(make, query):
    assert found(make("19881 ab1234 sku_abcd lighthouse"), query) == ""


def test_an_explanation_says_which_word_was_corrected(make):
    explanation = str(make("solar battery").search("solar batery")[0].explain())
    assert '"batery", corrected,' in explanation
    assert '"solar": ' in explanation


def test_plain_bm25_corrects_nothing_unless_asked(make):
    index = make("lighthouse")
    assert [found(index, query, pipeline="bm25") for query in ("lighthuose", "lighthuose~")] == [
        "",
        "a",
    ]


def test_the_likelier_slip_comes_first(make):
    assert make("dress", "address", "agress").search("adress")[0].id == "b"


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("lighthuose", "lighthouse"),
        ('Lighthuose AND "harbuor wall" -boat', 'Lighthouse AND "harbour wall" -boat'),
        ("lighthouse", None),
        ("lighthouses", None),
        ("zzzzzzzz 1989", None),
        ("secrat", None),
    ],
)
def test_did_you_mean_uses_the_collections_words(make, query, expected):
    index = make("The lighthouse on the harbour wall, 1988", "secret")
    index.delete(["b"])
    assert index.search(query).suggestion == expected


def test_completion_offers_the_commonest_words_of_all_segments(make):
    index = make("Solar solar solid solo", "soldier soldier soldier")
    index.add([{"id": "c", "text": "solid solid solid Solé"}])
    index.delete(["b"])
    assert index.complete("cheap SOL", 3) == ["cheap solid", "cheap solar", "cheap solo"]
    assert index.complete("sole") == ["solé"]
    assert index.complete("sol ") == index.complete("") == []
