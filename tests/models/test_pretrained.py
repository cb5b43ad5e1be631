"""Search by meaning with the real models, which are downloaded on first use."""

import asyncio
import json
import os
import shutil
import subprocess
import sys

import numpy as np
import onnx
import pytest

import findry
from findry.document.parser import DocumentParser
from findry.langchain import FindryRetriever
from findry.models.embeddings.encoder import pretrained
from findry.models.embeddings.model import ENGLISH, MULTILINGUAL
from findry.models.embeddings.passages import passages_of
from findry.models.neural import hub
from findry.models.neural.sentences import SentenceModel
from findry.models.neural.transformer import transformer
from findry.settings import Schema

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


def linked_copy(source, folder):
    shutil.copytree(source, folder, copy_function=os.symlink)
    return folder


def model_with(folder, files):
    """The English model, with some of its settings replaced."""
    linked_copy(hub.fetched_folder(ENGLISH), folder)
    for name, settings in files.items():
        (folder / name).unlink(missing_ok=True)
        (folder / name).write_text(json.dumps(settings))
    return folder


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
    linked_copy(source, folder)
    index = findry.create(tmp_path / "index", semantic=folder)
    index.add(DOCUMENTS)
    model = SentenceModel(folder)
    assert (model.query_prefix, model.passage_prefix) == ("query: ", "passage: ")
    assert index.search("vehicle maintenance").ids[0] == "car"
    assert index.search("quantum chromodynamics on a lattice").total == 0
    (folder / "README.md").unlink()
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


def test_the_runtime_sets_up_no_telemetry(tmp_path):
    script = "import findry.models.neural.transformer"
    subprocess.run(
        [sys.executable, "-c", script],
        env={"HOME": str(tmp_path), "PYTHONPATH": os.pathsep.join(sys.path)},
        check=True,
    )
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "sentence",
    [
        "Die Krankenversicherungsbeiträge der Beschäftigten werden vierteljährlich überprüft.",
        "Страховые взносы работников пересматриваются ежеквартально уполномоченной комиссией.",
        "Työntekijöiden sairausvakuutusmaksut tarkistetaan neljännesvuosittain hallituksessa.",
        "직원들의 건강보험료는 분기마다 위원회에서 다시 검토되어 조정됩니다.",
        "เบี้ยประกันสุขภาพของพนักงานจะได้รับการทบทวนทุกไตรมาส",
        "x9f3-77ab/q1_zz#4 0x7fe3a9 ",
    ],
)
def test_no_passage_has_more_tokens_than_the_model_reads(sentence):
    folder, text = hub.fetched_folder(MULTILINGUAL), " ".join([sentence] * 60)
    document = {
        "title": sentence * 3,
        "text": text,
        "sections": [{"start": 0, "heading": text[:200]}],
    }
    contents = DocumentParser(Schema()).contents(document)
    spans = passages_of(contents, 170, pretrained(folder).token_limit)
    counts = [transformer(folder).count_tokens(span.wording(contents)) for span in spans]
    assert 90 < max(counts) <= 128
    covered = "".join(text[span.start : span.end] for span in spans if span.context)
    assert covered.replace(" ", "") == text.replace(" ", "")


def test_the_end_of_a_finnish_paragraph_is_found_by_meaning(tmp_path):
    filler = "Työntekijöiden sairausvakuutusmaksut tarkistetaan neljännesvuosittain hallituksessa. "
    index = findry.create(tmp_path, semantic="multilingual")
    index.add(
        [
            {"id": id, "text": filler * 10 + end}
            for id, end in [("a", ""), ("b", "Koira haukkuu ja heiluttaa häntäänsä. " * 4)]
        ]
    )
    (hit, *_) = index.search("a barking dog", pipeline="dense")
    assert hit.id == "b" and "Koira" in hit.snippet.text


@pytest.mark.parametrize(
    ("pooling", "expected"),
    [
        ({"pooling_mode_cls_token": True}, lambda rows: rows[0]),
        ({"pooling_mode": "lasttoken"}, lambda rows: rows[-1]),
        ({"pooling_mode_weightedmean_tokens": True}, lambda rows: [1, 2, 3, 4, 5] @ rows / 15),
        ({"pooling_mode_mean_sqrt_len_tokens": True}, lambda rows: rows.sum(0) / 5**0.5),
        ({"pooling_mode": "mean", "include_prompt": False}, lambda rows: rows[3:].mean(0)),
        (
            {"pooling_mode_mean_tokens": True, "pooling_mode_max_tokens": True},
            lambda rows: np.concatenate([rows.max(0), rows.mean(0)]),
        ),
    ],
)
def test_pooling_follows_the_models_settings(tmp_path, pooling, expected):
    model = SentenceModel(model_with(tmp_path / "model", {"1_Pooling/config.json": pooling}))
    rows = model.transformer.states("query: oil")
    assert model.embed("query: ", ["oil"])[0] == pytest.approx(expected(rows), abs=1e-5)


def test_a_default_prompt_and_lower_casing_are_honoured(tmp_path):
    tokenizer = hub.settings_in(hub.fetched_folder(ENGLISH) / "tokenizer.json")
    tokenizer["normalizer"]["lowercase"] = False
    files = {
        "tokenizer.json": tokenizer,
        "sentence_bert_config.json": {"do_lower_case": True},
        "config_sentence_transformers.json": {
            "prompts": {"any": "topic: ", "corpus": "text: "},
            "default_prompt_name": "any",
        },
    }
    model = SentenceModel(model_with(tmp_path / "model", files))
    assert (model.query_prefix, model.passage_prefix) == ("topic: ", "text: ")
    assert np.array_equal(*model.embed("", ["ENGINE OIL", "engine oil"]))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"1_Pooling/config.json": {"pooling_mode": "attention"}}, 'pools by "attention"'),
        ({"modules.json": [{"type": "models.Dense", "path": "2_Dense"}]}, "a Dense layer"),
        ({"modules.json": [{"type": "models.Pooling", "path": "9_Pool"}]}, "lacks its 9_Pool"),
    ],
)
def test_a_model_that_cannot_be_run_as_published_is_refused(tmp_path, files, message):
    with pytest.raises(findry.ModelError, match=message):
        findry.create(tmp_path / "index", semantic=model_with(tmp_path / "model", files))


def test_an_onnx_files_sentence_output_is_used(tmp_path):
    folder = linked_copy(hub.fetched_folder("Xenova/all-MiniLM-L6-v2"), tmp_path / "model")
    states = transformer(folder).states("oil")
    graph = onnx.load_from_string((file := folder / "onnx/model.onnx").read_bytes())
    pooled = onnx.helper.make_node(
        "ReduceMin", ["last_hidden_state"], ["sentence_embedding"], axes=[1], keepdims=0
    )
    graph.graph.node.append(pooled)
    graph.graph.output.append(onnx.helper.make_tensor_value_info(pooled.output[0], 1, None))
    file.unlink()
    onnx.save(graph, file)
    (folder / "modules.json").write_text('[{"type": "models.Dense", "path": "2_Dense"}]')
    assert SentenceModel(folder).embed("", ["oil"])[0] == pytest.approx(states.min(0), abs=1e-5)


@pytest.mark.parametrize("has_listing", [True, False])
def test_a_partly_filled_cache_is_never_used(tmp_path, has_listing):
    source = hub.fetched_folder(name := "intfloat/e5-small-v2")
    index = findry.create(tmp_path / "index", semantic=name)
    index.add(DOCUMENTS)
    assert index.info()["models"]["semantic"]["revision"] == source.name
    copy = linked_copy(source.parents[1], tmp_path / "cache" / source.parents[1].name)
    (copy / "snapshots" / source.name / "README.md").unlink()
    if not has_listing:
        shutil.rmtree(copy / "trees")
    offline = os.environ | {"HF_HUB_CACHE": str(copy.parent), "HF_HUB_OFFLINE": "1"}
    for arguments in (
        ["search", "oil", "--index", index.path],
        ["index", __file__, "--model", name, "--index", tmp_path / "new"],
    ):
        command = [sys.executable, "-m", "findry", *arguments]
        done = subprocess.run(command, env=offline, capture_output=True, text=True)
        assert (done.returncode, name in done.stderr) == (1, True), done.stderr
