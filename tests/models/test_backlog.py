"""Embeddings that fill in behind the documents."""

import io
import json

import pytest
from samples import WordEmbedder, themed_documents

import findry
from findry.models.embeddings import backlog

pytestmark = pytest.mark.contract


@pytest.fixture
def embedder():
    return WordEmbedder()


@pytest.fixture
def index(make, embedder):
    index = make(embedder=embedder)
    embedder.texts.clear()
    return index


def waiting(index):
    return index.info()["models"]["semantic"]["waiting"]


def test_a_sync_can_be_searched_before_anything_is_embedded(index, embedder, folder):
    folder.write("a.txt", "rocket orbit"), folder.write("b.txt", "butter oven")
    assert index.sync(folder, embed_seconds=0).awaiting_embeddings == waiting(index) == 2
    assert embedder.texts == []
    (hit,) = index.search("rocket")
    assert (hit.id, hit.snippet.text) == ("a.txt", "rocket orbit")
    assert "expected from its words" in str(hit.explain())
    assert [passage.text for passage in index.passages("oven")] == ["butter oven"]
    assert index.embed() == waiting(index) == 0
    (hit,) = index.search("a rocket orbit")  # the title and the text, as they are embedded
    assert "meaning: 1.000" in str(hit.explain())


def test_interrupted_embedding_resumes_after_a_restart(index, embedder, folder, monkeypatch):
    for at in range(10):
        folder.write(f"{at}.txt", f"rocket number{at}")
    monkeypatch.setattr(backlog, "BATCH_PASSAGES", 3)

    def interrupt(step, done, total):
        assert (step, total) == ("Embedding", 10)
        if done == 6:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        index.sync(folder, model_progress=interrupt)
    assert (len(index), waiting(index)) == (10, 4)
    reopened = findry.open(index.path, embedder=embedder)
    reopened.search("rocket")  # which checks the embedder
    embedder.texts.clear()
    report = reopened.sync(folder)
    assert (report.unchanged, report.awaiting_embeddings, len(embedder.texts)) == (10, 0, 4)


def test_filled_in_vectors_rank_like_those_made_at_once(index, make, embedder):
    documents = themed_documents(8)
    at_once = make(*documents, embedder=embedder)
    lines = "".join(f"{json.dumps(one)}\n" for one in documents)
    index.load(io.BytesIO(lines.encode()), embed_seconds=0)
    added = index.snapshot().added
    index.embed()
    assert index.snapshot().added == added  # so no model looks stale for it
    for query in ("rocket orbit", "butter"):
        assert index.search(query).scores == pytest.approx(at_once.search(query).scores)


def test_a_waiting_document_ranks_by_its_words_among_embedded_ones(index, folder):
    for at in range(30):
        folder.write(f"old{at}.txt", "rocket " * (1 + at % 5) + f"filler{at} " * 12)
    index.sync(folder)
    folder.write("best.txt", "rocket " * 13)
    folder.write("worst.txt", "rocket " + "padding " * 200)
    assert index.sync(folder, embed_seconds=0).awaiting_embeddings == 2
    ids = index.search("rocket", 50).ids
    assert "best.txt" in ids[:7] and ids[-1] == "worst.txt"  # six others are nearly as good


def test_a_changed_document_keeps_the_vectors_of_its_other_passages(index, embedder, folder):
    first, second = " ".join(["rocket"] * 40), " ".join(["butter"] * 40)
    folder.write("a.txt", f"{first}\n\n{second}")
    index.sync(folder)
    index.search("rocket")
    embedder.texts.clear()
    folder.write("a.txt", f"{first}\n\n{second} oven")
    assert index.sync(folder, embed_seconds=0).awaiting_embeddings == 0
    assert [text.split()[-1] for text in embedder.texts] == ["oven"]


def test_a_document_that_is_deleted_while_it_is_embedded_stays_deleted(index, folder):
    folder.write("a.txt", "rocket"), folder.write("b.txt", "butter")
    index.sync(folder, embed_seconds=0)
    index.embed(progress=lambda *step: index.delete(["a.txt"]))
    assert ([document["id"] for document in index], waiting(index)) == (["b.txt"], 0)


def test_training_an_index_that_exists_fills_in_behind(make, embedder):
    index = findry.open(make("rocket", "butter").path, embedder=embedder)
    index.train("semantic", embed_seconds=0)
    assert (waiting(index), index.search("rocket").ids) == (2, ["a"])
    index.train("semantic")
    assert waiting(index) == 0
