"""Finds how a collection groups the characters of a query: joined, split, or cut elsewhere."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from findry.analysis import word_forms
from findry.backends.snapshot import Snapshot
from findry.query.tree import Phrase, Word

MAX_CODE_LENGTH = 48

_MAX_PROBES = 400  # phrases that one code may try
_MAX_LETTERS_IN_CODE = 5  # in a group with no digit
_MIN_CODE_LENGTH, _MIN_NUMBER_LENGTH = 3, 6
_MIN_SPLIT_LENGTH = 5
_MAX_SPLIT_DOCUMENTS = 200  # a word that so many have as typed needs no splitting
_AMOUNT = re.compile(r"\d{1,5}\.\d\d?")


class Group(NamedTuple):
    """One word of a query, or one compound such as `AB-12`, as it was typed."""

    text: str
    spelling: str  # of the whole
    parts: tuple[str, ...]
    piece: int  # which of the query's stretches between spaces it is in

    @property
    def letters(self) -> str:
        return "".join(self.parts)

    @property
    def has_digit(self) -> bool:
        return any(map(str.isdigit, self.spelling))


class Grouping(NamedTuple):
    """Some neighbouring groups of a query, and other words in a row that have their characters."""

    typed: tuple[Group, ...]
    words: tuple[str, ...]
    doc_count: int


def phrase_of(words: Sequence[str], stands_for: str = "") -> Phrase | Word:
    leaves = tuple(Word(word, stands_for=stands_for) for word in words)
    return Phrase(leaves) if leaves[1:] else leaves[0]


def joined_and_split(
    snapshot: Snapshot, runs: list[list[Group]], doc_freqs: Mapping[str, int]
) -> list[Grouping]:
    """Two neighbouring words as one, and one word as two: `time sheet` and `healthcheck`.

    `doc_freqs` has the words that aren't stop words.
    """
    ways: list[tuple[tuple[Group, ...], tuple[str, ...]]] = []
    for run in runs:
        for first, second in pairwise(run):
            if (joined := "".join(first.parts + second.parts)).isalpha():
                ways.append(((first, second), (joined,)))
        for group in run:
            doc_freq = doc_freqs.get(group.spelling, _MAX_SPLIT_DOCUMENTS)
            is_long = len(group.spelling) >= _MIN_SPLIT_LENGTH - (not doc_freq)
            if is_long and doc_freq < _MAX_SPLIT_DOCUMENTS and len(group.parts) == 1:
                ways += [((group,), halves) for halves in word_forms.splits(group.spelling)]
    written = snapshot.written_among({word for _, words in ways for word in words})
    if not (ways := [way for way in ways if written.issuperset(way[1])]):
        return []
    ways = [way for way in ways if not _is_by_chance(snapshot, *way, doc_freqs)]
    counts = snapshot.counts([phrase_of(words) for _, words in ways])
    return [Grouping(*way, count) for way, count in zip(ways, counts, strict=True) if count]


def regrouped_codes(snapshot: Snapshot, runs: list[list[Group]]) -> Iterator[Grouping]:
    """The other groupings of each stretch of a query that has digits, the longest stretch first."""
    for run in runs:
        for window in _windows(run):
            start = 0
            while start < len(window):
                found = _groupings_from(snapshot, window[start:])
                longest = max((len(grouping.typed) for grouping in found), default=1)
                yield from (grouping for grouping in found if len(grouping.typed) == longest)
                start += longest


def _is_by_chance(
    snapshot: Snapshot,
    typed: tuple[Group, ...],
    words: tuple[str, ...],
    doc_freqs: Mapping[str, int],
) -> bool:
    """Whether a stop word makes the likeness an accident, as in "the rapist" or "not able"."""
    first = Word(typed[0].spelling if typed[1:] else words[0])
    has_unknown = any(doc_freqs.get(group.spelling) == 0 for group in typed)
    is_stop_word = not words[1:] and snapshot.word_facts(Word(words[0])).is_stop_word
    return is_stop_word or (not has_unknown and snapshot.word_facts(first).is_stop_word)


def _windows(run: list[Group]) -> Iterator[list[Group]]:
    """The stretches of groups that may be a code: each has digits, is short, or touches digits."""
    digits = [False, *(group.has_digit for group in run), False]
    is_in_code = [
        any(digits[position : position + 3])
        or len(group.letters) <= _MAX_LETTERS_IN_CODE
        or group.text.isupper()
        for position, group in enumerate(run)
    ]
    for is_code, pairs in groupby(zip(is_in_code, run, strict=True), lambda pair: pair[0]):
        window = [group for _, group in pairs]
        if is_code and any(group.has_digit for group in window):
            yield window


def _groupings_from(snapshot: Snapshot, groups: list[Group]) -> list[Grouping]:
    """The groupings of the first few groups, found a word at a time.

    Only a beginning that some document has as a phrase is followed further.
    """
    text = "".join(group.letters for group in groups)[:MAX_CODE_LENGTH]
    lengths = enumerate(accumulate(len(group.letters) for group in groups), 1)
    ends = {end: tuple(groups[:count]) for count, end in lengths if _is_code(groups[:count])}
    last = max((end for end in ends if end <= len(text)), default=0)
    found, budget = [], _MAX_PROBES
    paths: list[tuple[str, ...]] = [()]
    while paths and budget > 0:
        starts = {path: sum(map(len, path)) for path in paths}
        longer = [
            (*path, text[start:end])
            for path, start in starts.items()
            for end in range(last, start, -1)
        ]
        written = snapshot.written_among({path[-1] for path in longer})
        longer = [path for path in longer if path[-1] in written][:budget]
        budget -= len(longer)
        counts = snapshot.counts(list(map(phrase_of, longer)))
        paths = [path for path, count in zip(longer, counts, strict=True) if count]
        for path, count in zip(longer, counts, strict=True):
            typed = ends.get(sum(map(len, path)), ())
            if count and typed and path != tuple(part for group in typed for part in group.parts):
                found.append(Grouping(typed, path, count))
    return found


def _is_code(groups: Sequence[Group]) -> bool:
    """Whether other groupings mean the same. Those of a short number don't: 1.25 is not 12.5."""
    letters = "".join(group.letters for group in groups)
    if letters.isdigit():
        is_amount = len(groups) == 1 and _AMOUNT.fullmatch(groups[0].spelling)
        return len(letters) >= _MIN_NUMBER_LENGTH and not is_amount
    return len(letters) >= _MIN_CODE_LENGTH and any(group.has_digit for group in groups)
