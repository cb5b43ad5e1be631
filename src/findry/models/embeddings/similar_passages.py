"""How near each passage of one document is to a query."""

import numpy as np

from findry.backends.similarity import cosines
from findry.backends.snapshot import Vectors
from findry.document.model import Contents
from findry.errors import ModelError
from findry.models.embeddings.model import Embeddings
from findry.models.embeddings.passages import Span
from findry.models.registry import EMBEDDINGS
from findry.support.arrays import Floats


def similar_passages(
    snapshot: Vectors, doc: int, contents: Contents, vector: Floats
) -> list[tuple[Span, float]]:
    model = Embeddings.of(snapshot, EMBEDDINGS)
    spans, rows = (
        model.passages_of(contents),
        snapshot.column(EMBEDDINGS, np.array([doc])).rows,
    )
    if len(spans) != len(rows):
        raise ModelError("The embeddings don't fit their documents. Index the sources again.")
    return list(zip(spans, model.similarity(cosines(rows, vector)).tolist(), strict=True))
