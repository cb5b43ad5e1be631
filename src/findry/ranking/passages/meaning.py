"""How near the embedded passages of some documents are to a query."""

from collections.abc import Callable, Iterator

import numpy as np

from findry.backends.derived import NO_SPAN
from findry.backends.similarity import cosines
from findry.backends.snapshot import Stretch, Vectors
from findry.document._records import Contents
from findry.errors import ModelError
from findry.models.embeddings.model import Embeddings
from findry.models.registry import EMBEDDINGS
from findry.ranking.passages.evidence import Lead
from findry.support.arrays import Floats, Integers


class MeaningEvidence:
    """The similarity of each embedded passage of some documents, where the nearest has 1."""

    def __init__(
        self, snapshot: Vectors, docs: Integers, vector: Floats, contents: Callable[[int], Contents]
    ) -> None:
        self._model, self._contents = Embeddings.of(snapshot, EMBEDDINGS), contents
        self._column = column = snapshot.column(EMBEDDINGS, docs)
        self._rows = np.repeat(np.arange(len(docs)), column.counts)
        self._starts: list[int] = [*column.starts.tolist(), len(column.rows)]
        self.is_waiting: list[bool] = column.is_waiting.tolist()
        similarities = np.maximum(self._model.similarity(cosines(column.rows, vector)), 0)
        similarities *= ~column.is_waiting[self._rows]
        self._similarities = similarities / (similarities.max(initial=0) or 1)
        self._passages: dict[int, list[tuple[Stretch, float]]] = {}

    def passages(self, row: int) -> list[tuple[Stretch, float]]:
        """The embedded passages of one of the documents, each with its similarity."""
        if row not in self._passages:
            own = slice(*self._starts[row : row + 2])
            if self._column.spans is None or self._column.spans[own.start, 0] == NO_SPAN:
                spans = [span[:3] for span in self._model.passages_of(self._contents(row))]
            else:
                spans = self._column.spans[own].tolist()
            texts = len(self._contents(row).texts)
            if len(spans) != own.stop - own.start or max(spans)[0] >= texts:
                raise ModelError("The embeddings don't fit their documents. Index them again.")
            stretches = (Stretch(*span) for span in spans)
            self._passages[row] = list(
                zip(stretches, self._similarities[own].tolist(), strict=True)
            )
        return self._passages[row]

    def near_texts(self, row: int) -> set[int]:
        """Those of a document's texts that have a passage which is at all like the query."""
        alike = (passage.text for passage, similarity in self.passages(row) if similarity)
        return {text for text in alike if text >= 0}

    def leads(self, bonuses: Floats, count: int) -> Iterator[Lead]:
        """The nearest passages, when each has its document's bonus."""
        scores = np.where(self._similarities > 0, self._similarities + bonuses[self._rows], 0)
        for place in np.argsort(-scores, kind="stable")[:count].tolist():
            row = self._rows.item(place)
            if (
                scores[place]
                and (stretch := self.passages(row)[place - self._starts[row]][0]).text >= 0
            ):
                yield Lead(row, stretch)
