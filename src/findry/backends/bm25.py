"""The one scoring function that a backend runs itself, since it has to prune with it."""

from typing import NamedTuple


class Bm25Params(NamedTuple):
    """BM25 in Lucene's form, or BM25F (Robertson, Zaragoza and Taylor 2004).

    Without `fields`, a document is one bag of words. With them, a match counts as much as its
    field's weight, 1 if unlisted, and the title's length is normalised apart from the rest.
    """

    k1: float = 1.2
    b: float = 0.75
    fields: tuple[tuple[str, float], ...] | None = None


class Totals(NamedTuple):
    """The document counts and summed lengths of a snapshot. Lengths leave stop words out."""

    doc_count: int
    body_length: int
    title_length: int
    title_count: int


def length_terms(params: Bm25Params, totals: Totals) -> tuple[float, float, float]:
    """A base, and a slope for the body and for the title.

    A count is divided by base + slope × length, which is 1 − b + b × length / mean length.
    """
    doc_count, body, title, titled = totals
    if params.fields is None:
        body, title, titled = body + title, body + title, doc_count
    base = max(1 - params.b, 1e-9)  # a document of stop words has no length
    return base, params.b * doc_count / max(body, 1), params.b * titled / max(title, 1)
