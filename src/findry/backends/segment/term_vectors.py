"""Term vectors across segments, each of which numbers its terms in its own way."""

from collections.abc import Sequence

import numpy as np

from findry.backends.segment.kernels._strings import united
from findry.backends.segment.kernels._vectors import term_vectors as counted
from findry.backends.segment.live_segment import LiveSegment
from findry.backends.segment.planner import Scored
from findry.backends.segment.reader import SegmentReader, by_segment
from findry.backends.snapshot import QueryWords, TermVectors
from findry.support.arrays import Counts, Floats, Integers

_NO_ENTRIES = np.empty((0, 5), np.int64)


class DocFreqs:
    """How many documents of all the segments hold a segment's terms. Each is looked up once."""

    def __init__(self, parts: Sequence[LiveSegment]) -> None:
        self._parts = parts
        self._known: dict[int, Counts] = {}  # by segment and term, or 0

    def of(self, number: int, rows: Integers) -> Counts:
        if len(self._parts) == 1:
            return self._parts[0].doc_freqs[rows]
        terms = self._parts[number].segment.terms
        if (known := self._known.get(number)) is None:
            known = self._known[number] = np.zeros(len(terms), np.uint32)
        if not (found := known[rows]).all():
            missing = rows[found == 0]
            names, totals = terms.select(missing), np.zeros(len(missing), np.uint32)
            for place, part in enumerate(self._parts):
                term_rows = missing if place == number else part.segment.terms.rows_of(names)
                totals[term_rows >= 0] += part.doc_freqs[term_rows[term_rows >= 0]]
            known[missing] = found[found == 0] = totals
        return found


def term_vectors(
    segments: Sequence[SegmentReader],
    bases: Sequence[int],
    doc_freqs: DocFreqs,
    scored: list[Scored],
    docs: Integers,
    paragraphs: int | None,
) -> TermVectors:
    wanted = [
        [lists.terms() for lists in word.resolved.clause.lists[: len(segments)]] for word in scored
    ]
    per_segment, lengths = [], np.zeros(len(docs))
    for number, segment, places, local_docs in by_segment(segments, bases, docs):
        kept = np.array(sorted(term for terms in wanted for term in terms[number]), np.uint32)
        entries = counted(
            segment.stream, local_docs, segment.fields.get("title", -1), kept, paragraphs or 2**31
        ).astype(np.int64)
        entries[:, 0], lengths[places] = places[entries[:, 0]], segment.lengths[local_docs]
        rows, entries[:, 1] = _distinct(entries[:, 1], len(segment.terms))
        per_segment.append((number, rows, entries))

    table, numbers = united(
        [segments[number].terms.select(rows) for number, rows, _ in per_segment]
    )
    frequencies, words = np.zeros(len(table)), np.full(len(table), -1)
    for (number, rows, entries), shared in zip(per_segment, numbers, strict=True):
        entries[:, 1], frequencies[shared] = shared[entries[:, 1]], doc_freqs.of(number, rows)
        pairs = [(term, word) for word, terms in enumerate(wanted) for term in terms[number]]
        if pairs and len(rows):  # of two query words with one stem, the first gets it
            terms, owners = np.array(pairs[::-1]).T
            positions = np.minimum(rows.searchsorted(terms), len(rows) - 1)
            is_held = rows[positions] == terms
            words[shared[positions[is_held]]] = owners[is_held]

    found = np.concatenate([_NO_ENTRIES, *(entries for _, _, entries in per_segment)])
    rows, terms, counts, title_counts, firsts = found.T
    if paragraphs:
        lengths = np.minimum(lengths, np.bincount(rows, counts, len(docs)))
    query = QueryWords(
        [word.leaf for word in scored],
        _merged_weights(scored, wanted),
        np.array([word.resolved.doc_freq for word in scored], float),
    )
    return TermVectors(
        query, lengths, rows, terms, counts, title_counts, firsts, frequencies, words, table.text
    )


def _merged_weights(scored: list[Scored], wanted: list[list[list[int]]]) -> Floats:
    """The weight of each query word.

    Of words with one stem, the first has the entries, so it gets the others' weight too.
    """
    weights, firsts = np.zeros(len(scored)), dict[object, int]()
    for word, scored_word in enumerate(scored):
        terms = tuple(map(tuple, wanted[word]))
        weights[firsts.setdefault(terms, word) if any(terms) else word] += scored_word.weight
    return weights


def _distinct(terms: Integers, count: int) -> tuple[Integers, Integers]:
    """The distinct terms in order, and each one's place among them."""
    if 20 * len(terms) < count:
        return np.unique(terms, return_inverse=True)
    is_held = np.zeros(count, bool)
    is_held[terms] = True
    return np.flatnonzero(is_held), (np.cumsum(is_held) - 1)[terms]
