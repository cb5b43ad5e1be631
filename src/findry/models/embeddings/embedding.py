"""Embeds documents as they are written, or marks them to be embedded later."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from findry.backends.derived import WAITING, Column, joined
from findry.backends.similarity import quantised
from findry.backends.snapshot import Snapshot, StoredDocuments
from findry.document.model import Document
from findry.errors import ModelError
from findry.models.embeddings.encoder import Encoder
from findry.models.embeddings.model import Embeddings
from findry.models.embeddings.passages import Span
from findry.models.model import Progress
from findry.models.registry import EMBEDDINGS
from findry.support.arrays import Array, Integers

_BATCH = 256


class Embedding(NamedTuple):
    """How one write gets its vectors."""

    model: Embeddings
    encoder: Callable[[], Encoder]
    earlier: Snapshot | None  # whose documents' passages keep their vectors
    known: Mapping[str, Array]  # vectors that were made before the write, by their passages
    defers: bool  # whether a document that has no vectors yet goes on waiting for them


def embedded(
    snapshot: StoredDocuments, docs: Integers, how: Embedding, progress: Progress
) -> Column:
    """The vectors of some documents' passages."""
    model, known, has_vectors = how.model, dict(how.known), np.zeros(len(docs), bool)
    if earlier := how.earlier:
        found = earlier.find_all(snapshot.ids(docs))
        has_vectors = found >= 0
        has_vectors[has_vectors] = ~earlier.column(EMBEDDINGS, found[has_vectors]).is_waiting
        old = found[has_vectors]
        old_texts = (
            text
            for document in earlier.documents(old)
            for _, text in worded_spans(earlier, document, model)
        )
        known.update(zip(old_texts, earlier.column(EMBEDDINGS, old).rows, strict=False))
    is_due = has_vectors | (not how.defers)
    each = [
        worded_spans(snapshot, document, model) for document in snapshot.documents(docs[is_due])
    ]
    passages = [passage for of_document in each for passage in of_document]
    if new := [text for _, text in passages if text not in known]:
        known |= vectors_of(new, model, how.encoder(), progress)
    due = Column(
        np.array([known[text] for _, text in passages], np.int8).reshape(-1, model.dimensions),
        np.array(list(map(len, each)), np.int64),
        np.array([span[:3] for span, _ in passages], np.int32).reshape(-1, 3),
    )
    waiting = Column.of(np.zeros((1, model.dimensions), np.int8))
    waiting = waiting._replace(spans=np.array([[WAITING, 0, 0]], np.int32))
    return joined([due, waiting]).select(np.where(is_due, np.cumsum(is_due) - 1, len(each)))


def worded_spans(
    owner: StoredDocuments, document: Document, model: Embeddings
) -> list[tuple[Span, str]]:
    """A document's passages, each with the text that is embedded for it."""
    contents = owner.contents(document)
    return [(span, span.wording(contents)) for span in model.passages_of(contents)]


def vectors_of(
    texts: Iterable[str], model: Embeddings, encoder: Encoder, progress: Progress
) -> dict[str, Array]:
    """The stored form of each text's vector. An empty text has no direction."""
    found: dict[str, Array] = {"": np.zeros(model.dimensions, np.int8)}
    new = list({text: None for text in texts if text})
    for start in range(0, len(new), _BATCH):
        progress("Embedding", start, len(new))
        vectors = encoder.passages(new[start : start + _BATCH])
        if vectors.shape[1] != model.dimensions:
            raise ModelError(
                f"The embedder gave {vectors.shape[1]} dimensions, not {model.dimensions}."
            )
        found.update(zip(new[start : start + _BATCH], quantised(vectors), strict=True))
    return found
