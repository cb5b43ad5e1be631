"""Plans a query on local segments: its wildcards and field tests, and which documents match it."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

import numpy as np

from findry.backends.segment.field_tables import FieldTables
from findry.backends.segment.filtering import passing
from findry.backends.segment.kernels._lexicon import ResolvedWord
from findry.backends.segment.kernels._match import Kind, Matcher
from findry.backends.segment.kernels._planner import PlannerBase
from findry.backends.segment.live_segment import LiveSegment
from findry.backends.segment.term_resolver import TermResolver
from findry.backends.segment.wildcards import MAX_WILDCARD_STEMS
from findry.query._walks import scored_leaves
from findry.query.tree import (
    And,
    Equals,
    Exists,
    Leaf,
    Listed,
    Not,
    Query,
    Range,
    Test,
    Wildcard,
    Word,
)
from findry.support.arrays import Mask


class Planner(PlannerBase):
    """Plans one query."""

    __slots__ = ("_parts", "_resolver", "_tables", "_wildcards")

    def __init__(
        self, resolver: TermResolver, parts: Sequence[LiveSegment], tables: FieldTables
    ) -> None:
        PlannerBase.__init__(self, resolver)
        self._tables = tables
        self._resolver = resolver
        self._parts = parts
        self._wildcards: dict[Wildcard, ResolvedWord] = {}

    def terms_of(self, query: Query) -> list[tuple[Leaf, float, list[str]]]:
        return [
            (leaf, word.weight, [] if isinstance(leaf, Wildcard) else self._resolver.terms_of(leaf))
            for word in self.scored(scored_leaves(query))
            for leaf in [word.leaf]
        ]

    def resolve_wildcard(self, leaf: Wildcard) -> ResolvedWord:
        if leaf not in self._wildcards:
            room = MAX_WILDCARD_STEMS - sum(resolved.size for resolved in self._wildcards.values())
            self._wildcards[leaf] = self._resolver.resolve_wildcard(leaf, room)
        return self._wildcards[leaf]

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
        return [matcher.matches() for matcher in self.matchers(query)]

    def matchers(self, query: Query) -> Iterator[Matcher]:
        condition = self.condition(query)
        for number, part in enumerate(self._parts):
            yield Matcher(condition, part.segment, number, part.segment.doc_count)

    def listed(self, query: Listed) -> object:
        return Kind.MASK, self.masks(query)

    def tested(self, tests: list[Test]) -> object:
        return Kind.MASK, self._passing(tests)

    def _passing(self, tests: list[Test]) -> list[Mask]:
        """For each segment, the documents that pass any of some tests on one field."""
        pairs = zip(self._parts, self._tables.of(tests[0].field), strict=True)
        return [passing(part.segment, values, tests) for part, values in pairs]
