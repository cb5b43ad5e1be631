"""Ways to score the terms of some feedback documents as additions to a query."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from findry.backends.snapshot import TermVectors
from findry.ranking._weights import inverse_doc_freqs
from findry.ranking.formulas import relevance_weight
from findry.support.arrays import Array, Floats

RIVALS = 50  # the documents after the feedback set, from which good terms tell it apart


@dataclass(frozen=True)
class FeedbackSet:
    vectors: TermVectors
    doc_weights: Floats  # which add up to 1
    doc_count: int  # in the collection
    mean_length: float

    def by_term(self, values: Array | None = None) -> Floats:
        """The sum of a value over each term's entries."""
        return np.bincount(self.vectors.terms, values, len(self.vectors.doc_freqs)).astype(float)

    @cached_property
    def holders(self) -> Floats:
        """How many of the feedback documents have each term."""
        return self.by_term()


def relevance_model(feedback: FeedbackSet) -> Floats:
    """Σ P(term | document) × the document's weight (Lavrenko and Croft 2001)."""
    vectors = feedback.vectors
    shares = feedback.doc_weights / np.maximum(vectors.lengths, 1)
    return feedback.by_term(vectors.counts * shares[vectors.rows])


def divergence(feedback: FeedbackSet) -> Floats:
    """P_R × log(P_R / P_C) (Carpineto et al. 2001).

    P_C is estimated from document frequencies, which every backend has, with the feedback
    documents' own counts as a floor.
    """
    counts = feedback.by_term(feedback.vectors.counts)
    in_feedback = counts / max(counts.sum(), 1)
    at_least = feedback.vectors.doc_freqs - feedback.holders + counts
    in_collection = at_least / max(feedback.doc_count * feedback.mean_length, counts.sum(), 1)
    return in_feedback * np.log(in_feedback / in_collection)


def binary_independence(feedback: FeedbackSet) -> Floats:
    doc_freqs = feedback.vectors.doc_freqs
    return relevance_weight(
        doc_freqs, feedback.doc_count, feedback.holders, len(feedback.doc_weights)
    )


def selection_value(feedback: FeedbackSet) -> Floats:
    """Robertson's selection value (1990): a term's weight times how well it separates the sets."""
    holders, size = feedback.holders, len(feedback.doc_weights)
    share_of_rest = (feedback.vectors.doc_freqs - holders) / max(feedback.doc_count - size, 1)
    return binary_independence(feedback) * (holders / size - share_of_rest)


def cooccurrence(feedback: FeedbackSet) -> Floats:
    """idf × the mean Jaccard overlap with the query's words, over the feedback documents."""
    vectors, overlaps = feedback.vectors, []
    entry_words = vectors.words[vectors.terms]
    for word in np.unique(entry_words[entry_words >= 0]):
        has_word = np.zeros(len(vectors.lengths))
        has_word[vectors.rows[entry_words == word]] = 1
        both = feedback.by_term(has_word[vectors.rows])
        overlaps.append(both / (feedback.holders + has_word.sum() - both))
    mean = np.mean(overlaps, axis=0) if overlaps else feedback.holders / len(vectors.lengths)
    scores: Floats = mean * inverse_doc_freqs(vectors.doc_freqs, feedback.doc_count)
    return scores


SELECTORS: dict[str, Callable[[FeedbackSet], Floats]] = {
    "rm3": relevance_model,
    "kld": divergence,
    "bim": binary_independence,
    "rsv": selection_value,
    "cooccurrence": cooccurrence,
}
