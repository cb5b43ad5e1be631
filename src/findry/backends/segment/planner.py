"""Turns a query tree into what the kernels run: clauses that score, and a condition to meet."""

from collections.abc import Iterable, Sequence, Set
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from findry.backends.segment.field_tables import FieldTables
from findry.backends.segment.filtering import passing
from findry.backends.segment.kernels._lists import Clause
from findry.backends.segment.kernels._match import ALL, ANY, MASK, NOT, PHRASE, Matcher
from findry.backends.segment.kernels._stream import MAX_SCANNED_WORDS
from findry.backends.segment.kernels._top import ANY_CLAUSE, EVERY_CLAUSE, NO_CLAUSE
from findry.backends.segment.live_segment import LiveSegment
from findry.backends.segment.term_resolver import ResolvedWord, TermResolver
from findry.backends.segment.wildcards import MAX_WILDCARD_STEMS
from findry.errors import QueryError
from findry.query.tree import (
    And,
    Boost,
    Equals,
    Exists,
    Leaf,
    Listed,
    Not,
    Or,
    Phrase,
    Prefer,
    Query,
    Range,
    Term,
    Test,
    Wildcard,
    Word,
    scored_leaves,
)
from findry.support.arrays import Mask

# Clauses that score, their weights, a condition, and how many clauses a match is sure to hold.
Plan: TypeAlias = tuple[list[Clause], list[float] | None, object, int]

_ONLY_WORDS = {Word}


class Scored(NamedTuple):
    leaf: Leaf
    resolved: ResolvedWord
    clauses: tuple[Clause, ...]
    weight: float


class Planner:
    """Plans one query."""

    __slots__ = ("_parts", "_resolver", "_tables", "_wildcards")

    def __init__(
        self, resolver: TermResolver, parts: Sequence[LiveSegment], tables: FieldTables
    ) -> None:
        self._tables = tables
        self._resolver = resolver
        self._parts = parts
        self._wildcards: dict[Wildcard, ResolvedWord] = {}

    def plan(self, query: Query) -> Plan:
        if plan := self._simple_plan(query):
            return plan
        scored = self.scored(scored_leaves(query).items())
        clauses = [clause for word in scored for clause in word.clauses]
        weights = [word.weight for word in scored for _ in word.clauses]
        if _is_any_word(query):
            return clauses, weights, None, ANY_CLAUSE
        whole = {word.leaf for word in scored if not word.resolved.stop_in}
        needs = ANY_CLAUSE if self._is_led_by_words(query, whole) else NO_CLAUSE
        return clauses, weights, self.condition(query), needs

    def _simple_plan(self, query: Query) -> Plan | None:
        """The plan for a few words under one operator, which most queries are, or else None."""
        words: Any = query.words if type(query) is Phrase else getattr(query, "children", ())
        if set(map(type, words)) != _ONLY_WORDS or len(words) > MAX_SCANNED_WORDS:
            return None
        if type(query) is Or:
            return self._scoring(words), None, None, ANY_CLAUSE
        resolved_words = list(map(self._resolver.__getitem__, words))
        clauses, stop_words = [word.clause for word in resolved_words if word.is_plain], []
        if len(clauses) < len(words):
            clauses = self._scoring(words)
            stop_words = [word.clause for word in resolved_words if word.clause not in clauses]
            if len(clauses) + len(stop_words) != len(words):  # one scores other than it matches
                return None
        # A stop word adds nothing to the score, but probing its list rules documents out cheaply.
        weights = [1.0] * len(clauses) + [0.0] * len(stop_words) if stop_words else None
        if type(query) is And:
            return clauses + stop_words, weights, None, EVERY_CLAUSE
        slop = -1 if query.slop is None else query.slop  # type: ignore[union-attr]
        phrase = (
            PHRASE,
            [word.clause for word in resolved_words],
            slop,
            (),
        )  # the search checks postings
        return clauses + stop_words, weights, phrase if len(words) > 1 else None, EVERY_CLAUSE

    def _is_led_by_words(self, query: Query, scoring: Set[Leaf]) -> bool:
        """Whether every match holds a word that scores, and no required part is a better lead."""
        match query:
            case Word() | Wildcard() | Term():
                return query in scoring
            case Phrase(words):
                return not scoring.isdisjoint(words)
            case Boost(child, _):
                return self._is_led_by_words(child, scoring)
            case Or(children):
                parts = [child for child in children if not self._is_stop_word(child)]
                return bool(parts) and all(self._is_led_by_words(part, scoring) for part in parts)
            case And(children):
                parts = [child for child in children if not isinstance(child, Not | Test)]
                return len(parts) == 1 and self._is_led_by_words(parts[0], scoring)
        return False

    def _is_stop_word(self, query: Query) -> bool:
        """Whether a child of an `Or` is a stop word, and so matches nothing there."""
        query = _unboosted(query)
        return isinstance(query, Word) and not self._scoring([query], only_stops_in=0)

    def scored(self, weighted: Iterable[tuple[Leaf, float]]) -> list[Scored]:
        """The leaves that score, which leaves out stop words unless there is nothing else."""
        found = [(leaf, self.resolve(leaf), weight) for leaf, weight in weighted]
        only_stops_in = -1
        for _, resolved, _ in found:
            only_stops_in &= resolved.stop_in
        return [
            Scored(leaf, resolved, clauses, weight)
            for leaf, resolved, weight in found
            if (clauses := self._resolver.scoring(leaf, resolved, only_stops_in))
        ]

    def terms_of(self, query: Query) -> list[tuple[Leaf, float, list[str]]]:
        return [
            (leaf, weight, [] if isinstance(leaf, Wildcard) else self._resolver.terms_of(leaf))
            for leaf, _, _, weight in self.scored(scored_leaves(query).items())
        ]

    def resolve(self, leaf: Leaf) -> ResolvedWord:
        if not isinstance(leaf, Wildcard):
            return self._resolver[leaf]
        if leaf not in self._wildcards:
            room = MAX_WILDCARD_STEMS - sum(resolved.size for resolved in self._wildcards.values())
            self._wildcards[leaf] = self._resolver.resolve_wildcard(leaf, room)
        return self._wildcards[leaf]

    def condition(self, query: Query) -> object:
        match query:
            case Word() | Term():
                return self._resolver[query].clause
            case And(children):
                return ALL, [self.condition(child) for child in children]
            case Phrase(words, slop):
                return self._phrase([self._resolver[word].clause for word in words], slop)
            case Wildcard():
                return PHRASE, [self.resolve(query).clause], -1
            case Or(children):
                return self._any([_unboosted(child) for child in children])
            case Not(child):
                return NOT, self.condition(child)
            case Prefer(child, _) | Boost(child, _):
                return self.condition(child)
            case Listed():
                return self._listed(query)
        if not isinstance(query, Test):
            raise QueryError("Only the fuzzy stage reads hedges and a soft NOT. Put it first.")
        return self._tested([query])

    def masks(self, query: Query) -> list[Mask]:
        """Whether each document of each segment matches, be it visible or not."""
        match query:
            case Equals() | Range() | Exists():
                return self._passing([query])
            case Listed(docs):
                bases = [0, *accumulate(part.segment.doc_count for part in self._parts)]
                listed = np.zeros(bases[-1], bool)
                listed[docs] = True
                return [listed[start:end] for start, end in pairwise(bases)]
            case Not(child):
                return [~mask for mask in self.masks(child)]
            case And((first, *rest)) if not isinstance(first, Word):
                masks = self.masks(first)
                for child in rest:
                    masks = [a & b for a, b in zip(masks, self.masks(child), strict=True)]
                return masks
        condition = self.condition(query)
        return [
            Matcher(condition, part.segment, number, part.segment.doc_count).matches()
            for number, part in enumerate(self._parts)
        ]

    def _scoring(self, words: Sequence[Word], only_stops_in: int = -1) -> list[Clause]:
        resolver = self._resolver
        resolved_words = list(map(resolver.__getitem__, words))
        if len(plain := [word.clause for word in resolved_words if word.is_plain]) == len(
            resolved_words
        ):
            return plain
        for resolved in resolved_words:
            only_stops_in &= resolved.stop_in
        clauses: list[Clause] = []
        for word, resolved in zip(words, resolved_words, strict=False):
            found = resolved.scoring.get(resolved.stop_in & only_stops_in)
            clauses += resolver.scoring(word, resolved, only_stops_in) if found is None else found
        return clauses

    def _any(self, children: list[Query]) -> object:
        words = list(dict.fromkeys(child for child in children if isinstance(child, Word)))
        tests = [child for child in children if isinstance(child, Test)]
        others = [child for child in children if not isinstance(child, Word | Test)]
        has_other_words = not all(isinstance(child, Listed) for child in others)
        conditions: list[object] = [*self._scoring(words, 0 if has_other_words else -1)]
        conditions += map(self.condition, others)
        for field in dict.fromkeys(test.field for test in tests):
            conditions.append(self._tested([test for test in tests if test.field == field]))
        return ANY, conditions

    def _listed(self, query: Listed) -> object:
        return MASK, self.masks(query)

    def _tested(self, tests: list[Test]) -> object:
        return MASK, self._passing(tests)

    def _passing(self, tests: list[Test]) -> list[Mask]:
        """For each segment, the documents that pass any of some tests on one field."""
        pairs = zip(self._parts, self._tables.of(tests[0].field), strict=True)
        return [passing(part.segment, values, tests) for part, values in pairs]

    def _phrase(self, clauses: list[Clause], slop: int | None) -> object:
        if len(clauses) == 1:
            return clauses[0]
        # A long phrase is checked as overlapping stretches.
        step = MAX_SCANNED_WORDS // 2
        starts = range(0, max(len(clauses) - step, 1), step)
        stretches = dict.fromkeys(tuple(clauses[start : start + 2 * step]) for start in starts)
        phrases = [
            (PHRASE, stretch, -1 if slop is None else slop, list(dict.fromkeys(stretch)))
            for stretch in stretches
        ]
        return phrases[0] if len(phrases) == 1 else (ALL, phrases)


def _unboosted(query: Query) -> Query:
    while type(query) is Boost:
        query = query.child
    return query


def _is_any_word(query: Query) -> bool:
    query = _unboosted(query)
    if type(query) is Or:
        return all(map(_is_any_word, query.children))
    return type(query) is Word or type(query) is Term
