from dataclasses import dataclass

import numpy as np
import pytest

import findry
from findry.ranking.registry import stage_name
from findry.ranking.retrieve.bm25 import BM25


def test_a_toml_file_is_the_pipeline_that_python_would_build(tmp_path):
    (file := tmp_path / "mine.toml").write_text('[[stage]]\ntype = "bm25"\nb = 0.3')
    assert (
        findry.Pipeline.load(file)
        == findry.Pipeline.load(str(file))
        == findry.Pipeline([BM25(b=0.3)])
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[[stage]]\ntype = "bm52"', 'Did you mean "bm25"'),
        ('[[stage]]\ntype = "os.system"', "no known type"),
        ('[[stage]]\ntype = "bm25"\nk = 1', 'stage 1 \\(bm25\\) has no "k". Did you mean "k1"'),
        ('[[stage]]\ntype = "bm25"\nb = 2', "b must be a number from 0 to 1"),
        ('[[stage]]\ntype = "wording"\ndepth = 1.5', "depth must be a whole number"),
        ('[[stages]]\ntype = "bm25"', 'Did you mean "stage"'),
        ('extends = "../mine"', "There is no pipeline"),
        ('extends = "default"\nwithout = ["tpyos"]', 'Did you mean "typos"'),
        ("", "needs a stage"),
    ],
)
def test_a_bad_pipeline_names_its_bad_key(tmp_path, text, message):
    (file := tmp_path / "bad.toml").write_text(text)
    with pytest.raises(findry.UsageError, match=f"bad.toml: .*{message}"):
        findry.Pipeline.load(file)


def test_an_unknown_preset_suggests_the_nearest(make):
    with pytest.raises(findry.UsageError, match='Did you mean "default"'):
        make().search("x", pipeline="defualt")


@dataclass(frozen=True)
class LastFirst:
    depth: int = 3

    def apply(self, search):
        bonus = np.arange(len(search.ranking.docs[: self.depth]), dtype=float)
        return search.with_ranking(search.ranking.with_bonuses({"lateness": bonus}))


def test_pages_past_the_reranked_depth_go_on_in_first_stage_order(make):
    index, pipeline = make(*["solar"] * 6), findry.Pipeline([BM25(), LastFirst()])
    pages = [index.search("solar", 2, offset, pipeline=pipeline) for offset in (0, 2, 4)]
    assert [page.ids for page in pages] == [["c", "b"], ["a", "d"], ["e", "f"]]
    assert "2.0000  lateness" in str(pages[0][0].explain())


@dataclass(frozen=True)
class EveryMatch:
    def apply(self, search):
        docs = search.snapshot.matches(search.query)
        return search.with_scores(docs, np.ones(len(docs)), lambda doc: findry.Explanation(1, ""))


@pytest.mark.parametrize("retriever", [BM25(), EveryMatch()])
def test_a_users_reranker_never_reorders_a_sorted_search(make, retriever):
    index = make(*({"text": "solar", "year": year} for year in (2, 3, 1)))
    pipeline = findry.Pipeline([retriever, LastFirst()])
    assert index.search("solar", pipeline=pipeline).ids == ["c", "b", "a"]
    assert index.search("solar", pipeline=pipeline, sort="-year").ids == ["b", "a", "c"]


def test_a_file_changes_the_preset_that_it_extends(tmp_path):
    (file := tmp_path / "mine.toml").write_text(
        'extends = "rm3"\nwithout = ["wording", "fold"]\n'
        'stage = [{type = "bm25f", b = 0.3}, {type = "priors"},'
        '{type = "likeness", before = "feedback"}]'
    )
    stages = findry.Pipeline.load(file).stages
    names = [
        "synonyms",
        "typos",
        "loose-forms",
        "bm25f",
        "likeness",
        "feedback",
        "bm25f",
        "best-section",
        "as-typed",
        "file-names",
        "priors",
    ]
    assert list(map(stage_name, stages)) == names
    assert (stages[3].b, stages[6].b) == (0.3, 0.3)
