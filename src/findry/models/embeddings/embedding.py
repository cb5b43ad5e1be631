"""Embeds documents as they are written."""

import numpy as np

from findry.backends.derived import Column
from findry.backends.similarity import quantised
from findry.backends.snapshot import Snapshot, StoredDocuments
from findry.document.model import Document
from findry.errors import ModelError
from findry.models.embeddings.encoder import Encoder
from findry.models.embeddings.model import Embeddings
from findry.models.model import Progress
from findry.models.registry import EMBEDDINGS
from findry.support.arrays import Array, Integers

_BATCH = 256


def embedded(
    snapshot: StoredDocuments,
    docs: Integers,
    model: Embeddings,
    encoder: Encoder,
    earlier: Snapshot | None,
    progress: Progress,
) -> Column:
    """The vectors of some documents' passages.

    A passage that the document also had in the `earlier` snapshot keeps its vector.
    """

    def wordings(owner: StoredDocuments, document: Document) -> list[str]:
        contents = owner.contents(document)
        return [span.wording(contents) for span in model.passages_of(contents)]

    known: dict[str, Array] = {"": np.zeros(model.dimensions, np.int8)}
    if earlier:
        found = earlier.find_all(snapshot.ids(docs))
        old = found[found >= 0]
        old_texts = (
            text for document in earlier.documents(old) for text in wordings(earlier, document)
        )
        known.update(zip(old_texts, earlier.column(EMBEDDINGS, old).rows, strict=False))
    texts = [wordings(snapshot, document) for document in snapshot.documents(docs)]
    new = list({text: None for doc_texts in texts for text in doc_texts if text not in known})
    for start in range(0, len(new), _BATCH):
        progress("Embedding", start, len(new))
        vectors = encoder.passages(new[start : start + _BATCH])
        if vectors.shape[1] != model.dimensions:
            raise ModelError(
                f"The embedder gave {vectors.shape[1]} dimensions, not {model.dimensions}."
            )
        known.update(zip(new[start : start + _BATCH], quantised(vectors), strict=True))
    rows = np.array([known[text] for doc_texts in texts for text in doc_texts])
    return Column(rows, np.array([len(doc_texts) for doc_texts in texts]))
