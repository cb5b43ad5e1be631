"""A segment's words as they were written, sorted with their accents folded away."""

import re
from functools import cached_property

import numpy as np

from findry.backends.segment.array_file import ArrayFile
from findry.backends.segment.kernels import _spellings
from findry.backends.segment.kernels._strings import StringTable
from findry.backends.segment.string_table import read_table
from findry.support.arrays import Bytes, Counts, Integers

_MIN_COMMON = 4  # from which it pays to search a table of just the commoner words


class Spellings:
    """The spellings of a segment's words, sorted without their accents.

    One row for each word, so a spelling that is in two languages has two.
    """

    def __init__(self, file: ArrayFile, word_counts: Counts) -> None:
        self._file, self._word_counts, word_count = file, word_counts, len(word_counts)
        self._common: dict[int, tuple[Integers, StringTable]] = {}
        self.keys = read_table(file, "spellings")
        self.words = file.array("spelling_words", np.uint32, word_count)
        if len(self.keys) != word_count or (word_count and self.words.max() >= word_count):
            raise file.damaged("its spellings are malformed")

    def __getitem__(self, row: int) -> str:
        return self.keys[row].rpartition(b"\0")[2].decode(errors="replace")

    def equal_to(self, folded: str) -> range:
        return range(self.keys.rank(folded), self.keys.rank(folded + "\1"))

    def between(self, low: str, high: str) -> range:
        return range(self.keys.rank(low), self.keys.rank(high))

    def starting_with(self, folded: str) -> range:
        prefix = folded.encode()
        return range(self.keys.rank(prefix), self.keys.rank(prefix + b"\xff"))

    def near(self, folded: str, edits: int, least: float = 1) -> list[tuple[int, int]]:
        """The rows within some edits of a spelling, and their distances.

        Words that occur less than `least` times may be left out.
        """
        if least < _MIN_COMMON:
            return _spellings.near(self.keys, folded, edits)
        if (floor := 1 << int(least).bit_length() - 1) not in self._common:
            rows = np.flatnonzero(self._word_counts[self.words] >= floor)
            self._common[floor] = rows, self.keys.select(rows)
        rows, keys = self._common[floor]
        return [
            (rows.item(position), far) for position, far in _spellings.near(keys, folded, edits)
        ]

    def fitting(self, pattern: str) -> Integers:
        """The rows that fit a wildcard pattern. The k-gram index says which are worth trying."""
        literals = re.split(r"[*?]+", pattern + "\n")
        rows = self.starting_with(literals[0].rstrip("\n"))
        if pattern == literals[0] + "*":
            return np.arange(rows.start, rows.stop)
        grams = {row for literal in literals for row in _spellings.gram_rows(literal.encode())}
        holds_all = np.bitwise_and.reduce(self._grams[list(grams)])
        blocks = np.flatnonzero(np.unpackbits(holds_all, bitorder="little"))
        return _spellings.fitting(self.keys, pattern.encode(), blocks, rows.start, rows.stop)

    @cached_property
    def _grams(self) -> Bytes:
        grams = self._file.any_array("spelling_grams")
        if grams.dtype != np.uint8 or grams.ndim != 2 or len(grams) != _spellings.GRAMS:
            raise self._file.damaged("its spelling_grams are malformed")
        return grams
