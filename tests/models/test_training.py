"""Training, folding in, staleness, and what a view shows of a model."""

import json

import pytest
from samples import THEMES, themed_documents

import findry
from findry.cli import main

MODELS = ["lsi", "plsa", "cplsa", "lda", "lthm"]
HIDDEN = [
    {"id": f"plot-{at}", "text": f"merger takeover acme rocket bid{at}", "access": "board"}
    for at in range(30)
]


def themes(ids):
    return {id.partition("-")[0] for id in ids}


@pytest.fixture
def index(make):
    return make(*themed_documents())


@pytest.mark.parametrize("name", MODELS)
def test_a_model_finds_other_words_folds_in_and_forgets(index, name):
    with pytest.raises(findry.ModelError, match=f"`findry train {name}`"):
        index.search("rocket", pipeline=name)
    assert index.train(name, size=3) == [name]
    index.add([{"id": "space-new", "text": "comet galaxy telescope"}, {"id": "x", "text": "zebra"}])
    index.delete(["space-0"])
    found = findry.open(index.path).search("rocket", 30, pipeline=name).ids
    assert (themes(found), len(found)) == ({"space"}, 30)
    assert "space-new" in found
    assert index.search("zebra", pipeline=name).ids == ["x"]


@pytest.mark.parametrize("name", ["centroid", "sem"])
def test_word_vectors_prefer_the_match_whose_other_words_are_related(index, name):
    assert index.train(name, size=3) == ["lsi"]
    index.add([{"id": "a", "text": "zebra butter oven"}, {"id": "b", "text": "zebra comet galaxy"}])
    only = {"id": ["a", "b"]}
    assert index.search("zebra rocket", filter=only, pipeline="bm25").ids == ["a", "b"]
    assert index.search("zebra rocket", filter=only, pipeline=name).ids == ["b", "a"]
    assert index.search("zebra", pipeline=name).ids == ["a", "b"]  # a word that LSI doesn't know


@pytest.mark.parametrize("name", [*MODELS, "cluster"])
def test_training_is_seeded_and_blind_to_the_order_of_writes(index, make, name):
    other = make(*themed_documents()[:40:-1])
    other.add(themed_documents()[:41])
    for one in (index, other):
        one.train(name, seed=4)
    first, second = (one.search("rocket oven", 20, pipeline=name) for one in (index, other))
    assert first.scores == pytest.approx(second.scores, abs=0.01)


def test_info_says_when_a_model_is_stale(index):
    index.train("lsi")
    index.add(themed_documents(10))
    assert not index.info()["models"]["lsi"]["stale"]
    index.delete([f"space-{at}" for at in range(20)])
    assert index.info()["models"]["lsi"]["stale"]
    index.train("lsi")
    assert index.info()["models"]["lsi"] == {
        "documents": 70,
        "seed": 0,
        "dimensions": 23,
        "stale": False,
    }


def test_compacting_leaves_no_deleted_word_in_a_model(index):
    index.add(HIDDEN)
    index.train("lda")
    index.train("clusters", size=7)
    index.delete(one["id"] for one in HIDDEN)
    before = index.clusters()
    index.compact()
    assert index.clusters() == before
    assert not any(b"takeov" in file.read_bytes() for file in index.path.glob("data/*"))


def test_models_follow_a_change_of_language(index):
    index.train("cluster", size=3)
    (index.path / "findry.toml").write_text('language = "de"')
    reopened = findry.open(index.path)
    reopened.add([{"id": name, "text": words} for name, words in THEMES.items()])
    assert all(reopened.labels(name) == reopened.labels(f"{name}-1") for name in THEMES)
    assert len(reopened.clusters()) == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"name": "lsa"}, 'Did you mean "'),
        ({"name": "lsi", "size": 0}, "size is"),
        ({"name": "lsi", "seed": -1}, "seed"),
        ({"name": "lsi", "model": "x"}, "no embeddings"),
        ({"name": "clusters", "size": 99}, "can't make"),
    ],
)
def test_bad_requests_say_why(index, arguments, message):
    with pytest.raises(findry.FindryError, match=message):
        index.train(**arguments)


def test_too_little_to_learn_from_is_an_error_and_a_little_is_enough(make):
    with pytest.raises(findry.ModelError, match="too little"):
        make("solar").train("lsi")
    tiny = make("solar panel", "solar panel", "", "wind")
    for name in [*MODELS, "cluster"]:
        tiny.train(name)
        assert tiny.search("wind", pipeline=name).ids[0] == "d"
    assert sum(group.size for group in tiny.clusters()) == 4
    assert tiny.train("pagerank") == []


def test_topics_and_clusters_are_named_in_the_documents_own_words(index):
    index.train("lda", size=3)
    index.train("cluster")
    for found in (index.topics(), index.clusters()):
        names = {
            name
            for one in found
            for name, words in THEMES.items()
            if set(one.keywords) <= set(words.split())
        }
        assert (names, len(found), len(found[0].keywords)) == (set(THEMES), 3, 8)


def test_cluster_and_category_are_filters_facets_and_orders(index):
    index.train("cluster")
    index.add([{"id": "space-new", "text": "comet galaxy", "category": "mine"}])
    number = index.labels("space-new")["cluster"]
    assert themes(index.search(f"cluster:{number}", 99).ids) == {"space"}
    facets = index.search("", filter={"cluster": number}, facets=["cluster", "category"]).facets
    assert facets == {"cluster": {number: 31}, "category": {f"cluster-{number}": 30, "mine": 1}}
    assert index.search("", sort="-cluster")[0].labels["cluster"] == 3
    assert index.delete(filter={"cluster": number}) == 31
    assert index.get("kitchen-0").keys() == {"id", "text"}


def test_the_cluster_preset_searches_only_the_nearest_clusters(index):
    index.add([{"id": "kitchen-odd", "text": "rocket salad flour butter oven recipe"}])
    index.train("cluster", size=3)
    assert themes(index.search("rocket orbit", 99, pipeline="cluster").ids) == {"space"}
    assert index.search("astronauts satelite", pipeline="cluster").total > 20


def test_a_view_shows_nothing_that_only_hidden_documents_taught(index):
    index.add(HIDDEN)
    for name in ("lsi", "lda", "cluster"):
        index.train(name, size=4)
    view = index.view()
    assert "takeover" in str(index.topics()) and "takeover" in str(index.clusters())
    shown = str([view.topics(), view.clusters(), view.categories(), view.related("space-1", 99)])
    assert not any(word in shown for word in ("merger", "takeover", "acme", "plot"))
    assert len(view.clusters()) == len(view.search("", facets="cluster").facets["cluster"]) == 3
    for name in ("lsi", "lda", "cluster"):
        assert view.search("takeover", pipeline=name).total == 0
    with pytest.raises(findry.DocumentError, match="No document"):
        view.keywords("plot-1")


def test_classifying_labels_the_rest_and_keeps_what_was_given(make):
    documents = themed_documents()
    for one in documents[:45]:
        one["label"] = one["id"].partition("-")[0]
    documents[0]["label"] = "kitchen"
    index = make(*documents)
    result = index.classify()
    assert (len(result.accuracies), result.labels) == (5, ["football", "kitchen", "space"])
    assert result.confusion == [[15, 0, 0], [0, 15, 1], [0, 0, 14]]
    index.add([{"id": "football-new", "text": "referee gives a penalty"}])
    reopened = findry.open(index.path)
    assert reopened.search("", facets="category").facets["category"] == {
        "kitchen": 31,
        "football": 31,
        "space": 29,
    }
    assert themes(reopened.search("", 99, filter="label:football").ids) == {"football"}
    assert (index.labels("space-0")["label"], index.get("space-20").get("label")) == (
        "kitchen",
        None,
    )
    assert index.classify().documents == 45
    assert index.search("label:football").total == 31
    with pytest.raises(findry.UsageError, match="guesses"):
        index.delete(filter="label:football")
    assert set(index.categories()[-1].keywords) <= set(THEMES["space"].split())


def test_a_view_sees_no_label_that_only_hidden_documents_have(index):
    index.add(one | {"team": "project-x"} for one in HIDDEN)
    index.add([{"id": f"p{at}", "text": "flour butter", "team": "bakers"} for at in range(5)])
    index.add([{"id": "open", "text": "merger takeover"}])
    index.classify("team")
    assert index.labels("open") == {"team": "project-x"}
    assert index.view().labels("open") == {}
    assert list(index.view().search("", facets="team").facets["team"]) == ["bakers"]
    assert index.view().search("", filter={"team": "project-x"}).total == 0


def test_a_classifier_can_learn_languages_by_their_letters(make):
    texts = {
        "fi": "kissa istuu matolla ja nukkuu koko päivän",
        "cy": "mae gath yn eistedd ar y llawr drwy dydd",
    }
    documents = [
        {"text": word, "lang": code} for code, text in texts.items() for word in text.split()
    ]
    index = make(*documents, "kissalla", language=None)
    assert index.classify("lang").unit == "letters"
    assert index.labels(chr(97 + len(documents))) == {"lang": "fi"}


@pytest.mark.parametrize(
    ("field", "message"),
    [("label", "No document has"), ("colr", "no document has"), ("access", "not a field")],
)
def test_a_field_that_cant_be_learned_says_why(index, field, message):
    with pytest.raises(findry.FindryError, match=message):
        index.classify(field)


def test_the_commands(make, capsys):
    index = make(*(one | {"label": one["id"][0]} for one in themed_documents()))

    def run(*arguments):
        assert main([*arguments, "--index", str(index.path)]) == 0
        return capsys.readouterr().out

    assert "Trained lsi (" in run("train", "lsi")
    assert "needs no training" in run("train", "bm25")
    assert len(json.loads(run("topics", "-k", "3", "--json"))) == 3
    assert "rocket" in run("topics") and "rocket" in run("clusters")
    assert "random forest" in run("classify")
    assert themes(hit["id"] for hit in json.loads(run("related", "space-1", "--json"))["hits"]) == {
        "space"
    }
    assert run("keywords", "space-1").split()[0] in THEMES["space"]
    assert "(from a model)" in run("show", "space-1")
    assert "clusters 3" in run("info")
