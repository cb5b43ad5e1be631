"""The `Snapshot` protocol over local segments."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import accumulate

import numpy as np

from findry.arrays import Array, Floats, Integers, Mask
from findry.backends.local import locating, value_keys
from findry.backends.local.array_file import ArrayFile
from findry.backends.local.folding import duplicate_pairs
from findry.backends.local.lexicon import Lexicon
from findry.backends.local.plan import Planner
from findry.backends.local.scoring import Scorer
from findry.backends.local.segment import by_segment
from findry.backends.local.sorting import sorted_places
from findry.backends.local.vectors import term_vectors
from findry.backends.local.visible import Visible
from findry.backends.local.vocabulary import Vocabulary
from findry.backends.snapshot import (
    Mark,
    Occurrences,
    SectionCounts,
    SortKey,
    Spelling,
    TermVectors,
)
from findry.backends.weighting import Weighting
from findry.document import Contents, Document, DocumentReader, Value
from findry.errors import UsageError
from findry.explanation import Explanation
from findry.query.fields import Kind
from findry.query.tree import EVERYTHING, Leaf, Query, scored_leaves
from findry.settings import Schema

_MOST_KEPT = 256  # weightings, and names of fields


class LocalSnapshot:
    """A document's number is its segment's base plus its number there."""

    def __init__(
        self, parts: Sequence[Visible], columns: Sequence[Mapping[str, ArrayFile]], schema: Schema
    ) -> None:
        self.doc_count = sum(part.doc_count for part in parts)
        self._parts = parts
        self._columns = columns
        self._segments = [part.segment for part in parts]
        self._bases = list(accumulate((segment.doc_count for segment in self._segments), initial=0))
        self._reader = DocumentReader(schema)
        self._vocabulary = Vocabulary(parts)
        self._lexicon = Lexicon(parts, self._vocabulary, schema.lemmas)
        self._filter: list[Mask] | None = None
        self._scorers: dict[Weighting, Scorer] = {}
        self._kinds: dict[str, Kind] = {}
        self._duplicates = cache(partial(duplicate_pairs, parts, self._bases))
        self._column_rows: dict[str, list[Array]] = {}

    def filtered(self, condition: Query) -> "LocalSnapshot":
        return self._within(self._matches(condition))

    def folded(self, query: Query) -> "LocalSnapshot":
        copies, originals = self._duplicates()
        if not len(copies):
            return self
        matches = np.concatenate(self._matches(query))
        is_folded = matches[copies] & matches[originals]
        planner = self._planner()  # one for all, so that a wildcard is looked up once
        for one in planner.scored(scored_leaves(query).items()) if is_folded.any() else ():
            has_word = np.concatenate(planner.masks(one.leaf))
            is_folded &= has_word[originals] | ~has_word[copies]
        return self.within(np.delete(np.arange(len(matches)), copies[is_folded]))

    def duplicates(self, doc: int) -> Integers:
        copies, originals = self._duplicates()
        return copies.compress(originals == doc)

    @property
    def mean_length(self) -> float:
        return sum(part.total_lengths[0] for part in self._parts) / max(self.doc_count, 1)

    def top(
        self, query: Query, weighting: Weighting, depth: int, order: Sequence[SortKey] = ()
    ) -> tuple[Integers, Floats]:
        plan = Planner(self._lexicon, self._parts).plan(query)
        ranker = self._scorer(weighting).ranker
        if not order:
            return ranker.top(plan, min(depth, self.doc_count), self._filter)
        docs, scores = ranker.top(plan, self.doc_count, self._filter)
        places = sorted_places(self._segments, self._bases, docs, order, min(depth, len(docs)))
        return docs[places], scores[places]

    def explain(self, query: Query, weighting: Weighting, doc: int) -> Explanation:
        scored = self._planner().scored(scored_leaves(query).items())
        return self._scorer(weighting).explain(scored, *self._place(doc))

    def best(
        self, docs: Integers, scores: Floats, depth: int, order: Sequence[SortKey] = ()
    ) -> tuple[Integers, Floats]:
        if 0 < depth < len(docs) and not order:
            kept = scores >= np.partition(scores, -depth)[-depth]
            docs, scores = docs[kept], scores[kept]
        places = sorted_places(self._segments, self._bases, docs, [SortKey("id", False)], len(docs))
        places = places[np.argsort(-scores[places], kind="stable")]
        if order:
            places = places[sorted_places(self._segments, self._bases, docs[places], order, depth)]
        return docs[places[:depth]], scores[places[:depth]]

    def matches(self, query: Query) -> Integers:
        return np.flatnonzero(np.concatenate([np.empty(0, bool), *self._matches(query)]))

    def within(self, docs: Integers) -> "LocalSnapshot":
        kept = np.zeros(self._bases[-1], bool)
        kept[docs] = True
        own = np.split(kept, self._bases[1:-1])
        return self._within([a & b for a, b in zip(self._matches(EVERYTHING), own, strict=False)])

    def term_vectors(
        self, query: Query, docs: Integers, paragraphs: int | None = None
    ) -> TermVectors:
        scored = self._planner().scored(scored_leaves(query).items())
        return term_vectors(self._parts, self._bases, scored, docs, paragraphs)

    def numbers(self, field: str, docs: Integers | None = None, are_dates: bool = False) -> Floats:
        columns = [segment.values.numbers(field, are_dates) for segment in self._segments]
        if docs is None:
            return np.concatenate(
                [
                    np.empty(0),
                    *(one[part.docs()] for one, part in zip(columns, self._parts, strict=True)),
                ]
            )
        values = np.empty(len(docs))
        for number, _, places, own in by_segment(self._segments, self._bases, docs):
            values[places] = columns[number][own]
        return values

    def count(self, query: Query) -> int:
        return sum(int(np.count_nonzero(mask)) for mask in self._matches(query))

    def facet(self, query: Query, field: str) -> list[tuple[Value, int]]:
        return self._facet(field, self._matches(query))

    def occurrences(self, query: Query, docs: Integers) -> Occurrences:
        return locating.occurrences(self._planner(), self._segments, self._bases, query, docs)

    def section_counts(self, query: Query, docs: Integers) -> SectionCounts | None:
        return locating.section_counts(self._planner(), self._segments, self._bases, query, docs)

    def marks(
        self, query: Query, doc: int, contents: Contents, paragraphs: int, sections: Sequence[int]
    ) -> list[Mark]:
        number, local = self._place(doc)
        segment = self._segments[number]
        return locating.marks(
            self._planner(), segment, number, local, query, contents, paragraphs, sections
        )

    def has_match(self, leaf: Leaf) -> bool:
        return self._planner().binding(leaf).doc_freq > 0

    def spelling_count(self, spelling: str) -> int:
        return self._vocabulary.count(spelling)

    def near_spellings(self, spelling: str, edits: int) -> list[Spelling]:
        return self._vocabulary.near(spelling, edits)

    def completions(self, prefix: str, limit: int) -> list[Spelling]:
        return self._vocabulary.completions(prefix, limit)

    def find(self, id: str) -> int | None:
        for part, base in zip(self._parts, self._bases, strict=False):
            if (doc := part.find(id)) is not None:
                return base + doc
        return None

    def ids(self, docs: Integers) -> list[str]:
        scorer = next(iter(self._scorers.values()), None) or self._scorer(Weighting())
        return scorer.ranker.ids(docs)

    def document(self, doc: int) -> Document:
        number, local = self._place(doc)
        return next(self._segments[number].documents([local]))

    def documents(self) -> Iterator[Document]:
        for part in self._parts:
            yield from part.segment.documents(part.docs().tolist())

    def contents(self, document: Document) -> Contents:
        return self._reader.contents(document)

    def column(self, name: str, docs: Integers) -> Array:
        if name not in self.column_names():
            raise UsageError(f'The index has no derived column "{name}" for all its documents.')
        if name not in self._column_rows:
            self._column_rows[name] = [files[name].any_array("rows") for files in self._columns]
        tables = self._column_rows[name]
        rows = np.empty((len(docs), *tables[0].shape[1:]), tables[0].dtype)
        for number, _, places, own in by_segment(self._segments, self._bases, docs):
            rows[places] = tables[number][own]
        return rows

    def column_names(self) -> Collection[str]:
        return set.intersection(*map(set, self._columns)) if self._columns else set()

    def field(self, name: str) -> tuple[str, Kind]:
        field = self._reader.role_of(name)
        if field in ("id", "_id"):
            return "id", Kind.STRING
        if (kinds := self._kinds.get(field)) is None:
            kinds = Kind(0)
            for part in self._parts:
                kinds |= part.kinds_of(field)
            if len(self._kinds) < _MOST_KEPT:
                self._kinds[field] = kinds
        if not kinds and name != name.lower() and (lower := self.field(name.lower()))[1]:
            return lower  # a table's headers are stored in lower case
        return field, kinds

    def field_names(self) -> Collection[str]:
        names = {name for one in self._segments for name in (*one.fields, *one.values.fields())}
        names.update(*(part.text_aliases for part in self._parts))
        return {name for name in names | {"id"} if self.field(name)[1]}

    def languages(self) -> dict[str, int]:
        counts = self._facet("lang", [part.mask for part in self._parts])
        return {str(value): count for value, count in sorted(counts, key=lambda pair: -pair[1])}

    def _within(self, masks: list[Mask]) -> "LocalSnapshot":
        narrower = object.__new__(LocalSnapshot)
        vars(narrower).update(vars(self), _filter=masks)
        return narrower

    def _planner(self) -> Planner:
        return Planner(self._lexicon, self._parts)

    def _place(self, doc: int) -> tuple[int, int]:
        number = bisect_right(self._bases, doc) - 1
        return number, doc - self._bases[number]

    def _scorer(self, weighting: Weighting) -> Scorer:
        if (scorer := self._scorers.get(weighting)) is None:
            if len(self._scorers) >= _MOST_KEPT:
                self._scorers = {}
            scorer = self._scorers[weighting] = Scorer(self._parts, self._bases, weighting)
        return scorer

    def _matches(self, query: Query) -> list[Mask]:
        if query == EVERYTHING:
            masks = [np.ones(segment.doc_count, bool) for segment in self._segments]
        else:
            masks = self._planner().masks(query)
        if self._filter is not None:
            return [mask & allowed for mask, allowed in zip(masks, self._filter, strict=True)]
        return [part.among(mask) for part, mask in zip(self._parts, masks, strict=True)]

    def _facet(self, field: str, masks: Sequence[Mask | None]) -> list[tuple[Value, int]]:
        counts: Counter[bytes] = Counter()
        for segment, mask in zip(self._segments, masks, strict=True):
            rows = segment.values.rows_with(value_keys.field_prefix(field))
            counts.update(dict(segment.values.counts(rows, mask)))
        values = ((value_keys.value_of(key), count) for key, count in sorted(counts.items()))
        return [(value, count) for value, count in values if value is not None]
