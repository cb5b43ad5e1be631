"""What queries match, against references that use nothing but sets and lists."""

import fnmatch
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import found, zipf_documents

import findry

pytestmark = pytest.mark.contract

DOCUMENTS, _ = zipf_documents(1500, seed=3, vocabulary=60)
FIELDS = {
    one["id"]: {name: one.get(name, "").split() for name in ("title", "text")} for one in DOCUMENTS
}
EVERY = set(FIELDS)


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    index = findry.create(tmp_path_factory.mktemp("matching"), "en")
    index.add([{"id": "gone", "text": "w1 w2 w3"}, *DOCUMENTS[:1200]])
    index.add(DOCUMENTS[1200:])
    index.delete(["gone"])
    return index


def having(test, names=("title", "text")):
    return {id for id, fields in FIELDS.items() if any(test(fields[name]) for name in names)}


def in_a_row(words):
    return having(lambda text: f" {' '.join(words)} " in f" {' '.join(text)} ")


def near(words, slop):
    size = len(words) + slop
    return having(
        lambda text: any(
            set(words) <= set(text[at : at + size]) for at, word in enumerate(text) if word in words
        )
    )


WORDS = st.sampled_from([f"w{number}" for number in (0, 1, 2, 3, 10, 11, 25, 59, 99)])
LEAVES = st.one_of(
    WORDS.map(lambda word: (word, having(lambda text: word in text))),
    WORDS.map(lambda word: (f"title:{word}", having(lambda text: word in text, ["title"]))),
    st.lists(WORDS | st.just("the"), min_size=2, max_size=3).map(
        lambda words: (f'"{" ".join(words)}"', in_a_row(words))
    ),
    st.lists(WORDS, min_size=2, max_size=3, unique=True).map(
        lambda words: (f'"{" ".join(words)}"~2', near(words, 2))
    ),
    st.sampled_from(["w1*", "w*", "*9", "w?5", "w*2*"]).map(
        lambda glob: (glob, having(lambda text: fnmatch.filter(text, glob)))
    ),
    st.just(("access:board", {one["id"] for one in DOCUMENTS if one.get("access") == "board"})),
)
TREES = st.recursive(
    LEAVES,
    lambda trees: st.one_of(
        st.tuples(trees, trees).map(
            lambda two: (f"({two[0][0]} AND {two[1][0]})", two[0][1] & two[1][1])
        ),
        st.tuples(trees, trees).map(
            lambda two: (f"({two[0][0]} OR {two[1][0]})", two[0][1] | two[1][1])
        ),
        trees.map(lambda one: (f"(NOT {one[0]})", EVERY - one[1])),
        trees.map(lambda one: (f"({one[0]})^2", one[1])),
    ),
    max_leaves=6,
)


@settings(max_examples=400)
@given(TREES, st.sampled_from(["bm25", "default"]))
def test_boolean_results_are_the_sets_that_they_describe(index, tree, pipeline):
    query, expected = tree
    everything = index.search(query, 2000, pipeline=pipeline)
    assert sorted(everything.ids) == sorted(expected)
    assert everything.total == len(expected)
    assert index.search(query, 5, pipeline=pipeline).ids == everything.ids[:5]


FRAGMENTS = [
    *"\"()[]{}+-*?:~^ \\/<>.,'\0\ud800京é“",
    " AND ",
    " OR ",
    "NOT ",
    "title:",
    "lang:",
    "id:",
    "w1",
    "the",
    "2",
    " TO ",
    "auto",
]


@settings(max_examples=1500)
@given(st.text() | st.lists(st.sampled_from(FRAGMENTS), max_size=14).map("".join))
def test_no_string_makes_a_search_fail(index, text):
    try:
        results = index.search(text, 2)
    except findry.LimitError as error:
        assert "at most" in str(error)
        return
    assert results.total >= len(results)
    assert results.suggestion != text
    for hit in results:
        assert hit.explain().value == pytest.approx(hit.score, abs=1e-5)
        assert all(
            0 <= start < end <= len(hit.snippet.text) for start, end in hit.snippet.highlights
        )
    assert len(index.complete(text, 3)) <= 3


@settings(max_examples=800)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=10).map("".join))
def test_any_filter_narrows_the_search_or_is_a_clear_error(index, text):
    try:
        assert index.search("w1", filter=text).total <= index.search("w1").total
    except findry.FindryError as error:
        assert str(error).endswith((".", "?"))


def test_wildcards_fit_what_fnmatch_says_across_many_blocks(make):
    rng = random.Random(0)
    words = sorted({"".join(rng.choices("bcdfgж", k=rng.randint(1, 7))) for _ in range(3000)})
    index = make(*({"id": word, "text": word} for word in words))
    for _ in range(200):
        pattern = (
            rng.choice("b*c?")
            + "".join(rng.choices("bcdж*?", k=rng.randint(1, 4)))
            + rng.choice("bж*")
        )
        if pattern.strip("*?") and set(pattern) & set("*?"):
            assert sorted(index.search(pattern, 5000).ids) == fnmatch.filter(words, pattern), (
                pattern
            )


def test_a_wildcard_matches_spellings_and_not_their_stems(make):
    index = make("she runs", "she is running", "the runner", "Café")
    assert [found(index, query) for query in ("runn*", "*ing", "cafe*", "*")] == [
        "bc",
        "b",
        "d",
        "abcd",
    ]


def test_a_phrase_stays_within_one_field_or_list_item(make):
    index = make(
        {"title": "red", "text": "wine"}, {"tags": ["red", "wine"]}, {"tags": ["red wine"]}
    )
    assert found(index, '"red wine"') == found(index, '"red wine"~50') == "c"


def test_a_phrase_longer_than_one_scan_is_still_exact(make):
    words = [f"x{number}" for number in range(150)]
    index = make(" ".join(words), " ".join([*words[:100], "gap", *words[100:]]))
    assert found(index, f'"{" ".join(words)}"') == "a"


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("email", "send an e-mail"),
        ("e-mail", "send an email"),
        ('"email address"', "my e-mail address"),
        ('"e-mail address"', "my email address"),
        ('"use JavaScript now"', "we use javascript now"),
        ("javascript", "a JavaScript-based tool"),
        ("user", "call getUserName"),
        ("get_user_name", "call getUserName"),
        ("getusername", "call getUserName"),
        ("usa", "made in the U.S.A."),
        ("1000", "about 1,000 people"),
        ("3.11", "Python 3.11.7"),
        ("oclock", "nine o’clock"),
        ("museum", "the museum’s roof"),
        ("notepad", "Notepad++"),
        ("Ｃ＋＋", "modern C++17"),
        ("猫", "我的猫很可爱"),
        ("ガス", "ｶﾞｽの料金"),
    ],
)
def test_compounds_match_however_they_are_written(make, query, text):
    assert found(make(text, "something else"), query, typos="off") == "a"


def test_c_and_its_relatives_are_three_words(make):
    index = make("learn C", "learn C++", "learn C#")
    assert [found(index, query) for query in ("c", "c++", "c#")] == ["a", "b", "c"]


def test_stop_words_score_only_when_there_is_nothing_else(make):
    index = make("the the the", "the otter", "willing")
    assert [found(index, query) for query in ("the otter", "the", "will", "the zzz")] == [
        "b",
        "ab",
        "",
        "",
    ]


def test_wildcards_that_fit_too_many_words_are_refused(make):
    index = make(" ".join(f"a{number} b{number}" for number in range(30_000)))
    assert found(index, "a*") == "a"
    with pytest.raises(findry.LimitError, match="give more letters"):
        index.search("a* b*")
