import io
import json
import time

import pytest
from samples import WordEmbedder

import findry
from findry.cli import main
from findry.people import history
from findry.people.history import KINDS

pytestmark = pytest.mark.contract

DOCUMENTS = [
    {"id": "fruit", "text": "apple orchard harvest", "category": "food"},
    {"id": "mac", "text": "apple computer keyboard", "category": "tech"},
    {"id": "pear", "text": "pear orchard harvest"},
    {"id": "pc", "text": "linux computer keyboard"},
    {"id": "note", "text": "unrelated words here", "links": ["mac"]},
    {"id": "secret", "text": "merger of keyboard makers", "access": "board"},
]


@pytest.fixture
def index(make):
    return make(*DOCUMENTS)


def first(index, user, query="apple"):
    return index.search(query, user=user).ids[0]


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "dislike"])
def test_apple_is_a_fruit_for_one_and_a_computer_for_another(index, kind):
    index.feedback("cook", ["pear"], kind)
    index.feedback("coder", ["pc"], kind)
    assert (first(index, "cook"), first(index, "coder"), first(index, None)) == (
        "fruit",
        "mac",
        "fruit",
    )
    hit = findry.open(index.path).search("apple", user="coder", pipeline="bm25")[0]
    assert hit.explain().value == pytest.approx(hit.score)
    assert "personal: words" in str(hit.explain())


def test_a_clear_query_wins_over_the_profile(index):
    index.feedback("coder", ["pc", "mac"], "like")
    index.people.edit("coder", interests=["computer", "keyboard"], domain="tech")
    assert first(index, "coder", "apple orchard") == "fruit"
    assert index.search("apple", user="coder").total == 2


@pytest.mark.parametrize("change", [{"interests": ["computers"]}, {"domain": "Tech"}])
def test_what_someone_states_counts(index, change):
    index.people.edit("ada", **change)
    assert first(index, "ada") == "mac"


@pytest.mark.local
def test_a_language_links_past_searches_and_meaning_count(index, tmp_path):
    index.feedback("reader", ["note"], "save")
    assert "linked from yours" in str(index.search("apple", user="reader")[0].explain())
    index.search("linux keyboard", user="seeker")
    assert first(index, "seeker") == "mac"
    index.add([{"id": "pomme", "text": "apple tarte fine", "lang": "fr"}])
    index.people.edit("marie", language="French")
    assert first(index, "marie") == "pomme"
    semantic = findry.create(tmp_path / "semantic", embedder=WordEmbedder())
    semantic.add(DOCUMENTS)
    semantic.feedback("coder", ["pc"], "like")
    assert "near yours in meaning" in str(semantic.search("apple", user="coder")[0].explain())


def test_a_dislike_sinks_a_document_until_it_is_liked(index):
    index.feedback("ada", ["fruit"], "dislike")
    assert index.search("apple", user="ada").ids == ["mac", "fruit"]
    index.feedback("ada", ["fruit"], "like")
    assert first(index, "ada") == "fruit"
    assert [one["kind"] for one in index.people.export("ada")["feedback"]] == ["like"]


def test_old_feedback_fades(index, monkeypatch):
    index.feedback("ada", ["pear"], "like")
    index.feedback("ada", ["pc"], "click")
    assert first(index, "ada") == "fruit"
    later = time.time() + 200 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    index.feedback("ada", ["pc"], "click")
    assert first(index, "ada") == "mac"


def test_pages_of_a_personal_search_fit_together(make):
    index = make(*({"id": at, "text": f"solar w{at % 7} x{at % 11}"} for at in range(1100)))
    index.feedback("ada", [3, 40], "like")
    index.feedback("ada", [5], "dislike")
    pages = [index.search("solar", 300, at, user="ada") for at in range(0, 1100, 300)]
    scores = [score for page in pages for score in page.scores]
    assert len({id for page in pages for id in page.ids}) == 1100
    assert scores == sorted(scores, reverse=True)


def test_deleted_and_hidden_documents_teach_nothing(index):
    assert index.feedback("ada", ["secret", "nowhere"], "like") == 1
    assert (first(index, "ada"), first(index.view(), "ada")) == ("mac", "fruit")
    index.delete(["secret"])
    assert first(index, "ada") == "fruit"


def test_searching_without_a_user_records_nothing(index, tmp_path):
    index.search("apple")
    assert not index.forget("ada")
    assert not (index.path / "people.db").exists() and not (tmp_path / "config").exists()


def test_a_history_can_be_seen_paused_and_erased(index):
    index.feedback("ada", ["pc", "mac"], "click", "keys", position=[1, 4])
    for query in ("linux", "pear", "linux"):
        index.search(query, user="ada")
    index.search("unrecorded", user="ada", record=False)
    index.people.edit("ada", paused=True)
    assert (index.feedback("ada", ["pear"]), first(index, "ada")) == (0, "fruit")
    held = json.loads(json.dumps(index.people.export("ada")))
    assert [(one["id"], one["query"], one["position"]) for one in held["feedback"]] == [
        ("pc", "keys", 1),
        ("mac", "keys", 4),
    ]
    assert [one["query"] for one in held["searches"]] == ["pear", "linux"]
    index.people.erase_history("ada", id="pc")
    index.people.erase_history("ada", query="pear")
    held = index.people.export("ada")
    assert (len(held["feedback"]), len(held["searches"])) == (1, 1)
    index.people.erase_history("ada")
    assert index.people.export("ada")["feedback"] == index.people.export("ada")["searches"] == []


def test_a_full_history_drops_clicks_before_saves(index, monkeypatch):
    monkeypatch.setattr(history, "MAX_MARKS", 2)
    index.feedback("ada", ["pc"], "save")
    index.feedback("ada", ["mac", "pear"], "click")
    assert [one["id"] for one in index.people.export("ada")["feedback"]] == ["pc", "pear"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("ada", "pc"), "list of ids"),
        (("ada", ["pc"], "love"), "kind of feedback"),
        (("", ["pc"]), "A user is"),
        (("ada", ["pc"], "click", 3), "string"),
        (("ada", ["pc"], "click", "q", 0), "position"),
        (("ada", ["pc"], "click", "q", [1, 2]), "one for each"),
    ],
)
def test_bad_feedback_says_why(index, arguments, message):
    with pytest.raises(findry.UsageError, match=message):
        index.feedback(*arguments)


def test_the_commands(index, capsys, monkeypatch, tmp_path):
    def run(*arguments, status=0):
        monkeypatch.setattr("sys.stdin", io.StringIO("correct horse\n"))
        assert main([*map(str, arguments), "--index", str(index.path)]) == status
        return "".join(capsys.readouterr())

    assert "0 accounts" in run("users", "list")
    run("feedback", "ada", "like", "pc")
    assert json.loads(run("search", "apple", "--user", "ada", "--json"))["hits"][0]["id"] == "mac"
    run("users", "add", "Ada", "--group", "board", "--email", "ada@example.org")
    index.people.accounts.set_private("ada", "correct horse")
    assert json.loads(run("profile", "ada", "--interests", "pears"))["feedback"][0]["id"] == "pc"
    run("users", "groups", "ada", "staff")
    assert "ada | ada@example.org | staff | (private)" in run("users", "list")
    assert "erases it" in run("users", "reset", "ada", status=1)
    assert "history is erased" in run("users", "reset", "ada", "--lose-history")
    assert "needs its own copy" in run("backup", tmp_path / "copy")
    assert index.people.accounts.register("bob", "12345678", invitation=run("users", "invite"))
    assert "Erased" in run("users", "forget", "ADA")
    assert "Nobody" in run("users", "forget", "ada")


def test_an_account_has_one_history_however_its_name_is_capitalised(make):
    index = make("solar", "wind")
    index.feedback("Eve", ["a"], "like")
    index.people.accounts.add("Eve", "a long password")
    index.feedback("EVE", ["b"], "save")
    assert index.people.marks("eve") == {"a": {"like"}, "b": {"save"}}
    index.forget("eve")
    assert index.people.marks("Eve") == index.people.marks("EVE") == {}
