"""Term vectors across segments, each of which numbers its terms in its own way."""

from collections.abc import Sequence

import numpy as np

from findry.arrays import Floats, Integers
from findry.backends.local.kernels._strings import StringTable, sort_strings
from findry.backends.local.kernels._vectors import term_vectors as counted
from findry.backends.local.plan import Scored
from findry.backends.local.segment import by_segment
from findry.backends.local.visible import Visible
from findry.backends.snapshot import QueryWords, TermVectors


def term_vectors(
    parts: Sequence[Visible],
    bases: Sequence[int],
    scored: list[Scored],
    docs: Integers,
    paragraphs: int | None,
) -> TermVectors:
    segments = [part.segment for part in parts]
    wanted = [
        [one.binding.clause.lists[number].terms() for one in scored] for number in range(len(parts))
    ]
    found, held = [np.empty((0, 5), np.int64)], []
    lengths = np.zeros(len(docs))
    for number, segment, places, own in by_segment(segments, bases, docs):
        kept = np.array(sorted(term for terms in wanted[number] for term in terms), np.uint32)
        entries = counted(
            segment.stream, own, segment.fields.get("title", -1), kept, paragraphs or 2**31
        ).astype(np.int64)
        entries[:, 0], lengths[places] = places[entries[:, 0]], segment.lengths[own]
        rows, entries[:, 1] = _distinct(entries[:, 1], len(segment.terms))
        found.append(entries)
        held.append((segment.terms, rows))

    table, rows_by_segment = _shared_terms(held, found[1:], [segment.terms for segment in segments])
    doc_freqs, words = np.zeros(len(table)), np.full(len(table), -1)
    for part, rows, own_wanted in zip(parts, rows_by_segment, wanted, strict=True):
        present = np.flatnonzero(rows >= 0)
        doc_freqs[present] += part.doc_freqs[rows[present]]
        pairs = np.array(
            [(term, word) for word, terms in enumerate(own_wanted) for term in terms], np.int64
        ).reshape(-1, 2)[::-1]
        if len(present):  # of two query words with one stem, the first gets it
            at = np.searchsorted(rows[present], pairs[:, 0]).clip(max=len(present) - 1)
            is_held = rows[present[at]] == pairs[:, 0]
            words[present[at[is_held]]] = pairs[is_held, 1]

    rows, terms, counts, title_counts, firsts = np.concatenate(found).T
    if paragraphs:
        lengths = np.minimum(lengths, np.bincount(rows, counts, len(docs)))
    query = QueryWords(
        [one.leaf for one in scored],
        _merged_weights(scored, wanted),
        np.array([one.binding.doc_freq for one in scored], float),
    )
    return TermVectors(
        query, lengths, rows, terms, counts, title_counts, firsts, doc_freqs, words, table.text
    )


def _merged_weights(scored: list[Scored], wanted: list[list[list[int]]]) -> Floats:
    """Of words with one stem, the first has the entries, so it gets the others' weight too."""
    weights, firsts = np.zeros(len(scored)), dict[object, int]()
    for word, one in enumerate(scored):
        terms = tuple(tuple(own[word]) for own in wanted)
        weights[firsts.setdefault(terms, word) if any(terms) else word] += one.weight
    return weights


def _distinct(terms: Integers, count: int) -> tuple[Integers, Integers]:
    """The distinct terms in order, and each one's place among them."""
    if 20 * len(terms) < count:
        return np.unique(terms, return_inverse=True)
    is_held = np.zeros(count, bool)
    is_held[terms] = True
    return np.flatnonzero(is_held), (np.cumsum(is_held) - 1)[terms]


def _shared_terms(
    held: list[tuple[StringTable, Integers]], found: list[Integers], tables: list[StringTable]
) -> tuple[StringTable, list[Integers]]:
    """One table of all the terms held, and their rows in each segment. Renumbers `found` by it."""
    if len(held) == 1:
        ((own, rows),) = held
        table = own.select(rows)
        return table, [rows if other is own else other.rows_of(table) for other in tables]
    table, numbers = sort_strings(
        [own[row] for own, rows in held for row in rows.tolist()], distinct=True
    )
    for entries, own_numbers in zip(
        found,
        np.split(numbers, np.cumsum([len(rows) for _, rows in held], dtype=int)),
        strict=False,
    ):
        entries[:, 1] = own_numbers[entries[:, 1]]
    return table, [other.rows_of(table) for other in tables]
