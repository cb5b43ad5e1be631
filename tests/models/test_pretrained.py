"""Search by meaning with the real models, which are downloaded on first use."""

import asyncio
import json
import os
import subprocess
import sys

import numpy as np
import pytest

import findry
from findry.langchain import FindryRetriever
from findry.models.embeddings.encoder import pretrained
from findry.models.embeddings.model import ENGLISH, MULTILINGUAL
from findry.models.neural import hub
from findry.models.neural.sentences import SentenceModel
from findry.models.neural.transformer import transformer

FILLER = (
    "The committee met on Tuesday to go through the minutes of its last meeting, agreed "
    "the budget for stationery, and noted that the car park is to be resurfaced in "
    "the spring, weather permitting."
)
DOCUMENTS = [
    {"id": "a-blank", "text": " "},
    {
        "id": "car",
        "title": "Garage notes",
        "text": "Change the automobile's engine oil yearly.",
        "year": 1,
    },
    {"id": "bread", "text": "Knead the dough, let it rise, and bake the loaf.", "year": 2},
    {"id": "tax", "text": "File the annual return with the revenue office by April.", "year": 2},
    {
        "id": "long",
        "title": "Minutes",
        "text": (
            f"{FILLER}\n\n{FILLER}\n\nEmployees who have a baby may stay at home on full "
            f"pay for six months, and either parent can take it.\n\n{FILLER}"
        ),
    },
    {"id": "secret", "text": "The physician prescribed pills for the patient.", "access": "board"},
]
GERMAN = "Der Hund schläft den ganzen Nachmittag im Garten unter dem alten Apfelbaum."


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    index = findry.create(tmp_path_factory.mktemp("semantic"), semantic=True)
    index.add(DOCUMENTS)
    return index


def test_the_built_graph_agrees_with_the_published_onnx_file():
    texts = [one["text"] for one in DOCUMENTS[1:]]
    ours, theirs = (
        pretrained(hub.fetched_folder(name)).passages(texts)
        for name in (ENGLISH, "Xenova/all-MiniLM-L6-v2")
    )
    assert (ours * theirs).sum(axis=1).min() > 0.98


def test_a_vector_depends_on_its_whole_text_and_on_no_other():
    encoder, long = pretrained(hub.fetched_folder(ENGLISH)), "word " * 150
    together = encoder.passages([long + "cats", long + "rockets", "a", "b \ud800"])
    assert np.array_equal(together[2], encoder.passages(["a"])[0])
    assert not np.allclose(together[0], together[1], atol=1e-3)


def test_the_cross_encoder_gives_its_published_score():
    model = transformer(hub.fetched_folder("cross-encoder/ms-marco-MiniLM-L6-v2"))
    answer = (
        "Berlin had a population of 3,520,031 registered inhabitants in an area of "
        "891.82 square kilometers."
    )
    assert model.logit("How many people live in Berlin?", answer) == pytest.approx(8.607, abs=0.2)


@pytest.mark.parametrize("pipeline", [None, "dense", "rerank"])
def test_other_words_find_a_document_and_other_subjects_none(index, pipeline):
    assert index.search("vehicle maintenance", pipeline=pipeline).ids[0] == "car"
    assert index.search("doctor's medicine", pipeline=pipeline).ids == ["secret"]
    assert index.view().search("doctor's medicine", pipeline=pipeline).ids == []
    assert "car" not in index.search("vehicle maintenance -oil", pipeline=pipeline).ids
    assert "car" not in index.search("vehicle maintenance year:2", pipeline=pipeline).ids
    for query in ("quantum chromodynamics on a lattice", "penguins of the south pole in spring"):
        assert index.search(query, pipeline=pipeline).total == 0
        assert index.search(f"{query} -zebra", pipeline=pipeline).total == 0


def test_a_marked_document_finds_its_like(index):
    assert index.search("tips").ids == []
    assert index.search("tips", relevant=["bread"]).ids[0] == "bread"


def test_the_best_passage_is_the_snippet(index):
    (hit,) = index.search("maternity leave", 1)
    assert (hit.id, hit.snippet.text[:25]) == ("long", "Employees who have a baby")
    assert index.passages("maternity leave", 1, words=5)[0].text == "Employees who have a baby"


def test_the_langchain_retriever_gives_passages(index):
    retriever = FindryRetriever(index=index.view(), k=1)
    (found,) = retriever.invoke("How long is maternity leave?")
    assert (found.metadata["id"], found.metadata["heading"]) == ("long", "Minutes")
    assert "six months" in found.page_content
    chain = retriever | (lambda documents: [one.metadata["id"] for one in documents])
    assert chain.batch(["making bread", "doctor's medicine"]) == [["bread"], []]
    assert asyncio.run(retriever.ainvoke("making bread", filter={"year": 1})) == []


def test_a_soft_field_and_related_documents_use_meaning(tmp_path):
    index = findry.create(tmp_path, "en", semantic=True)
    index.add(
        [
            {"id": 1, "kind": "sneakers", "text": "A kitten naps"},
            {"id": 2, "kind": "fridge", "text": "Sleeping cat"},
            {"id": 3, "kind": "lamp", "text": "Interest rates"},
        ]
    )
    assert index.search("kind:~footwear", pipeline="fuzzy").ids == ["1"]
    assert index.related(1).ids == ["2"]


def test_a_collection_that_stops_being_english_changes_its_model(tmp_path):
    index = findry.create(tmp_path, semantic=True)
    index.add(DOCUMENTS[:3])
    assert index.info()["models"]["semantic"]["model"] == ENGLISH
    index.add([{"id": "dog", "text": GERMAN}])
    assert index.info()["models"]["semantic"]["model"] == MULTILINGUAL
    assert index.search("a sleeping dog").ids[0] == "dog"
    assert index.search("Brot backen").ids[0] == "bread"
    assert index.search("Wie change ich beim Backen einen Teig?").ids[0] == "bread"


def test_a_model_in_a_folder_brings_its_own_prefixes_and_pooling(tmp_path):
    source, folder = hub.fetched_folder("intfloat/e5-small-v2"), tmp_path / "model"
    (folder / "1_Pooling").mkdir(parents=True)
    for file in filter(os.path.isfile, source.iterdir()):
        (folder / file.name).symlink_to(file)
    index = findry.create(tmp_path / "index", semantic=folder)
    index.add(DOCUMENTS)
    assert (pretrained(folder).query_prefix, pretrained(folder).passage_prefix) == (
        "query: ",
        "passage: ",
    )
    assert index.search("vehicle maintenance").ids[0] == "car"
    assert index.search("quantum chromodynamics on a lattice").total == 0
    (folder / "1_Pooling/config.json").write_text(json.dumps({"pooling_mode_cls_token": True}))
    assert np.array_equal(SentenceModel(folder)(["oil"])[0], transformer(folder).states("oil")[0])
    (folder / "tokenizer.json").unlink()
    with pytest.raises(findry.ModelError, match="isn't on this machine"):
        findry.open(index.path).search("oil")


def test_with_no_network_and_no_cache_nothing_changes(make, tmp_path):
    plain, offline = make("solar"), {"HF_HOME": str(tmp_path / "cache"), "HF_HUB_OFFLINE": "1"}
    before = (plain.path / "manifest.json").read_bytes()
    for arguments in (
        ["train", "semantic", "--index", plain.path],
        ["index", "--semantic", __file__, "--index", tmp_path / "new"],
    ):
        command = [sys.executable, "-m", "findry", *arguments]
        done = subprocess.run(command, env=os.environ | offline, capture_output=True, text=True)
        assert (done.returncode, "Can't download" in done.stderr) == (1, True), done.stderr
    assert (plain.path / "manifest.json").read_bytes() == before
    assert not (tmp_path / "new").exists()


def test_the_runtime_loads_after_the_graph_and_sets_up_no_telemetry(tmp_path):
    script = "import findry.backends.local.graph, findry.models.neural.transformer"
    subprocess.run(
        [sys.executable, "-c", script],
        env={"HOME": str(tmp_path), "PYTHONPATH": os.pathsep.join(sys.path)},
        check=True,
    )
    assert list(tmp_path.iterdir()) == []
