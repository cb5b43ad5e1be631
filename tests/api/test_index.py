import datetime
from types import MappingProxyType

import numpy as np
import pytest
from reference import found, marked

import findry

pytestmark = pytest.mark.contract


def test_a_document_comes_back_as_it_was_given(make):
    document = {
        "_id": "x",
        "text": "é\0\n🎒",
        "big": 2**80,
        "deep": {"list": [1, 2.5, None, True]},
        "e": [],
    }
    index = make()
    assert index.add([document, {"id": 7}]) == 2
    assert (index.get("x"), index.get(7), index.get("7"), index.get("y")) == (
        document,
        {"id": 7},
        {"id": 7},
        None,
    )
    assert ("x" in index, "y" in index, len(index)) == (True, False, 2)


def test_dates_mappings_and_numpy_values_become_json(make):
    index = make()
    index.add(
        [MappingProxyType({"id": np.int64(1), "day": datetime.date(2024, 3, 1), "v": np.ones(2)})]
    )
    assert list(index) == [{"id": 1, "day": "2024-03-01", "v": [1.0, 1.0]}]


def test_the_last_document_with_an_id_wins(make):
    index = make({"id": "a", "text": "first"}, {"id": "a", "text": "second"})
    assert (found(index, "first"), found(index, "second"), len(index)) == ("", "a", 1)


def nested(depth):
    return {"x": nested(depth - 1)} if depth else 1


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"text": "x"}, "no id"),
        ({"id": 1.5}, "string, an integer or a UUID"),
        ({"id": True}, "string, an integer or a UUID"),
        ({"id": ""}, "1 to 2,048"),
        ("text", "not 'text'"),
        ({"id": "x", "n": float("inf")}, 'field "n" is inf'),
        ({"id": "x", "s": {1}}, 'field "s": a set'),
        ({"id": "x", 3: "x"}, "name is a string"),
        ({"id": "x", "text": "\ud83d"}, "half of a character"),
        ({"id": "x", "x": nested(100)}, "nested more than 64"),
        ({"id": "x", **{f"f{n}": "x" for n in range(10_001)}}, "10,000 text fields"),
    ],
)
def test_a_bad_document_is_named_and_nothing_is_added(make, bad, message):
    index = make("old")
    with pytest.raises(findry.FindryError, match=f"Document 2: .*{message}"):
        index.add([{"id": "a", "text": "new"}, bad])
    assert list(index) == [{"id": "a", "text": "old"}]


def test_the_callers_own_error_passes_through_and_adds_nothing(make):
    def documents():
        yield from ({"id": number} for number in range(500))
        raise FileNotFoundError("mine")

    index = make()
    with pytest.raises(FileNotFoundError, match="mine"):
        index.add(documents())
    assert len(index) == 0


@pytest.mark.parametrize("documents", [[], [{"text": ""}, {}, {"text": "?!"}]])
def test_nothing_to_find_is_not_an_error(make, documents):
    index = make(*documents, language=None)
    for query in ("", "  ", "?", "word", '"a b"', "a* b~"):
        results = index.search(query, 10**12)
        assert (list(results), results.total, results.suggestion) == ([], 0, None)
    assert (
        index.add([]),
        index.delete(["nobody"]),
        index.passages("word"),
        index.search_many([]),
    ) == (0, 0, [], [])
    assert index.search("*", facets=["date"], sort="votes").total == len(documents)
    index.compact()
    index.check()


def test_create_never_overwrites_and_open_never_creates(make, tmp_path):
    with pytest.raises(findry.IndexExistsError, match="already an index"):
        findry.create(make("x").path)
    with pytest.raises(findry.IndexExistsError, match="other things"):
        findry.create(tmp_path)
    with pytest.raises(findry.IndexNotFoundError):
        findry.open(tmp_path / "absent")
    assert not (tmp_path / "absent").exists()


@pytest.mark.parametrize(
    "call",
    [
        lambda index: index.add({"id": "x"}),
        lambda index: index.delete("abc"),
        lambda index: index.delete(),
        lambda index: index.search(None),
        lambda index: index.search("x", limit=-1),
        lambda index: index.search("x", offset="1"),
        lambda index: index.search("x", typos="lots"),
        lambda index: index.search_many("x"),
        lambda index: index.get(None),
        lambda index: index.view(None),
        lambda index: index.sync(".", exclud="x"),
    ],
)
def test_a_wrong_argument_is_a_usage_error(make, call):
    index = make("a", "b", "c")
    with pytest.raises(findry.UsageError):
        call(index)
    assert len(index) == 3


def test_search_many_gives_what_search_does(make):
    index = make(*(f"w{n % 3} w{n % 5} w{n % 7}" for n in range(25)))
    queries = [f"w{n % 7} w{n % 4}" for n in range(50)]
    expected = [index.search(query, 3, offset=1).ids for query in queries]
    for threads in (1, 3):
        assert [
            one.ids for one in index.search_many(iter(queries), 3, offset=1, threads=threads)
        ] == expected


@pytest.mark.local
def test_a_phrase_on_the_last_page_of_a_50_mb_book_is_found(make):
    page = "the quick brown fox jumps over a lazy dog near some river bank. " * 100
    book = page * (50_000_000 // len(page)) + "At last the lazy fox sleeps."
    (hit,) = make(book, "lazy dog fox").search('"the lazy fox"')
    assert marked(hit.snippet) == ["the", "lazy", "fox"]
    assert hit.snippet.start > 49_000_000


def test_fields_take_roles_by_their_usual_names_and_keep_their_own(make):
    given = {
        "ID": 17.0,
        "Name": "Solar lamp",
        "body": "Bright " * 50,
        "Created": "March 5, 2023",
        "points": 4,
    }
    index = make({"title": "x"})
    index.add([given, {"id": "hidden", "Access": "board"}])
    assert index.get(17) == given
    assert index.search("lamp")[0].title.text == "Solar lamp"
    for query in (
        "title:lamp",
        "Name:lamp",
        "body:bright",
        "body:*",
        "date:<2024",
        "votes:4",
        "points:4",
    ):
        assert index.search(query).ids == ["17"], query
    assert "hidden" not in index.view()


class TestViews:
    @pytest.fixture
    def index(self, make):
        return make(
            "budget plan",
            {"text": "budget news", "access": "public"},
            {"text": "budget minutes", "access": "members"},
            {"text": "budget merger zeppelin", "access": ["board", "audit"], "target": "Acme"},
            *(
                {"text": "budget", "access": odd}
                for odd in (42, None, [], "", {"a": 1}, ["public", 3])
            ),
        )

    @pytest.mark.parametrize(
        ("groups", "expected"),
        [([], "ab"), (["members"], "abc"), (["audit", ""], "abd"), ("board", "abd")],
    )
    def test_a_view_sees_public_documents_and_those_of_its_groups(self, index, groups, expected):
        view = index.view(groups)
        assert found(view, "budget") == "".join(one["id"] for one in view) == expected
        assert len(index) == 10

    def test_a_hidden_document_leaves_no_trace(self, index):
        view = index.view()
        assert (view.get("d"), view.complete("zep"), view.search("zepelin").suggestion) == (
            None,
            [],
            None,
        )
        assert [found(view, query) for query in ("zep*", "id:d", "NOT plan")] == ["", "", "b"]
        assert view.search("*", facets=["access"]).facets == {"access": {"public": 1}}
        assert "2 of 2 documents" in str(view.search("budget")[0].explain())
        with pytest.raises(findry.QueryError) as caught:
            view.search("budget", filter="targe:x")
        assert "target" not in str(caught.value)

    def test_hidden_documents_do_not_set_the_language_of_public_ones(self, make):
        german = {"text": "Die Kinder spielen hinter den alten Häusern", "access": "board"}
        assert found(make("running shoes", *[german] * 9, language=None).view(), "run") == "a"

    def test_a_view_follows_a_change_of_access(self, index):
        view = index.view()
        index.add([{"id": "a", "text": "budget plan", "access": "board"}])
        assert found(view, "budget") == "b"


class TestSettings:
    def test_own_names_take_on_roles_in_documents_already_indexed(self, make):
        index = make({"head": "solar", "who": "board"}, {"head": "wind", "body": "solar"})
        (index.path / "findry.toml").write_text(
            'language = "en"\n[fields]\ntitle = "head"\naccess = "who"'
        )
        reopened = findry.open(index.path)
        assert found(reopened, "title:solar") == found(reopened, "head:solar") == "a"
        assert found(reopened.view(), "solar") == "b"

    def test_weights_change_the_order(self, make):
        documents = {"title": "solar", "tags": "x"}, {"title": "x", "tags": "solar"}
        assert make(*documents).search("solar").ids == ["a", "b"]
        assert make(*documents, settings="[weights]\ntags = 9").search("solar").ids == ["b", "a"]

    @pytest.mark.parametrize(
        ("text", "message"),
        [
            ("typo = 'off'", 'Did you mean "typos"'),
            ("[weights]\ntags = -1", "weights.tags"),
            ("= 1", "line 1"),
        ],
    )
    def test_a_bad_setting_is_named(self, make, text, message):
        index = make()
        (index.path / "findry.toml").write_text(text)
        with pytest.raises(findry.UsageError, match=f"findry.toml: .*{message}"):
            findry.open(index.path)
