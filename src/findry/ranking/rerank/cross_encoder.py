"""Reranks with a model that reads the query and a passage together (Nogueira and Cho 2019)."""

from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Annotated

import numpy as np

from findry.errors import ModelError
from findry.models.embeddings.passages import MAX_PASSAGE_WORDS, passages_of
from findry.models.embeddings.similar_passages import similar_passages
from findry.models.neural import hub
from findry.ranking.parameters import Range
from findry.ranking.query_text import wanted_text
from findry.ranking.search import Search
from findry.ranking.stage import Reranker
from findry.support._deadline import deadline_paused

_MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"
_MAX_QUERY_LENGTH = 1000  # characters
_LOGIT_SCALE = 10  # about what parts a good answer from a doubtful one


@dataclass(frozen=True)
class CrossEncoder(Reranker):
    """Rerank by a cross-encoder, which reads each document's nearest passage, or without embeddings
    its first.
    """

    model: str = _MODEL
    strength: Annotated[float, Range(0, 100)] = 0.3
    depth: Annotated[int, Range(1, 1000)] = 20

    def prepare(self) -> None:
        hub.fetched_folder(hub.full_name(self.model))

    def apply(self, search: Search) -> Search:
        from findry.models.neural.transformer import on_all_cores, transformer

        docs, text = search.ranking.docs[: self.depth], wanted_text(search)[:_MAX_QUERY_LENGTH]
        if len(docs) < 2 or not text:
            return search
        search.snapshot.expect(docs)
        model = transformer(_folder(hub.full_name(self.model)))
        logits = on_all_cores(
            partial(model.logit, text), [_passage(search, doc) for doc in docs.tolist()]
        )
        scale = self.strength * search.ranking.scores[0] / _LOGIT_SCALE
        bonuses = {"cross-encoder": scale * (logits - np.min(logits))}
        return search.with_ranking(search.ranking.with_bonuses(bonuses))


@cache
@deadline_paused()
def _folder(name: str) -> Path:
    """The folder of a cross-encoder.

    A pipeline's file may be a stranger's, so searching downloads only Findry's own choice.
    """
    if folder := hub.fetched_folder(name) if name == _MODEL else hub.cached_folder(name):
        return folder
    raise ModelError(
        f"\"{name}\" isn't on this machine. Run `findry train` on the pipeline's file."
    )


def _passage(search: Search, doc: int) -> str:
    contents = search.snapshot.contents(search.snapshot.document(doc))
    if search.vector is None:
        return passages_of(contents, MAX_PASSAGE_WORDS)[0].wording(contents)
    found = similar_passages(search.snapshot, doc, contents, search.vector)
    return max(found, key=lambda pair: pair[1])[0].wording(contents)
