from dataclasses import dataclass

import numpy as np
import pytest

import findry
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
