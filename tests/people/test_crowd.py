"""What everyone's feedback changes, and the threshold before which it changes nothing."""

import pytest

import findry
from findry.people import crowd_counts

pytestmark = pytest.mark.contract

THREE = ["ann", "bob", "cy"]


@pytest.fixture
def index(make):
    return make(
        "solar solar panel",
        "solar roof",
        "solar tax rules",
        "wind",
        {"text": "solar merger", "access": "board"},
    )


def state(view):
    return (
        view.search("solar").scores,
        view.related("d").ids,
        view.complete("sol"),
        view.search("solar", user="eve", record=False).scores,
    )


def test_nothing_takes_effect_until_three_people_agree(index):
    index.feedback("eve", ["d"], "save")
    before = state(index)
    for user in THREE[:2]:
        index.feedback(user, ["c"], "click", "solar tax", 3)
        index.feedback(user, ["c"], "like", "solar")
    assert state(index) == before
    index.feedback("cy", ["c"], "like", "Solar?")
    assert findry.open(index.path).search("SOLAR").ids[0] == "c"
    assert "satisfied others" in str(index.search("solar")[0].explain())
    assert index.complete("solar t") == ["solar tax"]
    index.forget("bob")
    assert state(index) == before


def test_documents_that_are_wanted_together(index):
    index.feedback("eve", ["d"], "save")
    for user in THREE:
        assert index.related("d").ids == []
        index.feedback(user, ["d", "c", "e"], "save")
    assert (index.related("d").ids, index.view().related("d").ids) == (["c", "e"], ["c"])
    assert "wanted together" in str(index.view().search("solar", user="eve")[0].explain())


def test_popularity_breaks_a_tie(make):
    index = make("solar", "solar")
    for user in THREE:
        index.feedback(user, ["b"])
    assert index.search("solar").ids == ["b", "a"]


def test_a_click_far_down_counts_for_more(index):
    for user in THREE:
        index.feedback(user, ["a", "c"], "click", "solar", position=[1, 8])
    assert index.people.crowd().satisfaction("solar") == pytest.approx({"a": 1.2, "c": 9.6})
    assert index.search("solar").ids[0] == "c"


def test_dislikes_sink_a_result_for_everyone(index):
    for user in THREE:
        index.feedback(user, ["a"], "dislike", "solar")
    assert index.search("solar").ids[-1] == "a"


def test_repeats_count_once_and_contributions_are_capped(index, monkeypatch, no_fsync):
    for user in THREE:
        index.feedback(user, ["b"], "click", "solar", 2)
    once = index.search("solar").scores
    for position in range(1, 200):
        index.feedback("ann", ["b"], "click", "solar", position)
    assert index.search("solar").scores == once
    monkeypatch.setattr(crowd_counts, "MAX_DOCUMENTS", 1)
    for user in THREE:
        index.feedback(user, ["c", "d"])
    assert index.people.crowd().popularity(["b", "c", "d"]).tolist() == [0, 0, 3]


def test_a_query_is_suggested_only_to_those_who_may_see_where_it_led(index):
    for user in THREE:
        index.feedback(user, ["e"], "click", "solar panel tax")
        index.feedback(user, ["a"], "click", "solar merger")
    assert index.view(["board"]).complete("solar ") == ["solar merger", "solar panel tax"]
    assert index.view().complete("solar ") == []
    index.delete(["e"])
    assert index.complete("solar ") == []


def test_popular_and_fruitless_queries_pass_the_threshold(index):
    for user in THREE:
        for query in ("Solar", "zzzzzz", f"wind {user}"):
            index.search(query, user=user)
    assert index.people.popular_queries() == [("Solar", 3, 0), ("zzzzzz", 3, 3)]


def test_a_private_member_teaches_nothing(index):
    accounts, before = index.people.accounts, index.search("solar").scores
    for user in THREE:
        index.feedback(user, ["c"], "like", "solar")
        index.search("solar", user=user)
    assert index.search("solar").scores != before
    accounts.add("cy", "correct horse")
    member = accounts.set_private("cy", "correct horse")
    index.feedback(member, ["c"], "save", "solar")
    assert (index.search("solar").scores, index.people.popular_queries()) == (before, [])
    assert index.search("solar", user=member).ids[0] == "c"
