import io

import pytest

from findry.document.access import narrower, reaches

pytestmark = pytest.mark.contract


@pytest.mark.parametrize(
    ("own", "source", "expected"),
    [
        (None, ["board"], ["board"]),
        (["public"], ["board"], ["board"]),
        (["board"], ["public"], ["board"]),
        (["board"], ["members"], ["board"]),
        (["members"], ["board"], ["board"]),
        (["board", "hr"], ["hr", "sales"], ["hr"]),
        (["board"], ["hr"], []),
        ([], ["public"], []),
        ([], ["members"], []),
    ],
)
def test_the_narrower_of_two_rules_holds(own, source, expected):
    assert narrower(own, source) == expected


def test_an_unmarked_page_says_nothing_to_one_that_visitors_find():
    assert [reaches(None, other) for other in (None, ["board"], ["members"], ["public"])] == [
        True,
        True,
        False,
        False,
    ]


def test_a_sources_access_is_written_into_its_documents(make, folder):
    folder.write("a.md", "solar")
    folder.write("rows.csv", "id,text,Access\nopen,solar,public\nhr,solar,hr\n")
    index = make()
    index.sync(folder, access="members", rows="*.csv")
    index.load(io.BytesIO(b'{"id": "piped", "text": "solar"}'), access=["hr", "board"])
    copy = make(*index)
    for one in (index, copy):
        seen = [set(one.view(groups).search("solar").ids) for groups in ([], ["members"], ["hr"])]
        assert seen == [set(), {"a.md", "open"}, {"hr", "piped"}]
    index.sync(folder, access="")
    assert set(index.view().search("solar").ids) == {"a.md", "open"}
    assert index.view(unmarked=False).search("solar").ids == ["open"]


def test_a_file_that_cannot_be_read_does_not_keep_its_wider_access(make, folder):
    folder.write("a.md", "solar")
    folder.write("b.json", '[{"id": "b", "text": "solar"}]')
    index = make()
    index.sync(folder)
    folder.write("b.json", "[{")
    report = index.sync(folder, access="board")
    assert len(index.view()) == 0 and "b.json" in str(report.failed[0])
    assert index.view(["board"]).search("solar").ids == ["a.md"]
