"""Turns the condition that the local planner makes into OpenSearch's query language, as data."""

from collections.abc import Sequence
from typing import Any

from findry.analysis.characters import UNSPACED, kind_of
from findry.backends.opensearch.connection import Json
from findry.backends.opensearch.field_values import OpenSearchFieldValues, any_of, with_ids
from findry.backends.opensearch.mapping import END, place_of, token
from findry.backends.opensearch.point_in_time import PointInTime
from findry.backends.opensearch.term_resolver import Forms, OpenSearchTermResolver, forms_of
from findry.backends.opensearch.vocabulary import OpenSearchVocabulary, wildcard_expression
from findry.backends.segment.field_tables import FieldTables
from findry.backends.segment.kernels._lists import Clause
from findry.backends.segment.kernels._match import Kind
from findry.backends.segment.live_segment import LiveSegment
from findry.backends.segment.planner import Planner
from findry.query.graded import nodes
from findry.query.tree import Listed, Phrase, Query, Test

EVERY_PLACE = (("text", ""), ("title", ""), ("other", ""))

_MAX_COMPOUND_LENGTH = 15  # parts
_MAX_AMBIGUOUS = 3  # words of a phrase that are tried both as compounds and not, which doubles it


class OpenSearchPlanner(Planner):
    def __init__(
        self,
        point_in_time: PointInTime,
        words: OpenSearchVocabulary,
        values: OpenSearchFieldValues,
        parts: Sequence[LiveSegment],
        lemmas: bool,
    ) -> None:
        super().__init__(
            OpenSearchTermResolver(parts, words, lemmas), parts, FieldTables((), (), {})
        )
        self._point_in_time = point_in_time
        self._words = words
        self._values = values

    def matching(self, query: Query) -> Json:
        self.look_up_phrases(query)
        return self._translated(self.condition(query))

    def look_up_phrases(self, query: Query) -> None:
        """Fetch, in one round trip, which of the words in a query's phrases are compounds."""
        phrases = [node for node in nodes(query) if isinstance(node, Phrase)]
        words = (self.resolve(word).clause for phrase in phrases for word in phrase.words)
        self._words.doc_freqs([term + END for word in words for term in forms_of(word).terms])

    def listed(self, query: Listed) -> object:
        return Kind.MASK, with_ids(self._point_in_time.ids(query.docs))

    def tested(self, tests: list[Test]) -> object:
        return Kind.MASK, self._values.passing(tests)

    def _translated(self, condition: Any) -> Json:
        if isinstance(condition, Clause):
            return self._holding(forms_of(condition))
        kind, operand, *rest = condition
        if kind == Kind.MASK:
            return dict(operand)
        if kind == Kind.NOT:
            return {"bool": {"must_not": [self._translated(operand)]}}
        if kind == Kind.ALL:
            return {"bool": {"filter": list(map(self._translated, operand))}}
        if kind != Kind.ANY:
            return self._in_a_row(list(map(forms_of, operand)), rest[0])
        # Plain words share one clause, of which OpenSearch allows only 1,024.
        terms = [term for clause in filter(_is_plain, operand) for term in forms_of(clause).terms]
        others = [self._translated(part) for part in operand if not _is_plain(part)]
        return any_of([self._words.holding(terms), *others] if terms else others)

    def _holding(self, forms: Forms) -> Json:
        if forms.field is None:
            return self._words.holding(forms.terms)
        place, prefix = place_of(forms.field)
        return {"terms": {place: [prefix + token(term) for term in forms.terms]}}

    def _in_a_row(self, words: list[Forms], slop: int) -> Json:
        if pattern := words[0].pattern:
            spelled = {"regexp": {"spellings": wildcard_expression(pattern)}}
            return (
                {"bool": {"filter": [spelled, self._holding(words[0])]}}
                if words[0].field
                else spelled
            )
        if not all(word.terms for word in words):
            return {"match_none": {}}
        order = {
            "mode": "ordered" if slop < 0 else "unordered_no_overlap",
            "max_gaps": max(slop, 0),
        }
        places = [place_of(words[0].field)] if words[0].field else EVERY_PLACE
        return any_of(
            [
                {
                    "intervals": {
                        place: {"all_of": {"intervals": self._stretches(words, prefix), **order}}
                    }
                }
                for place, prefix in places
            ]
        )

    def _stretches(self, words: list[Forms], prefix: str) -> list[Json]:
        """An intervals query for each word. A compound's reaches to the mark at its last part."""
        found, budget = [], _MAX_AMBIGUOUS
        for word in words:
            ways: list[Json] = []
            for term in word.terms:
                start, end = (
                    {"match": {"query": prefix + token(name)}} for name in (term, term + END)
                )
                whole = {
                    "all_of": {
                        "intervals": [start, end],
                        "mode": "ordered",
                        "max_gaps": _MAX_COMPOUND_LENGTH,
                    }
                }
                everywhere, as_compound = self._words.doc_freqs([term, term + END])
                if as_compound and budget and kind_of(ord(term[0])) != UNSPACED:
                    ways, budget = [*ways, start, whole], budget - 1
                else:
                    ways.append(whole if 2 * as_compound > everywhere else start)
            found.append(ways[0] if len(ways) == 1 else {"any_of": {"intervals": ways}})
        return found


def _is_plain(condition: object) -> bool:
    return isinstance(condition, Clause) and not forms_of(condition).field
