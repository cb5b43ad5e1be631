"""Reranking by what a file is called, where it is, and what kind it is."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from findry.backends.bm25 import Bm25Params
from findry.backends.snapshot import Snapshot
from findry.document.model import NAME_FIELD, PLACE_FIELD
from findry.query._walks import all_of, any_of, scored_leaves
from findry.query.explanation import Explanation
from findry.query.tree import Boost, Equals, Query, Word
from findry.ranking.parameters import Range
from findry.ranking.search import Ranking, Search
from findry.ranking.stage import Reranker
from findry.support.arrays import Floats, Integers

_PRESENCE = Bm25Params(k1=0.001, b=0, fields=())  # a word scores its idf, however often it is there
_BREVITY = Bm25Params(k1=1.2, b=0.75, fields=())
_MAX_NAME_LENGTH = 255


@dataclass(frozen=True)
class FileNames(Reranker):
    """Reward query words in a file's name and title, and in its folders and its kind.

    BM25F can't do this alone: a word that a file's text repeats has nothing left to gain there.
    A query that is a file's whole name, such as `cashflows.xlsx`, puts that file first.
    """

    name: Annotated[float, Range(0, 10)] = 0.3
    title: Annotated[float, Range(0, 10)] = 0.5
    place: Annotated[float, Range(0, 10)] = 0.3
    stem: Annotated[float, Range(0, 10)] = 0.3  # of the best score, for a name less its extension
    depth: Annotated[int, Range(1, 10_000)] = 50

    def apply(self, search: Search) -> Search:
        if not len(search.ranking.docs) or not has_files(search.snapshot):
            return search
        stem, dot, extension = (typed := search.text.strip().strip('"')).rpartition(".")
        whole = self._named(search, stem, extension) if dot else search.ranking.docs[:0]
        by_stem = self._named(search, typed)
        ranking = _with_admitted(search.ranking, np.concatenate([whole, by_stem]), self.depth)
        docs, best = ranking.docs[: self.depth], ranking.scores[0]
        bonuses = {
            "in the file's name": self.name * _scores(search, NAME_FIELD, _PRESENCE, docs),
            "in a short title": self.title * _scores(search, "title", _BREVITY, docs),
            "in the folders or the kind": self.place
            * _scores(search, PLACE_FIELD, _PRESENCE, docs),
            "the file's name": self.stem * best * np.isin(docs, by_stem),
        }
        lead = best + sum(bonuses.values(), np.zeros(1)).max()
        bonuses["the file's whole name"] = lead * np.isin(docs, whole)
        return search.with_ranking(ranking.with_bonuses(bonuses))

    def _named(self, search: Search, stem: str, extension: str | None = None) -> Integers:
        """The matches that have this name."""
        if len(stem) > _MAX_NAME_LENGTH:
            return search.ranking.docs[:0]
        tests = [Equals(NAME_FIELD, stem, loose=True)]
        tests += [Equals("ext", extension.lower())] if extension is not None else []
        return search.snapshot.top(all_of([search.query, *tests]), _BREVITY, self.depth // 2)[0]


def has_files(snapshot: Snapshot) -> bool:
    return snapshot.remembered(_has_files)


def _has_files(snapshot: Snapshot) -> bool:
    return all(snapshot.field(name)[1] for name in (NAME_FIELD, "ext", PLACE_FIELD))


def _scores(search: Search, field: str, params: Bm25Params, docs: Integers) -> Floats:
    words: list[Query] = [
        Boost(leaf._replace(field=field), weight)
        for leaf, weight in scored_leaves(search.query).items()
        if isinstance(leaf, Word) and leaf.field is None
    ]
    return search.snapshot.scores(any_of(words), params, docs) if words else np.zeros(len(docs))


def _with_admitted(ranking: Ranking, docs: Integers, depth: int) -> Ranking:
    """A ranking with some matches among its first `depth`.

    One from further down scores the floor.
    """
    is_kept = ~np.isin(ranking.docs, late := np.setdiff1d(docs, ranking.docs[: depth - len(docs)]))
    if not len(late):
        return ranking
    place = max(min(depth, len(ranking.docs)) - len(late), 0)
    floor = float(ranking.scores[place])

    def explain(doc: int) -> Explanation:
        return (
            Explanation(floor, "among the first matches") if doc in late else ranking.explain(doc)
        )

    return ranking._replace(
        docs=np.insert(ranking.docs[is_kept], place, late)[: len(ranking.docs)],
        scores=np.insert(ranking.scores[is_kept], place, [floor] * len(late))[: len(ranking.docs)],
        explain=explain,
    )
