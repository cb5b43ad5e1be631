"""Embeddings from the caller's own function, which shows what is embedded and when."""

import numpy as np
import pytest
from samples import WordEmbedder, themed_documents

import findry
from findry.backends.local import columns, snapshot
from findry.backends.local.sketches import Sketches
from findry.backends.similarity import cosines, quantised
from findry.document.parser import DocumentParser
from findry.models.embeddings.passages import passages_of
from findry.ranking.retrieve.dense import DenseRetrieval
from findry.settings import Schema


@pytest.fixture
def embedder():
    return WordEmbedder()


@pytest.fixture
def index(tmp_path, embedder):
    index = findry.create(tmp_path / "index", "en", embedder=embedder)
    embedder.texts.clear()
    return index


def cuts(document, words=50):
    contents = DocumentParser(Schema()).contents(document)
    return [span.wording(contents) for span in passages_of(contents, words)]


def test_byte_cosines_are_close_to_the_real_ones():
    rows = np.random.default_rng(0).normal(size=(20, 384))
    real = rows @ rows[3] / np.linalg.norm(rows, axis=1) / np.linalg.norm(rows[3])
    assert cosines(quantised(rows), rows[3]) == pytest.approx(real, abs=0.003)
    assert cosines(np.zeros((1, 384), np.int8), rows[3]) == [0]


def test_passages_cover_the_text_and_end_with_sentences():
    text = " ".join(f"Sentence number {at} goes on for eight words." for at in range(40))
    found = cuts({"text": text})
    assert " ".join(found) == text
    assert all(one.endswith("words.") and 25 < len(one.split()) <= 50 for one in found)


def test_passages_stand_under_their_title_and_heading():
    document = {
        "title": "Pets",
        "text": "Cats purr. Dogs bark.",
        "sections": [{"start": 11, "heading": "Hounds"}],
    }
    assert cuts(document) == ["Pets Cats purr.", "Pets Hounds Dogs bark."]
    assert cuts({"name": "Lamp", "colour": "red"}) == ["red Lamp"]
    assert cuts({"year": 2020}) == [""]
    assert len(cuts({"text": "図書館で勉強します。" * 100})) >= 10


def test_vectors_follow_their_documents_through_merges_and_are_made_once(index, embedder, no_fsync):
    for document in (documents := themed_documents(14)):
        index.add([document])
    index.delete(["space-0"])
    index.compact()
    assert len(embedder.texts) == len(documents) + 2  # and two to check the embedder by
    for document in documents[1:]:
        (hit,) = index.search(document["text"], 1, pipeline="dense")
        assert (hit.id, hit.explain().parts[-1].description) == (document["id"], "meaning: 1.000")


def test_a_replaced_document_embeds_only_its_new_passages(index, embedder):
    first, second = " ".join(["rocket"] * 40), " ".join(["butter"] * 40)
    index.add([{"id": "a", "text": f"{first}\n\n{second}"}])
    index.search("rocket")
    embedder.texts.clear()
    index.add([{"id": "a", "text": f"{first}\n\n{second} oven", "year": 1}])
    assert embedder.texts == [f"{second} oven"]


def test_a_failing_embedder_commits_nothing(tmp_path):
    def fragile(texts):
        return [[np.nan] * 64 for _ in texts] if "bad" in texts else WordEmbedder()(texts)

    index = findry.create(tmp_path / "index", embedder=fragile)
    index.add([{"id": "a", "text": "good"}])
    with pytest.raises(findry.ModelError, match="finite numbers"):
        index.add([{"id": "a", "text": "bad"}])
    assert index.get("a")["text"] == "good"


@pytest.mark.parametrize(
    ("other", "message"),
    [(WordEmbedder(32), "32 dimensions"), (WordEmbedder(salt="x"), "not the embedder")],
)
def test_another_embedder_is_an_error(index, other, message):
    index.add(themed_documents(3))
    with pytest.raises(findry.ModelError, match=message):
        findry.open(index.path, embedder=other)


def test_without_its_embedder_an_index_still_searches_by_words_and_deletes(index):
    index.add(themed_documents(6))
    bare = findry.open(index.path)
    for call in (lambda: bare.search("rocket"), lambda: bare.add([{"id": "x", "text": "x"}])):
        with pytest.raises(findry.ModelError, match="`embedder`"):
            call()
    assert bare.delete(["space-0"]) == 1
    assert bare.search("flour butter oven", pipeline="default").total == 2


def test_an_index_gains_embeddings_by_training(make, embedder):
    plain = make(*themed_documents(9))
    with pytest.raises(findry.ModelError, match="findry train semantic"):
        plain.search("rocket", pipeline="dense")
    index, steps = findry.open(plain.path, embedder=embedder), []
    assert index.train("dense", progress=lambda *step: steps.append(step)) == ["semantic"]
    assert steps[0] == ("Embedding", 0, 9)
    assert "meaning" in str(index.search("rocket orbit")[0].explain())


def test_other_field_names_are_embedded_again(index, embedder):
    index.add([{"id": "a", "text": "rocket", "blurb": "butter"}])
    (index.path / "findry.toml").write_text('language = "en"\n[fields]\ntitle = "blurb"')
    embedder.texts.clear()
    assert findry.open(index.path, embedder=embedder).search("rocket").ids == ["a"]
    assert "butter rocket" in embedder.texts


def test_the_sketches_keep_filters_deletes_and_nearly_all_neighbours(index, monkeypatch):
    monkeypatch.setattr(columns, "SKETCHED_ROWS", 100)
    monkeypatch.setattr(columns, "MIN_SHORTLIST", 100)
    index.add(
        one | {"half": at % 2, "rare": at % 50} for at, one in enumerate(themed_documents(1500))
    )
    index.delete([f"space-{at}" for at in range(100)])
    few = findry.Pipeline([DenseRetrieval(1, 0, depth=10)])

    def scores(filter):
        results = index.search("rocket orbit moon", pipeline=few, filter=filter)
        assert all(hit.document[name] == value for hit in results for name, value in filter.items())
        assert all(hit.id in index for hit in results)
        return results.scores

    filters = [{}, {"half": 1}, {"rare": 3}]
    exact, searched = list(map(scores, filters)), []
    monkeypatch.setattr(snapshot, "EXACT_ROWS", 100)
    monkeypatch.setattr(
        Sketches,
        "nearest",
        lambda *given, real=Sketches.nearest: searched.append(1) or real(*given),
    )
    for filter, wanted in zip(filters, exact, strict=True):
        assert scores(filter) == pytest.approx(wanted, abs=0.02)
    assert len(searched) == 2
    index.check()


@pytest.mark.parametrize("width", [3, 64, 700])
def test_a_shortlist_holds_the_nearest_rows_even_if_all_point_much_the_same_way(width):
    generator = np.random.default_rng(0)
    vectors = generator.normal(size=(3020, min(width, 20))) @ generator.normal(
        size=(min(width, 20), width)
    )
    rows, queries = np.split(quantised(vectors + 3 * vectors.std()), [3000])
    sketches, allowed = Sketches.of(rows), np.arange(3000) % 3 > 0
    kept = []
    for query in queries:
        shortlist = sketches.nearest(query, allowed, 200)
        assert len(set(shortlist)) == 200 and allowed[shortlist].all()
        kept += np.isin(np.argsort(-cosines(rows, query) * allowed)[:10], shortlist).tolist()
    assert np.mean(kept) > 0.97
    assert len(sketches.nearest(queries[0], allowed, 10**6)) == 2000
    assert sketches.belong_to(rows) and not sketches.belong_to(rows[1:])


@pytest.mark.local
def test_an_embedder_may_treat_queries_and_documents_differently(make):
    class TwoSided:
        def embed_documents(self, texts):
            return [[1.0, "oven" in text, "rocket" in text] for text in texts]

        def embed_query(self, text):
            return [0.1, text == "cooking", text == "space"]

    index = make("oven", "rocket", embedder=TwoSided())
    assert index.search("space", pipeline=findry.Pipeline([DenseRetrieval()])).ids[0] == "b"
    assert index.search("oven rocket", vector=[0, 1, 0]).ids == ["a", "b"]
    assert index.search("oven rocket", vector=[0, 0, 1]).ids == ["b", "a"]
    with pytest.raises(findry.UsageError, match="embed_query"):
        make(embedder=object())


def test_an_update_embeds_only_the_passages_that_changed(make):
    embedded = []

    def embedder(texts):
        embedded.extend(texts)
        return [[1.0, len(text), text.count("o")] for text in texts]

    kept, old, new = (" ".join([word] * 15) for word in ("butter", "oven", "rocket"))
    index = make(f"{kept}\n\n{old}", embedder=embedder, passage_words=20)
    assert {kept, old} <= set(embedded)
    index.update([{"id": "a", "year": 2020}])
    index.search("oven")
    embedded.clear()
    index.update([{"id": "a", "year": 2021}])
    index.update([{"id": "a", "text": f"{kept}\n\n{new}"}])
    assert embedded == [new]

    settings = index.path / "findry.toml"
    settings.write_text(settings.read_text().replace("passage_words = 20", "passage_words = 50"))
    findry.open(index.path, embedder=embedder).train("semantic")
    assert any(kept in text and new in text for text in embedded)


def test_passages_by_meaning_grow_to_their_size_and_never_overlap(index):
    paragraphs = [" ".join([word] * 40) for word in ("butter", "oven", "rocket", "orbit", "flour")]
    index.add([{"id": "a", "text": (text := "\n\n".join(paragraphs))}])
    found = index.passages("rocket", words=100)
    assert (len(found[0].text.split()), found[0].text.count("rocket")) == (80, 40)
    assert sum(len(one.text.split()) for one in found) <= len(text.split())
    assert [one.text for one in index.passages("rocket", words=500)] == [text]
