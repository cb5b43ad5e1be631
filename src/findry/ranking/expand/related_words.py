"""Query expansion from WordNet."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from findry.analysis.wordnet import wordnet
from findry.query._walks import any_of, broadened
from findry.query.tree import Boost, Word
from findry.ranking.parameters import Range
from findry.ranking.retrieve.term_scorer import matches_in
from findry.ranking.search import Search
from findry.ranking.stage import FeedbackExpander
from findry.support.arrays import Floats

_MAX_WORDS = 32  # of a query
_PARAGRAPHS = 32


@dataclass(frozen=True)
class RelatedWords(FeedbackExpander):
    """Grow a tree from each query word, prune it by similarity, and keep what goes with the query.

    That is measured as mutual information with being among the first `depth` documents. A word that
    the collection lacks has no such documents, so its synonyms stand in for it as they are.
    """

    steps: Annotated[int, Range(0, 3)] = 1
    least_similarity: Annotated[float, Range(0, 1)] = 0.8
    terms: Annotated[int, Range(1, 100)] = 5
    weight: Annotated[float, Range(0, 1)] = 0.25
    depth: Annotated[int, Range(1, 1000)] = 30

    def apply(self, search: Search) -> Search:
        snapshot, tree, stand_ins = search.snapshot, dict[str, float](), list[Boost]()
        typed = snapshot.terms_of(search.query)
        for leaf, _, _ in typed[:_MAX_WORDS]:
            if isinstance(leaf, Word) and not leaf.field:
                tree |= wordnet().related(leaf.spelling, steps=self.steps)
                if not snapshot.has_match(Word(leaf.spelling)):
                    synonyms = filter(str.isalpha, wordnet().synonyms(leaf.spelling))
                    stand_ins += [Boost(Word(synonym), 2 * self.weight) for synonym in synonyms]
        taken = {term for _, _, terms in typed for term in terms}
        pruned = any_of(
            Word(relative)
            for relative, near in sorted(tree.items())
            if near >= self.least_similarity and relative.isalpha()
        )
        new = [
            leaf
            for leaf, _, terms in snapshot.terms_of(pruned)
            if terms and taken.isdisjoint(terms)
        ]
        docs = search.ranking.docs[: self.depth]
        vectors = snapshot.term_vectors(any_of(new), docs, _PARAGRAPHS)
        both = np.bincount(matches_in(vectors).words, minlength=len(vectors.query.leaves))
        scores = mutual_information(
            both / max(snapshot.doc_count, 1),
            vectors.query.doc_freqs / max(snapshot.doc_count, 1),
            len(docs) / max(snapshot.doc_count, 1),
        )
        best = [
            number
            for number in np.argsort(-scores, kind="stable")[: self.terms]
            if scores[number] > 0 and both[number] > 1
        ]
        added = [
            Boost(vectors.query.leaves[number], self.weight * float(scores[number] / scores.max()))
            for number in best
        ]
        if not (added or stand_ins):
            return search
        return search.with_query(broadened(search.query, any_of(added + stand_ins)))


def mutual_information(both: Floats, first: Floats, second: float) -> Floats:
    """The mutual information of two events, from their probabilities.

    It is negated if they avoid each other.
    """
    joint = np.array([both, first - both, second - both, 1 - first - second + both])
    apart = np.array(
        [first * second, first * (1 - second), (1 - first) * second, (1 - first) * (1 - second)]
    )
    terms = joint * np.log(np.maximum(joint, 1e-300) / np.maximum(apart, 1e-300))
    signed: Floats = terms.sum(axis=0) * np.sign(both - first * second)
    return signed
