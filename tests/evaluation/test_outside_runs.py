"""Other people's runs, functions and files, and agreement with the standard tools."""

import json
import random
import sys

import ir_measures
import pytest

import findry
from findry.cli import main
from findry.evaluation.measures import RECALL_LEVELS, Scorer

MEASURES = [
    "nDCG",
    "nDCG@5",
    "MAP",
    "AP(rel=2)@7",
    "MRR",
    "RR@3",
    "P@5",
    "R@10",
    "R(rel=2)@50",
    "Rprec",
    "Success@1",
]


def standard_means(measures, qrels, run):
    parsed = list(map(ir_measures.parse_measure, measures))
    judged, found = ir_measures.read_trec_qrels(str(qrels)), ir_measures.read_trec_run(str(run))
    means = ir_measures.calc_aggregate(parsed, list(judged), list(found))
    return pytest.approx({name: means[one] for name, one in zip(measures, parsed, strict=True)})


@pytest.fixture
def marco(folder):
    folder.write(
        "collection.tsv", '1\t"Solar power on roofs\n2\twind power\nmy file\tsolar solar\n3\tcoal\n'
    )
    folder.write("queries.dev.tsv", "1\tsolar\n2\tpower\n3\tcoal\n4\twind\n")
    folder.write("qrels.dev.tsv", "1\t0\tmy%20file\t1\n2\t0\t1\t2\n3\t0\t3\t0\n9\t0\t2\t1\n")
    return folder


def test_each_measure_is_trec_evals(monkeypatch):
    generator, ids = random.Random(0), list(map(str, range(40)))
    judgments = {
        str(query): {
            id: generator.choice([-1, 0, 0, 1, 2, 3])
            for id in generator.sample(ids, 1 + query % 30)
        }
        for query in range(120)
    }
    judgments = {query: grades for query, grades in judgments.items() if max(grades.values()) >= 0}
    rankings = {query: generator.sample(ids, generator.randrange(40)) for query in judgments}
    run = {
        query: {id: -float(at) for at, id in enumerate(found)}
        for query, found in rankings.items()
        if found
    }
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "ir_measures", None)
        values = Scorer(MEASURES, judgments).by_query(rankings)
        with pytest.raises(findry.UsageError, match="`measures` extra"):
            Scorer(["Bpref"], judgments)
    values |= Scorer(["Bpref"], judgments).by_query(rankings)
    for name in [*MEASURES, "Bpref", *(f"IPrec@{level}" for level in RECALL_LEVELS)]:
        metrics = ir_measures.iter_calc([ir_measures.parse_measure(name)], judgments, run)
        expected = {metric.query_id: metric.value for metric in metrics}
        assert values[name].tolist() == pytest.approx([expected[query] for query in judgments]), (
            name
        )


def test_a_written_run_scores_the_same_in_ir_measures_and_when_read_back(marco, tmp_path):
    report = findry.evaluate(marco, ["boolean", "bm25:k1=0.9"], measures=MEASURES)
    assert report.means["bm25:k1=0.9"]["MRR"] == (1 + 1 / 2 + 0 + 0) / 4
    assert (report.unanswerable, report.missing_ids, report.doc_count) == (["3"], [], 4)
    assert "no relevant document, and so score 0: 1 (3)" in str(report)
    report.write(out := tmp_path / "out")
    for name, file in zip(report.means, ["boolean.run", "bm25%3Ak1=0.9.run"], strict=True):
        for qrels in (marco / "qrels.dev.tsv", out / "scored.qrels"):
            assert report.means[name] == standard_means(MEASURES, qrels, out / file)
        again = findry.evaluate(marco, runs=out / file, measures=MEASURES)
        assert list(again.means.values()) == [report.means[name]]


def test_an_outside_run_stands_beside_pipelines_with_trec_evals_ties(marco, tmp_path, capsys):
    (run := tmp_path / "theirs.txt").write_text(
        "2 Q0 1 1 5.0 x\r\n2 Q0 2 2 5.0 x\r\n9 Q0 2 1 1 x\r\n"
    )
    command = [
        "eval",
        str(marco),
        "--run",
        str(run),
        "--measure",
        "MRR",
        "--json",
        "--output",
        str(tmp_path),
    ]
    for more, names in (([], ["theirs"]), (["--pipeline", "bm25"], ["bm25", "theirs"])):
        assert main(command + more) == 0
        systems = json.loads(capsys.readouterr().out)["pipelines"]
        assert list(systems) == names
        assert systems["theirs"]["measures"] == standard_means(
            ["MRR"], marco / "qrels.dev.tsv", run
        )


@pytest.mark.parametrize(
    ("content", "cause"),
    [("1 Q0 a 1 high x", "line 1"), ("", "empty"), ("77 Q0 a 1 1 x", "none of these queries")],
)
def test_a_bad_run_says_why(marco, tmp_path, content, cause):
    (run := tmp_path / "bad.run").write_text(content)
    with pytest.raises(findry.FindryError, match=f"bad.run.*{cause}"):
        findry.evaluate(marco, runs=[run])


def test_a_function_is_a_system(marco, make):
    def listed(query):
        return [2, 1, 1]

    index = make({"id": "1", "text": "power"})
    systems = [
        listed,
        lambda query: {"1": 0.1, "2": 0.9},
        lambda query: [("2", 0), ("1", 0)],
        index.search,
    ]
    means = findry.evaluate(marco, systems, measures="MRR").means
    assert {name: row["MRR"] * 4 for name, row in means.items()} == {
        "listed": 0.5,
        "function": 0.5,
        "function-3": 0.5,
        "search": 1,
    }
    with pytest.raises(findry.UsageError, match="This one gave None"):
        findry.evaluate(marco, lambda query: None)


def test_runs_are_written_for_queries_with_no_judgments(marco, make, tmp_path):
    def queries_in(*arguments):
        assert (
            main(["eval", *map(str, arguments), "--pipeline", "bm25", "--output", str(tmp_path)])
            == 0
        )
        return {line.split()[0] for line in (tmp_path / "bm25.run").read_text().splitlines()}

    assert queries_in(marco) == set("123")
    assert queries_in(marco, "--unjudged") == set("1234")
    assert queries_in(marco / "queries.dev.tsv", "--unjudged", "--index", make("wind").path) == {
        "4"
    }
    (marco / "qrels.dev.tsv").unlink()
    assert queries_in(marco) == set("1234")


@pytest.mark.parametrize(("query", "first"), [("solar  power", "2"), ("solar", "1")])
def test_a_query_is_kept_from_itself_only_if_it_is_a_document(folder, query, first):
    folder.write("collection.tsv", "1\tsolar power\n2\tsolar power on roofs\n")
    folder.write("queries.tsv", f"1\t{query}\n")
    folder.write("qrels.tsv", "1 0 2 1\n")
    assert findry.evaluate(folder, "bm25").runs[0].rankings["1"][0] == first


@pytest.mark.slow
def test_two_embedding_models_share_a_table(marco, make):
    names = ["dense:model=multilingual", "dense", "dense:model=english"]
    multilingual, automatic, english = (run.scores for run in findry.evaluate(marco, names).runs)
    assert multilingual != english and automatic in (english, multilingual)
    with pytest.raises(findry.ModelError, match="multilingual"):
        make("solar", semantic="english").search("solar", pipeline=names[0])
