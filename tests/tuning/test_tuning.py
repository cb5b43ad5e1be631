import json

import numpy as np
import pytest
from samples import THEMES, themed_documents

import findry
from findry.cli import main
from findry.evaluation.dataset import Dataset
from findry.ranking.pipeline_file import preset_names
from findry.ranking.retrieve.neuro_fuzzy import NeuroFuzzy
from findry.tuning import anfis, breeding, tuner

BAD = '[[stage]]\ntype = "boolean"\n'
QUERIES = {f"{name} {word}": word for name, words in THEMES.items() for word in words.split()}


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(breeding, "_PATIENCE", 1)


@pytest.fixture
def index(make):
    return make(*themed_documents(30))


@pytest.fixture
def themes():
    """All of a word's theme is relevant to it, which words alone can't find."""
    judgments = {id: {f"{id.split()[0]}-{at}": 1 for at in range(10)} for id in QUERIES}
    return Dataset("themes", QUERIES, judgments, [])


@pytest.mark.parametrize("name", preset_names())
def test_a_pipeline_survives_being_written(name, tmp_path):
    (tmp_path / "mine.toml").write_text(findry.Pipeline.load(name).to_toml())
    assert findry.Pipeline.load(tmp_path / "mine.toml") == findry.Pipeline.load(name)


def test_a_clear_gain_is_saved_used_copied_and_undone(index, themes, tmp_path):
    other, steps, plain = findry.open(index.path), [], index.search("rocket").ids
    result = findry.tune(index, themes, progress=lambda *step: steps.append(step))
    assert result.is_saved and result.after > 0.95 > result.before and steps
    assert (
        other.search("rocket").ids
        == other.search("rocket", pipeline=index.path / "pipeline.toml").ids
        != plain
    )
    index.backup(tmp_path / "copy")
    assert findry.open(tmp_path / "copy").pipeline == index.pipeline
    assert main(["tune", "--undo", "--index", str(index.path)]) == 0
    assert (other.search("rocket").ids, other.info()["pipeline"]) == (plain, "default")


def test_the_same_seed_gives_the_same_pipeline(index, themes):
    first, second = (findry.tune(index, themes, seed=3, save=False) for _ in range(2))
    assert first == second
    assert (index.info()["pipeline"], index.info()["models"]) == ("default", {})


def test_luck_on_seen_queries_isnt_saved_but_probabilities_are(index):
    generator = np.random.default_rng(0)
    judgments = {
        id: {str(generator.choice(index.search(word).ids)): 1} for id, word in QUERIES.items()
    }
    noise = Dataset("noise", QUERIES, judgments, [])
    result = findry.tune(index, noise)
    assert not result.is_saved and not (index.path / "pipeline.toml").exists()
    chances = [hit.probability for hit in index.search("rocket")]
    assert chances == sorted(chances, reverse=True) and 0.1 < np.mean(chances) < 0.25
    (run,) = findry.evaluate(noise, [index.pipeline], index=index).runs
    assert run.probability_error == pytest.approx(result.probability_error, abs=0.03)
    (index.path / "pipeline.toml").write_text(BAD)
    assert index.search("rocket")[0].probability is None


def test_a_bad_pipeline_is_replaced_even_with_no_time(index):
    (index.path / "pipeline.toml").write_text(BAD)
    queries = {one["id"]: one["text"] for one in index}
    result = findry.tune(
        index, Dataset("own", queries, {id: {id: 1} for id in queries}, []), minutes=1e-6
    )
    assert (result.is_saved, result.tried) == (True, 2)
    assert index.pipeline.stages[:6] == findry.Pipeline.load("default").stages[:6]


def test_generated_queries_only_propose(index, capsys, tmp_path):
    (index.path / "pipeline.toml").write_text(BAD)
    assert (
        main(["tune", "--json", "--output", str(tmp_path / "new.toml"), "--index", str(index.path)])
        == 0
    )
    result = json.loads(capsys.readouterr().out)
    assert (result["source"], result["is_saved"]) == ("generated queries", False) and result[
        "gain"
    ] > 0.2
    assert (index.path / "pipeline.toml").read_text() == BAD
    assert findry.Pipeline.load(tmp_path / "new.toml").stages


def test_feedback_teaches_only_past_the_threshold(index, themes, monkeypatch):
    monkeypatch.setattr(tuner, "MIN_FROM_FEEDBACK", 20)
    for user, source in [("ann", None), ("bob", "generated queries"), ("cy", "feedback")]:
        for id, word in QUERIES.items():
            index.feedback(user, themes.judgments[id], "like", word)
        assert not source or findry.tune(index, minutes=0.02).source == source
    assert b"rocket" not in b"".join(file.read_bytes() for file in index.path.glob("*.*"))


def test_too_few_judgments_say_so(index):
    with pytest.raises(findry.UsageError, match="at least 6"):
        findry.tune(index, Dataset("few", {"1": "rocket"}, {"1": {"space-1": 1}}, []))


def test_the_neuro_fuzzy_slopes_agree_with_differences():
    generator, start = np.random.default_rng(0), NeuroFuzzy()
    inputs = generator.random((5, 60)) * np.array(start.peaks)[:, 2:] * 1.2
    batch = anfis.Batch(
        inputs,
        np.ones(60),
        np.arange(60) // 3,
        np.arange(20) // 5,
        generator.random(20),
        np.full(20, 0.2),
    )
    values = np.concatenate(
        [np.log(np.diff(start.peaks)).ravel(), generator.normal(size=len(start.rules) + 1)]
    )
    steps = 1e-6 * np.eye(len(values))
    differences = [
        anfis.loss(start, values + step, batch)[0] - anfis.loss(start, values - step, batch)[0]
        for step in steps
    ]
    assert anfis.loss(start, values, batch)[1] == pytest.approx(
        np.array(differences) / 2e-6, abs=1e-5
    )


def test_fitting_turns_backward_rules_around(make):
    index = make(
        *(
            {"id": f"{word}{count}", "text": f"w{word} " * count + "x " * (9 - count)}
            for word in range(12)
            for count in (1, 2, 5)
        )
    )
    dataset = Dataset(
        "counts",
        {str(at): f"w{at}" for at in range(12)},
        {str(at): {f"{at}5": 1} for at in range(12)},
        [],
    )
    backward = findry.Pipeline(
        [NeuroFuzzy(rules=(("tf is low", 0.9), ("tf is medium", 0.5), ("tf is high", 0.1)))]
    )
    assert index.search("w3", pipeline=backward).ids[0] == "31"
    result = findry.tune(index, dataset, pipeline=backward)
    assert (result.after, index.search("w3", pipeline=result.pipeline).ids[0]) == (1, "35")


def test_a_learned_query_separates_and_runs_again(make, tmp_path, capsys):
    liked = [
        "solar panel roof",
        "solar panel price",
        "photovoltaic roof tiles",
        "photovoltaic grants",
    ]
    disliked = ["solar eclipse photos", "solar eclipse dates", "roof gutters"]
    index = make(*liked, *disliked, "photovoltaic panel guide", *themed_documents(60))
    learned = findry.learn_query(index, list("abcd"), ["e", "f", "g"])
    assert (learned.liked, learned.disliked) == (4, 0) and len(learned.query.split()) <= 5
    assert set(index.search(learned.query).ids) == set("abcdh")
    common = ["--index", str(index.path)]
    assert (
        main(
            [
                "learn-query",
                "--like",
                *"abcd",
                "--dislike",
                *"efg",
                "--save",
                str(tmp_path / "q"),
                *common,
            ]
        )
        == 0
    )
    assert capsys.readouterr().out.strip() == learned.query
    assert main(["search", "--saved", str(tmp_path / "q"), "--json", *common]) == 0
    assert json.loads(capsys.readouterr().out)["total"] == learned.total == 5
    with pytest.raises(findry.UsageError, match="liked"):
        findry.learn_query(index, ["nowhere"])
