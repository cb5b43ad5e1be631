"""BM25F in the cluster, with the statistics of one audience.

Lucene's own BM25, which can skip most matches, finds the candidates. A script then gives them the
scores that the local backend would. For a deep page or a long tie, it scores every match.
"""

from collections.abc import Sequence
from heapq import nlargest

import numpy as np

from findry.backends.bm25 import Bm25Params, length_terms
from findry.backends.opensearch.connection import Json
from findry.backends.opensearch.mapping import place_of, token
from findry.backends.opensearch.point_in_time import BY_ID, MAX_PAGE_SIZE
from findry.backends.opensearch.statistics import CollectionStatistics
from findry.backends.opensearch.term_resolver import forms_of
from findry.backends.opensearch.vocabulary import OpenSearchVocabulary
from findry.backends.segment.kernels._lists import Clause
from findry.backends.segment.kernels._planner import Scored
from findry.support.arrays import Floats, Integers

_CANDIDATES, _MIN_CANDIDATES = 4, 200  # of each shard: times the depth, and at least
_SPARE = 10  # results beyond the depth, to see where a tie ends
_MAX_LEADING_TERMS = 100
_MAX_PROBED_TERMS = 32  # of a wildcard. With more, each document's spellings say which to count
_ONLY_IDS = {"stored_fields": "_none_", "docvalue_fields": ["id"]}
_SCRIPT = """
double inBody = doc['body_length'].value, inTitle = doc['title_length'].value;
double body = params.base + params.body * (params.apart ? inBody : inBody + inTitle);
double title = params.base + params.title * (params.apart ? inTitle : inBody + inTitle);
double score = 0;
for (def word : params.words) {
  Collection terms = word.terms.keySet();
  if (word.spelled != null) {
    terms = new HashSet();
    for (String one : doc['spellings']) { terms.addAll(word.spelled.getOrDefault(one, [])); }
  }
  double frequency = 0;
  for (String term : terms) {
    for (def place : word.places) {
      int count = termFreq(place[0], place[1] + term);
      if (count > 0) {
        frequency += word.terms[term] * place[2] * count / (place[0] == 'title' ? title : body);
      }
    }
  }
  if (frequency > 0) {
    score += Math.max(word.floor, word.idf * frequency / (params.k1 + frequency));
  }
}
return score;
"""


class OpenSearchScorer:
    def __init__(
        self,
        statistics: CollectionStatistics,
        words: OpenSearchVocabulary,
        scored: list[Scored],
        params: Bm25Params,
    ) -> None:
        self._statistics = statistics
        self._words = words
        self._weights = dict(params.fields or ())
        self._scored = [
            self._word(clause, word.weight)
            for word in scored
            for clause in word.clauses
            if forms_of(clause).terms
        ]
        base, body, title = length_terms(params, statistics.totals)
        parameters = {"words": self._scored, "k1": params.k1, "apart": params.fields is not None}
        self._script = {
            "source": _SCRIPT,
            "params": parameters | {"base": base, "body": body, "title": title},
        }

    def top(
        self, condition: Json, depth: int, order: Sequence[Json] = (), is_few: bool = False
    ) -> tuple[Integers, Floats]:
        found = None if order or is_few else self._among_candidates(condition, depth)
        if found is None:
            found = self._among_all(condition, depth, order)
        return self._statistics.point_in_time.numbered(id for _, id in found), np.array(
            [score for score, _ in found], float
        )

    def _among_all(
        self, condition: Json, depth: int, order: Sequence[Json] = ()
    ) -> list[tuple[float, str]]:
        if self._scored:
            query, by_score = self._scoring(condition), [{"_score": "desc"}]
        else:
            query, by_score = condition, []
        last = [] if any("id" in key for key in order) else BY_ID
        body = {"query": query, "sort": [*order, *by_score, *last], **_ONLY_IDS}
        return [
            (hit["sort"][len(order)] if by_score else 0.0, hit["fields"]["id"][0])
            for hit in self._statistics.point_in_time.scan(body, depth)
        ]

    def _among_candidates(self, condition: Json, depth: int) -> list[tuple[float, str]] | None:
        """The best scores and ids among Lucene's candidates.

        None means that the candidates don't suffice: the page is too deep, or a tie runs on past
        them.
        """
        window = max(_CANDIDATES * depth, _MIN_CANDIDATES)
        if not (self._scored and depth and window <= MAX_PAGE_SIZE):
            return None
        exact = {"rescore_query": self._scoring({"match_all": {}}), "query_weight": 0}
        body = {
            "query": {"bool": {"filter": [condition], "should": self._leading()}},
            "rescore": {"window_size": window, "query": exact},
            "size": depth + _SPARE,
            **_ONLY_IDS,
        }
        hits = self._statistics.point_in_time.search(body, search_type="dfs_query_then_fetch")[
            "hits"
        ]["hits"]
        if len(hits) == depth + _SPARE and hits[depth - 1]["_score"] == hits[-1]["_score"]:
            return None
        found = [(hit["_score"], hit["fields"]["id"][0]) for hit in hits]
        return sorted(found, key=lambda pair: (-pair[0], pair[1]))[:depth]

    def _scoring(self, condition: Json) -> Json:
        return {"script_score": {"query": condition, "script": self._script}}

    def _leading(self) -> list[Json]:
        """The heaviest terms, in each of the main fields."""
        terms = [
            (word["weight"] * share, term, word["places"])
            for word in self._scored
            for term, share in word["terms"].items()
        ]
        return [
            {"term": {place: {"value": prefix + term, "boost": weight * boost}}}
            for weight, term, places in nlargest(
                _MAX_LEADING_TERMS, terms, key=lambda pair: pair[0]
            )
            for place, prefix, boost in places
            if boost > 0
        ]

    def _word(self, clause: Clause, weight: float) -> Json:
        forms = forms_of(clause)
        terms = {token(term): share for term, share in forms.terms.items()}
        spelled = None
        if forms.pattern and len(terms) > _MAX_PROBED_TERMS:
            fitting = self._words.fitting(forms.pattern).items()
            spelled = {
                spelling: [term for term in its_terms if term in terms]
                for spelling, its_terms in fitting
            }
        return {
            "terms": terms,
            "spelled": spelled,
            "weight": weight,
            "idf": weight * clause.idf,
            "floor": weight * clause.floor,
            "places": self._places(forms.field),
        }

    def _places(self, field: str | None) -> list[tuple[str, str, float]]:
        """The cluster's fields in which to count a term, each with a prefix and a weight.

        `other` counts all of `named` once.
        """
        if field is not None:
            return [(*place_of(field), self._weights.get(field, 1.0))]
        text_fields = self._statistics.facts("words")
        main: list[tuple[str, str, float]] = [
            (name, "", self._weights.get(name, 1.0))
            for name in ("text", "title")
            if name in text_fields
        ]
        others = text_fields.keys() - {"text", "title"}
        extra = [
            (*place_of(name), self._weights[name] - 1)
            for name in sorted(others)
            if self._weights.get(name, 1) != 1
        ]
        return [*main, ("other", "", 1.0), *extra] if others else main
