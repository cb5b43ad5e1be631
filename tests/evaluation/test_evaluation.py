import json
import math

import ir_measures
import numpy as np
import pytest
import samples

import findry
from findry.cli import main
from findry.evaluation.dataset import load_dataset
from findry.evaluation.measures import Confusion
from findry.evaluation.statistics import holm, paired_p_value

TEXTS = {"d1": "solar solar", "d2": "solar wind", "d3": "wind", "d4": "tide"}
QUERIES = {"1": "solar?", "2": "<b>zzzz</b>", "3": "unjudged"}
# Query 1 finds one of its two relevant documents, in second place. Query 2 finds nothing.
QRELS = [("1", "d2", 1), ("1", "absent", 1), ("1", "d1", 0), ("2", "d4", 1)]
EXPECTED = {
    "nDCG@10": 1 / math.log2(3) / (1 + 1 / math.log2(3)) / 2,
    "MAP": 1 / 8,
    "MRR": 1 / 4,
    "P@10": 1 / 20,
    "R@100": 1 / 4,
}


@pytest.fixture
def beir(folder):
    lines = (json.dumps({"_id": id, "text": text, "label": "zzzz"}) for id, text in TEXTS.items())
    folder.write("corpus.jsonl", "\n".join(lines))
    folder.write(
        "queries.jsonl",
        "\n".join(json.dumps({"_id": id, "text": text}) for id, text in QUERIES.items()),
    )
    rows = [("query-id", "corpus-id", "score"), *QRELS]
    folder.write("qrels/test.tsv", "\r\n".join("\t".join(map(str, row)) for row in rows))
    folder.write("qrels/train.tsv", "3\td3\t1")
    return folder


def test_a_beir_folder_scores_as_worked_out_by_hand(beir):
    report = findry.evaluate(beir, ["bm25"])
    assert report.means["bm25"] == pytest.approx(EXPECTED)
    assert (report.missing_ids, report.runs[0].confusion) == (["absent"], (1, 1, 2, 4))
    assert "not in the index, and so can't be found: 1 (absent)" in str(report)
    assert list(findry.evaluate(beir, ["bm25"], split="train").dataset.queries) == ["3"]


def test_judgments_that_a_spreadsheet_has_saved_give_the_same(beir):
    rows = "".join(f'"{grade}";"{id}";"{query}";ok\n' for query, id, grade in QRELS)
    beir.write("qrels/test.tsv", f"Score;Corpus ID;Query ID;Note\n{rows}")
    assert findry.evaluate(beir, ["bm25"]).means["bm25"] == pytest.approx(EXPECTED)


def test_a_trec_folder_gives_the_same(folder):
    folder.write(
        "docs/part1",
        "".join(f"<DOC><DOCNO>{id}</DOCNO>{text}</DOC>\n" for id, text in TEXTS.items()),
    )
    folder.write(
        "topics.txt",
        (
            "<top>\n<num> Number: 001\n<title> solar\n<desc> wind\n"
            "</top><top><num>2</num><title>zzzz</title></top>"
        ),
    )
    folder.write("qrels.txt", "".join(f"{query} 0 {id} {grade}\n" for query, id, grade in QRELS))
    report = findry.evaluate(folder, ["bm25"])
    assert (report.means["bm25"], report.doc_count) == (pytest.approx(EXPECTED), 4)


SHEETS = {
    "plain.csv": "solar,d2\nsolar,absent\nzzzz,d4",
    "headed.csv": "My checks;\nRelevant ID;Query\nd2;solar\n\nabsent; solar \nd4;zzzz".encode(
        "utf-16"
    ),
    "graded.tsv": "query\tid\tgrade\nsolar\td2\t1\nsolar\td1\t0\nsolar\tabsent\t1\nzzzz\td4\t1",
    "book.xlsx": samples.workbook(
        one=[["Query", "Id"], ["solar", "d2"], ["solar", "absent"], ["zzzz", "d4"]]
    ),
}


@pytest.mark.parametrize("name", SHEETS)
def test_a_sheet_about_ones_own_index_gives_the_same(make, folder, name):
    index = make(*({"id": id, "text": text} for id, text in TEXTS.items()))
    report = findry.evaluate(folder.write(name, SHEETS[name]), ["bm25"], index=index)
    assert report.means["bm25"] == pytest.approx(EXPECTED)


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("qrels/test.tsv", "1\td2\t1\n1\td3\tyes", {}, "test.tsv, line 2"),
        ("qrels/test.tsv", "9\td2\t1", {}, "ids of queries and judgments agree"),
        ("queries.jsonl", '{"text": "x"}', {}, "queries.jsonl, line 1"),
        ("corpus.jsonl", "{", {}, "corpus.jsonl, line 1"),
        ("x.txt", "", {"split": "dev"}, "--split"),
        ("x.txt", "", {"measures": ["nope"]}, "not a measure"),
    ],
)
def test_a_fault_in_a_data_set_is_named(beir, name, content, options, message):
    beir.write(name, content)
    with pytest.raises(findry.FindryError, match=message):
        findry.evaluate(beir, **options)


def test_the_command_prints_a_table_and_writes_its_files(beir, tmp_path, capsys):
    out = tmp_path / "out"
    pipelines = ["--pipeline", "bm25", "--pipeline", "boolean", "--pipeline", "bm25"]
    assert main(["eval", str(beir), *pipelines, "--output", str(out)]) == 0
    assert "wins  losses" in capsys.readouterr().out
    saved = json.loads((out / "report.json").read_text())["pipelines"]
    assert [
        saved["bm25-3"][name] for name in ("wins", "losses", "p", "queries_without_results")
    ] == [0, 0, 1, 1]

    # Every score of `boolean` ties, and trec_eval must still see them in Findry's order.
    qrels = [ir_measures.Qrel(*row) for row in QRELS]
    run = list(ir_measures.read_trec_run((out / "boolean.run").read_text()))
    assert ir_measures.calc_aggregate([ir_measures.RR], qrels, run)[ir_measures.RR] == 1 / 4

    findry.evaluate(beir, ["bm25"]).write(out)
    page = (out / "report.html").read_text()
    assert "<polyline" in page and "&lt;b&gt;zzzz" in page
    assert not any(outside in page for outside in ("http", "<script", "<link"))


def test_the_paired_test():
    assert paired_p_value(np.array([0.1] * 5 + [0])) == 2 / 2**5
    # 20 wins and 10 losses of one size: the sign test gives 0.0987.
    assert paired_p_value(np.array([1.0] * 20 + [-1.0] * 10)) == pytest.approx(0.0987, abs=0.01)
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


def test_a_published_confusion_matrix():
    rates = Confusion(
        true_positives=990, false_positives=20, false_negatives=10, true_negatives=980
    ).rates()
    expected = {"accuracy": 0.985, "precision": 0.980, "sensitivity": 0.990, "specificity": 0.980}
    assert rates == pytest.approx(expected, abs=5e-4)


def test_the_index_is_used_only_if_it_holds_the_data_sets_documents(beir, make, capsys):
    dataset, own = load_dataset(beir), make()
    dataset.fill(own)
    other = make(*(one | {"title": "", "text": "unrelated"} for one in own))
    for index, name in [(own, "tuned"), (other, "default")]:
        (index.path / "pipeline.toml").write_text('[[stage]]\ntype = "bm25"\nb = 0.1')
        assert main(["eval", str(beir), "--json", "--index", str(index.path)]) == 0
        assert f'"{name}"' in capsys.readouterr().out
    with pytest.raises(findry.UsageError, match="its own documents"):
        findry.tune(other, beir)


def test_a_pipeline_file_has_to_find_documents(tmp_path):
    (tmp_path / "mine.toml").write_text('[[stage]]\ntype = "feedback"')
    with pytest.raises(findry.UsageError, match="finds documents"):
        findry.Pipeline.load(tmp_path / "mine.toml")
