import json

import pytest

import findry
from findry.cli import main
from findry.evaluation.passages import evidence_found
from findry.evaluation.questions import Question


def passage(text, id="a", page=None):
    return findry.Passage(id, text, None, page, None, 1.0, [])


def test_excerpts_count_by_their_runs_of_four_words():
    question = Question("", "a", frozenset(), ("One two three four five", "six seven"))
    assert evidence_found(question, [passage("zero one TWO\nthree four")]) == pytest.approx(1 / 3)
    assert (
        evidence_found(question, [passage("six seven"), passage("one two three four", "b")])
        == 1 / 3
    )


def test_a_page_counts_only_in_its_own_file():
    question = Question("", "a", frozenset({2, 3}), ())
    assert evidence_found(question, [passage("", "b", 2), passage("", "a", 1)]) == 0
    assert evidence_found(question, [passage("", "a", 3)]) == 1


@pytest.fixture
def dataset(folder):
    folder.write("river.txt", "Rain fell all day. The otters slept in the holt. Herons stood by.")
    folder.write("zoo.txt", "Otters otters.")
    rows = [
        {"query": "otters", "file": "river.txt", "excerpts": ["The otters slept in the holt."]},
        {"query": "herons", "file": "gone.txt", "pages": [1]},
    ]
    (folder.parent / "questions.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return folder.parent


def test_a_folder_of_files_and_questions_is_scored(dataset, capsys):
    report = findry.evaluate_passages(dataset, ["bm25", "default"], limit=1, words=6)
    assert (report.means["default"], report.missing_ids) == (0, ["gone.txt"])
    assert "gone.txt" in str(report)
    main(["eval", str(dataset), "--passages", "1", "--words", "6", "--within-file", "--json"])
    assert json.loads(capsys.readouterr().out)["pipelines"]["default"]["by_question"] == [1, 0]


def test_a_question_with_no_evidence_is_named(dataset):
    (dataset / "questions.jsonl").write_text('{"query": "otters", "file": "zoo.txt"}')
    with pytest.raises(findry.SourceError, match=r"questions\.jsonl.*question 1 needs"):
        findry.evaluate_passages(dataset)
