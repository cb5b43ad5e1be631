"""Where an open index gets its encoder, and the check that it is the one that made its vectors."""

import numpy as np

from findry.backends.bm25 import Bm25Params
from findry.backends.similarity import cosines
from findry.backends.snapshot import Snapshot
from findry.errors import ModelError, UsageError
from findry.models.embeddings.encoder import AnyEmbedder, Encoder, own_encoder, pretrained
from findry.models.embeddings.model import ENGLISH, MULTILINGUAL, Embeddings, full_name
from findry.models.neural import hub
from findry.models.registry import EMBEDDINGS
from findry.query.tree import EVERYTHING, Listed, Not

_MIN_ENGLISH = 0.8  # of the documents, for the English model
_MIN_AGREEMENT = 0.98


class EncoderSource:
    def __init__(self, embedder: AnyEmbedder | None, passage_words: int) -> None:
        self.passage_words = passage_words
        self._own = None if embedder is None else own_encoder(embedder)
        self._checked: tuple[str, Encoder] | None = None

    @property
    def has_own(self) -> bool:
        return self._own is not None

    def require_own(self, snapshot: Snapshot) -> None:
        """Check that the caller's embedder made the snapshot's vectors."""
        assert self._own
        _check(snapshot, Embeddings.of(snapshot, EMBEDDINGS), self._own)

    def fits(self, snapshot: Snapshot) -> bool:
        try:
            self.encoder(snapshot)
        except ModelError:
            return False
        return True

    def new_model(self, choice: object, languages: dict[str, int]) -> Embeddings:
        """Download a model if need be. `choice` names one, or is None to leave that to Findry."""
        if self._own:
            if choice is not None:
                raise UsageError("Give either an embedder or a model's name, not both.")
            dimensions, unrelated, alike = self._own.measure()
            return Embeddings(None, False, dimensions, self.passage_words, unrelated, alike)
        if choice is None:
            name = suited_to(languages)
            if not languages and not hub.cached_folder(name) and hub.cached_folder(MULTILINGUAL):
                name = MULTILINGUAL
        else:
            name = full_name(choice)
        folder = hub.fetched_folder(name)
        dimensions, unrelated, alike = pretrained(folder).measure()
        return Embeddings(
            name,
            choice is None,
            dimensions,
            self.passage_words,
            unrelated,
            alike,
            has_token_limit=True,
            revision=hub.revision_of(name, folder),
            files=hub.settings_files(folder),
        )

    def encoder(self, snapshot: Snapshot) -> Encoder:
        """The one that made the snapshot's vectors. This never uses the network."""
        model, checked = Embeddings.of(snapshot, EMBEDDINGS), self._checked
        if checked and checked[0] == snapshot.models[EMBEDDINGS].version:
            return checked[1]
        encoder = self.unchecked(model)
        if snapshot.remembered(self._check):
            self._checked = snapshot.models[EMBEDDINGS].version, encoder
        return encoder

    def unchecked(self, model: Embeddings) -> Encoder:
        return self._own or model.encoder

    def _check(self, snapshot: Snapshot) -> bool:
        model = Embeddings.of(snapshot, EMBEDDINGS)
        return _check(snapshot, model, self.unchecked(model))


def suited_to(languages: dict[str, int]) -> str:
    is_english = languages.get("en", 0) >= _MIN_ENGLISH * sum(languages.values())
    return ENGLISH if is_english else MULTILINGUAL


def _check(snapshot: Snapshot, model: Embeddings, encoder: Encoder) -> bool:
    """Check an encoder by embedding stored passages again.

    Returns False if there are none to go by.
    """
    waiting = snapshot.waiting(EMBEDDINGS)
    among = snapshot.filtered(Not(Listed(waiting))) if len(waiting) else snapshot
    docs, _ = among.top(EVERYTHING, Bm25Params(), 10)
    docs = docs[~snapshot.column(EMBEDDINGS, docs).is_waiting]
    contents = map(snapshot.contents, snapshot.documents(docs))
    texts = [model.passages_of(content)[0].wording(content) for content in contents]
    kept = np.flatnonzero([bool(text) for text in texts])[:2]  # an empty one has no vector
    texts, column = [texts[row] for row in kept], snapshot.column(EMBEDDINGS, docs[kept])
    vectors = encoder.passages(texts or ["a"])
    remedy = "Use the same one, or add the documents to a new index."
    if vectors.shape[1] != model.dimensions:
        raise ModelError(
            f"The embedder gives {vectors.shape[1]} dimensions, but this index's vectors have "
            f"{model.dimensions}. {remedy}"
        )
    for vector, start in zip(vectors, column.starts, strict=False):
        agreement = cosines(column.rows, vector, np.array([start]))[0]
        if agreement < _MIN_AGREEMENT and (vector.any() or column.rows[start].any()):
            raise ModelError(f"This is not the embedder that made this index's vectors. {remedy}")
    return bool(texts)
