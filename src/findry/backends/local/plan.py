"""Turns a query tree into what the kernels run: clauses that score, and a condition to meet."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from findry.arrays import Mask
from findry.backends.local.filtering import passing
from findry.backends.local.kernels._lists import Clause
from findry.backends.local.kernels._match import ALL, ANY, MASK, NOT, PHRASE, Matcher
from findry.backends.local.kernels._stream import MOST_SCANNED_WORDS
from findry.backends.local.lexicon import Binding, Lexicon
from findry.backends.local.visible import Visible
from findry.query.tree import (
    And,
    Boost,
    Equals,
    Exists,
    Leaf,
    Not,
    Or,
    Phrase,
    Prefer,
    Query,
    Range,
    Test,
    Wildcard,
    Word,
    scored_leaves,
)

_ONLY_WORDS = {Word}


class Scored(NamedTuple):
    leaf: Leaf
    binding: Binding
    clauses: tuple[Clause, ...]
    weight: float


class Planner:
    """Plans one query."""

    __slots__ = ("_lexicon", "_parts", "_wildcards")

    def __init__(self, lexicon: Lexicon, parts: Sequence[Visible]) -> None:
        self._lexicon = lexicon
        self._parts = parts
        self._wildcards: dict[Wildcard, Binding] = {}

    def plan(self, query: Query) -> tuple[list[Clause], list[float] | None, object]:
        """Clauses, their weights, and a condition, which is None if any clause is enough."""
        if isinstance(query, Or | And | Phrase):
            words = query.words if isinstance(query, Phrase) else query.children
            if set(map(type, words)) == _ONLY_WORDS and len(set(words)) == len(words):
                # Most queries are this simple, and the general way takes twice as long.
                clauses = self._scoring(words)  # type: ignore[arg-type]
                return clauses, None, None if isinstance(query, Or) else self.condition(query)
        scored = self.scored(scored_leaves(query).items())
        return (
            [clause for one in scored for clause in one.clauses],
            [one.weight for one in scored for _ in one.clauses],
            None if _is_any_word(query) else self.condition(query),
        )

    def scored(self, weighted: Iterable[tuple[Leaf, float]]) -> list[Scored]:
        """The leaves that score, which leaves out stop words unless there is nothing else."""
        found = [(leaf, self.binding(leaf), weight) for leaf, weight in weighted]
        only_stops_in = -1
        for _, binding, _ in found:
            only_stops_in &= binding.stop_in
        return [
            Scored(leaf, binding, clauses, weight)
            for leaf, binding, weight in found
            if (clauses := self._lexicon.scoring(leaf, binding, only_stops_in))
        ]

    def binding(self, leaf: Leaf) -> Binding:
        if isinstance(leaf, Word):
            return self._lexicon[leaf]
        if leaf not in self._wildcards:
            self._wildcards[leaf] = self._lexicon[leaf]
        return self._wildcards[leaf]

    def condition(self, query: Query) -> object:
        match query:
            case Word():
                return self._lexicon[query].clause
            case And(children):
                return ALL, [self.condition(child) for child in children]
            case Phrase(words, slop):
                return self._phrase([self._lexicon[word].clause for word in words], slop)
            case Wildcard():
                return self.binding(query).clause
            case Or(children):
                return self._any([_unboosted(child) for child in children])
            case Not(child):
                return NOT, self.condition(child)
            case Prefer(child, _) | Boost(child, _):
                return self.condition(child)
        return MASK, [passing(part.segment, [query]) for part in self._parts]

    def masks(self, query: Query) -> list[Mask]:
        """Whether each document of each segment matches, be it visible or not."""
        match query:
            case Equals() | Range() | Exists():
                return [passing(part.segment, [query]) for part in self._parts]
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
        lexicon = self._lexicon
        bindings = [lexicon[word] for word in words]
        for binding in bindings:
            only_stops_in &= binding.stop_in
        clauses: list[Clause] = []
        for word, binding in zip(words, bindings, strict=False):
            found = binding.scoring.get(binding.stop_in & only_stops_in)
            clauses += lexicon.scoring(word, binding, only_stops_in) if found is None else found
        return clauses

    def _any(self, children: list[Query]) -> object:
        words = list(dict.fromkeys(child for child in children if isinstance(child, Word)))
        tests = [child for child in children if isinstance(child, Test)]
        others = [child for child in children if not isinstance(child, Word | Test)]
        conditions: list[object] = [*self._scoring(words, 0 if others else -1)]
        conditions += map(self.condition, others)
        if tests:
            conditions.append((MASK, [passing(part.segment, tests) for part in self._parts]))
        return ANY, conditions

    def _phrase(self, clauses: list[Clause], slop: int | None) -> object:
        if len(clauses) == 1:
            return clauses[0]
        if len(clauses) <= MOST_SCANNED_WORDS:
            return PHRASE, clauses, -1 if slop is None else slop
        # A longer phrase is checked as overlapping stretches.
        starts = range(0, len(clauses) - MOST_SCANNED_WORDS // 2, MOST_SCANNED_WORDS // 2)
        return ALL, [self._phrase(clauses[at : at + MOST_SCANNED_WORDS], slop) for at in starts]


def _unboosted(query: Query) -> Query:
    while isinstance(query, Boost):
        query = query.child
    return query


def _is_any_word(query: Query) -> bool:
    query = _unboosted(query)
    if isinstance(query, Or):
        return all(map(_is_any_word, query.children))
    return isinstance(query, Word | Wildcard)
