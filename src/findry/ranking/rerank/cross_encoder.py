"""Reranks with a model that reads the query and a passage together (Nogueira and Cho 2019)."""

from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Annotated

import numpy as np

from findry.backends.snapshot import Stretch
from findry.errors import ModelError
from findry.models.neural import hub
from findry.ranking.parameters import Range
from findry.ranking.passages.finder import PassageFinder
from findry.ranking.query_text import wanted_text
from findry.ranking.search import Judge, Search
from findry.ranking.stage import Reranker
from findry.support._deadline import deadline_paused
from findry.support.arrays import Floats

_MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"
_MAX_QUERY_LENGTH = 1000  # characters
_LOGIT_SCALE = 10  # about what parts a good answer from a doubtful one


@dataclass(frozen=True)
class CrossEncoder(Reranker):
    """Rerank by a cross-encoder, which reads each document's best `passages` under its title."""

    is_slow = True

    model: str = _MODEL
    strength: Annotated[float, Range(0, 100)] = 2.0
    depth: Annotated[int, Range(1, 1000)] = 20
    passages: Annotated[int, Range(1, 10)] = 2
    words: Annotated[int, Range(10, 400)] = 100

    def prepare(self) -> None:
        hub.fetched_folder(hub.full_name(self.model))

    def apply(self, search: Search) -> Search:
        docs, scores = search.ranking.docs[: self.depth], search.ranking.scores
        if not len(docs) or not (text := wanted_text(search)[:_MAX_QUERY_LENGTH]):
            return search
        preferred: dict[int, Stretch] = {}
        judge = Judge(partial(self._bonuses, text), self.depth, preferred)
        search = search._replace(judge=judge)
        if search.context.wants_passages or len(docs) < 2:
            return search
        search.snapshot.expect(docs)
        rows, windows, wordings = [], [], []
        for row in range(len(docs)):
            finder = PassageFinder(search, docs[row : row + 1], scores[row : row + 1])
            for window in finder.best(self.passages, self.words):
                rows.append(row)
                windows.append(window)
                wordings.append(finder.wording(window))
        best = np.zeros(len(docs))
        bonuses = judge.bonuses(wordings) if wordings else best[:0]
        for place in np.argsort(-bonuses, kind="stable")[::-1].tolist():
            best[rows[place]] = bonuses[place]
            preferred[docs.item(rows[place])] = windows[place].stretch
        bonus = {"cross-encoder": abs(scores[0]) * (best - best.min())}
        return search.with_ranking(search.ranking.with_bonuses(bonus))

    def _bonuses(self, query: str, passages: list[str]) -> Floats:
        from findry.models.neural.transformer import on_all_cores, transformer

        model = transformer(_folder(hub.full_name(self.model)))
        logits = on_all_cores(partial(model.logit, query), passages)
        bonuses: Floats = self.strength * (logits - logits.min()) / _LOGIT_SCALE
        return bonuses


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
