"""Resolves query words to the cluster's terms and statistics, and to the candidates' lists."""

from collections.abc import Sequence
from typing import Any, NamedTuple, cast

from findry.backends.opensearch.vocabulary import OpenSearchVocabulary
from findry.backends.segment.kernels._lexicon import ResolvedWord
from findry.backends.segment.kernels._lists import Clause, Lists
from findry.backends.segment.live_segment import LiveSegment
from findry.backends.segment.term_resolver import TermResolver
from findry.backends.segment.wildcards import too_many_stems, wildcard_lists
from findry.query.tree import Leaf, Wildcard


class Forms(NamedTuple):
    """One query word in the cluster, as `Lists` is one in a segment."""

    terms: dict[str, float]  # those that a document holds, each with its weight
    field: str | None
    pattern: str | None = None  # of a wildcard


class OpenSearchTermResolver(TermResolver):
    """Resolves words against the cluster.

    To a clause, the cluster is one more segment after the candidates'.
    """

    def __init__(
        self, parts: Sequence[LiveSegment], words: OpenSearchVocabulary, lemmas: bool
    ) -> None:
        super().__init__(parts, words, lemmas)
        self._words = words

    def resolve_wildcard(self, leaf: Wildcard, most_stems: int) -> ResolvedWord:
        fitting = self._words.fitting(leaf.pattern)
        if len(fitting) > most_stems:
            raise too_many_stems(leaf.pattern)
        terms = sorted({term for stems in fitting.values() for term in stems})
        doc_freqs = dict(zip(terms, self._words.many_doc_freqs(terms), strict=True))
        fields = [self.field_in(part, leaf) for part in self._parts]
        lists, _, _ = wildcard_lists(self._parts, leaf.pattern, fields, most_stems)
        present = {term: 1.0 for term in terms if doc_freqs[term]}
        doc_freq = min(sum(doc_freqs.values()), self.doc_count)
        clause = Clause(self._with_forms(lists, leaf, present), self.idf(doc_freq))
        resolved = ResolvedWord(clause, doc_freq)
        resolved.size = len(fitting)
        return resolved

    def variants(
        self, spelling: str, is_written: bool = False
    ) -> tuple[dict[str, float], list[list[int]]]:
        return dict.fromkeys(self._words.terms_of(spelling), 1.0), super().variants(spelling, True)[
            1
        ]

    def lists(
        self, leaf: Leaf, terms: dict[str, float], exact: list[list[int]]
    ) -> tuple[tuple[Lists, ...], int]:
        doc_freqs = dict(zip(terms, self._words.doc_freqs(list(terms)), strict=True))
        present = {term: weight for term, weight in sorted(terms.items()) if doc_freqs[term]}
        lists, _ = super().lists(leaf, terms, exact)
        return self._with_forms(lists, leaf, present), sum(doc_freqs.values())

    def _with_forms(self, lists: tuple[Lists, ...], leaf: Leaf, terms: dict[str, float]) -> Any:
        field = leaf.field and self._words.text_field(leaf.field)
        return (*lists, Forms(terms, field, leaf.pattern if isinstance(leaf, Wildcard) else None))


def forms_of(clause: Clause) -> Forms:
    return cast(Forms, clause.lists[-1])
