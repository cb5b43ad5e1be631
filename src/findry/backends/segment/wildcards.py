"""The posting lists behind a wildcard."""

from collections.abc import Sequence

import numpy as np

from findry.backends.segment.kernels._lists import Lists
from findry.backends.segment.live_segment import LiveSegment
from findry.errors import LimitError
from findry.support.arrays import Array, run_starts

MAX_WILDCARD_STEMS = 50_000


def wildcard_lists(
    parts: Sequence[LiveSegment], pattern: str, fields: Sequence[int], most_stems: int
) -> tuple[tuple[Lists, ...], int, int]:
    """Each segment's lists, the sum of their terms' document frequencies, and how many those are.

    A wildcard scores as the stems of the spellings that fit. Since `runn*` must not match "run",
    the lists also name those spellings, for a match to be confirmed in the forward index.
    """
    words, terms = [], []
    for part in parts:
        fitting = part.segment.spellings.words[part.segment.spellings.fitting(pattern)]
        words.append(np.sort(fitting[part.word_counts[fitting] > 0]))
        terms.append(_distinct(part.segment.word_terms[words[-1]]))
    stems = max(map(len, terms), default=0)
    if (
        len(parts) > 1 and stems <= most_stems
    ):  # a stem counts in every segment, or scores would depend on the layout
        tables = [part.segment.terms for part in parts]
        names = {
            table[row]
            for table, term_rows in zip(tables, terms, strict=True)
            for row in term_rows.tolist()
        }
        rows = [np.fromiter(map(table.find, names), np.int64) for table in tables]
        terms = [np.sort(found[found >= 0]) for found in rows]
        stems = len(names)
    if stems > most_stems:
        raise too_many_stems(pattern)
    lists = tuple(
        part.segment.postings.lists(
            term_rows.tolist(), None, field, spelled.tolist(), only_exact=True
        )
        for part, term_rows, spelled, field in zip(parts, terms, words, fields, strict=True)
    )
    doc_freqs = (
        int(part.doc_freqs[term_rows].sum()) for part, term_rows in zip(parts, terms, strict=True)
    )
    return lists, sum(doc_freqs), stems


def too_many_stems(pattern: str) -> LimitError:
    return LimitError(
        f'"{pattern}" fits too many words. The wildcards of a query can stand for at most '
        f"{MAX_WILDCARD_STEMS:,}, so give more letters."
    )


def _distinct(numbers: Array) -> Array:
    numbers = np.sort(numbers)
    return numbers[run_starts(numbers)]
