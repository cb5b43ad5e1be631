"""Reorders results for one person."""

from collections.abc import Iterator
from dataclasses import dataclass
from heapq import nlargest
from typing import Annotated

import numpy as np

from findry.backends.bm25 import Bm25Params
from findry.backends.similarity import best_cosines, mean_directions
from findry.backends.snapshot import StoredDocuments
from findry.models.pagerank import pagerank
from findry.models.registry import EMBEDDINGS
from findry.query._walks import any_of, scored_leaves
from findry.query._words import plain_words
from findry.query.tree import Boost, Equals, Query, Term, Word
from findry.ranking.formulas import tf_idf_weights
from findry.ranking.parameters import Range
from findry.ranking.people import Profile
from findry.ranking.rerank.links import links_at_hand
from findry.ranking.search import Search
from findry.ranking.stage import Reranker
from findry.support.arrays import Array, Floats, Integers

_DOCUMENTS, _DISLIKED, _TERMS, _PARAGRAPHS = 50, 10, 30, 8
_INTEREST, _SEARCH = 1.0, 0.1  # a word's weight, where a liked document's come to 1 together
_WEAK = 0.5  # what a profile's best match must score, for it to count in full
_CLARITY = 8  # how fast a profile's say falls as a document lacks more of the query
_DAMPING = 0.5  # so that a walk stays near home


@dataclass(frozen=True)
class Personal(Reranker):
    """Rerank for the person who is searching.

    Each parameter is the most that one kind of evidence adds, as a share of a document's score. A
    document that has less of the query than the best ones gains next to nothing, so a profile
    settles what a query leaves open, and never overrules it.
    """

    words: Annotated[float, Range(0, 10)] = 1.5
    together: Annotated[float, Range(0, 10)] = 3.0
    meaning: Annotated[float, Range(0, 10)] = 0.5
    links: Annotated[float, Range(0, 10)] = 0.3
    setting: Annotated[float, Range(0, 10)] = 0.2  # for the person's domain, and their language
    depth: Annotated[int, Range(1, 10_000)] = 1000

    def apply(self, search: Search) -> Search:
        profile, ranking = search.context.profile, search.ranking
        docs, scores = ranking.docs[: self.depth], ranking.scores[: self.depth]
        if not profile or not len(docs):
            return search
        ids = search.snapshot.ids(docs)
        base = (scores if scores[0] else scores + 1) * _clarity(search, docs, scores)
        if profile.disliked:
            dislikes = np.array([profile.disliked.get(id, 0) for id in ids])
            base = base * (dislikes == 0)
        bonuses = {
            f"personal: {reason}": base * share.round(9)
            for reason, share in self._evidence(search, profile, docs, ids)
        }
        if profile.disliked:
            bonuses["personal: you disliked it"] = (
                (ranking.floor(self.depth) - scores) * dislikes * 0.9
            )
        return search.with_ranking(ranking.with_bonuses(bonuses))

    def _evidence(
        self, search: Search, profile: Profile, docs: Integers, ids: list[str]
    ) -> Iterator[tuple[str, Array]]:
        snapshot = search.snapshot
        own_docs, weights, visible = _own_documents(snapshot, profile)
        words = snapshot.scores(
            _profile_query(search, profile, own_docs, weights), Bm25Params(), docs
        )
        yield "words of your interests and history", self.words * _relative(words, _WEAK)
        if visible and (crowd := search.context.crowd()):
            together = crowd.togetherness(visible, ids)
            yield "wanted together with yours", self.together * np.sqrt(_relative(together, _WEAK))
        if visible and EMBEDDINGS in snapshot.models:
            direction = weights @ mean_directions(snapshot.column(EMBEDDINGS, own_docs))
            cosines = best_cosines(snapshot.column(EMBEDDINGS, docs), direction)
            yield (
                "near yours in meaning",
                self.meaning * _relative(cosines - cosines.min(), _WEAK / 2),
            )
        if visible and len((links := links_at_hand(snapshot))[0]):
            restarts = np.bincount(
                own_docs,
                np.maximum(weights, 0),
                max(links[0].max(), links[1].max(), docs.max()) + 1,
            )
            ranks = pagerank(*links, restarts.astype(float), _DAMPING, tolerance=0.01)
            reached = np.maximum(ranks - (1 - _DAMPING) * restarts / restarts.sum(), 0)[
                docs
            ] * ~np.isin(docs, own_docs)
            yield "linked from yours", self.links * np.sqrt(_relative(reached, 0.01))
        for reason, field, value in (
            ("your domain", "category", profile.domain),
            ("your language", "lang", profile.language),
        ):
            if value:
                matching = snapshot.within(docs).matches(Equals(field, value, loose=True))
                yield reason, self.setting * np.isin(docs, matching)


def _own_documents(
    snapshot: StoredDocuments, profile: Profile
) -> tuple[Integers, Floats, dict[str, float]]:
    """The weightiest that are still there to see, disliked ones too, and the wanted ones by id."""
    wanted = dict(
        nlargest(_DOCUMENTS, reversed(list(profile.wanted.items())), key=lambda pair: pair[1])
    )
    signed = wanted | {id: -weight for id, weight in list(profile.disliked.items())[-_DISLIKED:]}
    found = {
        id: doc
        for id, doc in zip(signed, snapshot.find_all(list(signed)).tolist(), strict=True)
        if doc >= 0
    }
    docs, weights = np.array(list(found.values()), np.int64), np.array([signed[id] for id in found])
    return docs, weights, {id: weight for id, weight in wanted.items() if id in found and weight}


def _profile_query(search: Search, profile: Profile, own_docs: Integers, weights: Floats) -> Query:
    """The profile's heaviest words, less those of the query, which every match has anyway."""
    snapshot, typed = search.snapshot, scored_leaves(search.query)
    vectors = snapshot.term_vectors(search.query, own_docs, _PARAGRAPHS)
    sums = np.bincount(
        vectors.terms, tf_idf_weights(vectors, snapshot.doc_count) * weights[vectors.rows]
    ) * (vectors.words < 0)
    best = np.argsort(-sums.round(9), kind="stable")[:_TERMS]
    parts = [
        Boost(Term(vectors.name_of(term)), weight)
        for term, weight in zip(best.tolist(), sums[best].tolist(), strict=True)
        if weight > 0
    ]
    texts = {text: _SEARCH * weight for text, weight in profile.searches.items()}
    for text, weight in (texts | dict.fromkeys(profile.interests, _INTEREST)).items():
        words = [word for word in plain_words(text).children[:_TERMS] if isinstance(word, Word)]
        if text != search.text:
            parts += [Boost(word, weight) for word in words if word not in typed]
    return any_of(parts)


def _clarity(search: Search, docs: Integers, scores: Floats) -> Floats | float:
    """How much of the query each document has, where 1 is as much as any has."""
    leaves = scored_leaves(search.query)
    if not leaves or (search.vector is None and len(leaves) == 1):
        return 1.0
    words = any_of(Boost(*pair) for pair in leaves.items())
    coverage = _relative(search.snapshot.scores(words, Bm25Params(k1=0), docs), 1e-9)
    shares: Floats = np.maximum(coverage, _relative(scores, 1e-9) * (search.vector is not None))
    return shares**_CLARITY


def _relative(values: Floats, least: float) -> Floats:
    shares: Floats = values / max(values.max(), least)
    return shares
