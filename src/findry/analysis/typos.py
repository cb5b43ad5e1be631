"""How many typos to allow in a word, and which correction is likeliest."""

import math
from collections.abc import Sequence
from itertools import product

from findry.analysis.characters import EMOJI, UNSPACED, kind_of
from findry.analysis.normalization import fold_accents

# For each level, the shortest word that may have one, two and three edits.
_MIN_LENGTH = {
    "off": (),
    "minimal": (6,),
    "normal": (4, 7),
    "moderate": (4, 6, 10),
    "very": (3, 5, 9),
    "extremely": (2, 4, 7),
}
_UNFINISHED_COST = 1.0  # of leaving out all the rest of a word
_VOWELS = frozenset("aeiouy")
_KEYBOARD = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_KEYS = {
    key: (row, place + row / 3)
    for row, keys in enumerate(_KEYBOARD)
    for place, key in enumerate(keys)
}
_ALIKE = ("cks", "sz", "td", "bp", "fv", "gj", "mn")


def allowed_edits(spelling: str, level: str) -> int:
    """How many edits a word may be corrected by.

    A number or a code gets none, since its nearest neighbour is simply another one.
    """
    if not (spelling.isascii() and spelling.isalpha()) and any(
        letter.isdigit() or letter in "_+#.@" or kind_of(ord(letter)) in (UNSPACED, EMOJI)
        for letter in spelling
    ):
        return 0
    return sum(len(spelling) >= length for length in _MIN_LENGTH[level])


def likelihoods(typed: str, candidates: Sequence[tuple[str, int]]) -> list[tuple[str, float]]:
    """The corrections of a word with their weights, from the likeliest down, which has weight 1.

    This is a noisy channel (Kernighan, Church and Gale 1990) with costs set by kind of slip.
    """
    scored = sorted(
        (_cost(fold_accents(typed), fold_accents(word)) - 0.08 * math.log(count), word)
        for word, count in candidates
        if not any(map(str.isdigit, word)) or any(map(str.isdigit, typed)) or word.startswith(typed)
    )
    return [(word, max(math.exp(2 * (scored[0][0] - cost)), 0.01)) for cost, word in scored]


def _cost(typed: str, meant: str) -> float:
    is_unfinished = len(meant) > len(typed) + 1 and meant.startswith(typed)
    return _UNFINISHED_COST if is_unfinished else slip_cost(typed, meant)


def slip_cost(typed: str, meant: str) -> float:
    """An edit distance in which the slips that people often make cost less than 1."""
    # Only the middle differs. A letter to each side stays in, since a slip may have doubled it.
    start = max(_shared(typed, meant) - 1, 0)
    tail = max(_shared(typed[start:][::-1], meant[start:][::-1]) - 1, 0)
    costs = {(start, start): 0.0}
    for i, j in product(range(start, len(typed) - tail + 1), range(start, len(meant) - tail + 1)):
        ways = []
        if i > start:  # a letter too many
            ways.append(costs[i - 1, j] + _extra(typed, i - 1, 1.0))
        if j > start:  # a letter left out
            ways.append(costs[i, j - 1] + _extra(meant, j - 1, 0.7))
        if min(i, j) > start:
            ways.append(costs[i - 1, j - 1] + _mistaken(typed[i - 1], meant[j - 1]))
        if min(i, j) > start + 1 and typed[i - 2 : i] == meant[j - 2 : j][::-1]:
            ways.append(costs[i - 2, j - 2] + 0.55)
        costs[i, j] = min(ways, default=0.0)
    return costs[len(typed) - tail, len(meant) - tail] + 0.4 * (typed[:1] != meant[:1])


def _shared(text: str, other: str) -> int:
    """How many letters two words begin with in common."""
    differing = (
        position for position, (a, b) in enumerate(zip(text, other, strict=False)) if a != b
    )
    return next(differing, min(len(text), len(other)))


def _extra(word: str, position: int, usual: float) -> float:
    if word[position] in word[max(position - 1, 0) : position] + word[position + 1 : position + 2]:
        return 0.5 * usual + 0.1
    return usual - 0.1 * (word[position] in _VOWELS) + 0.2 * (position == len(word) - 1)


def _mistaken(typed: str, meant: str) -> float:
    if typed == meant:
        return 0.0
    if typed in _VOWELS and meant in _VOWELS:
        return 0.85
    is_neighbour = typed in _KEYS and meant in _KEYS and math.dist(_KEYS[typed], _KEYS[meant]) < 1.3
    return 1.0 if is_neighbour or any(typed in pair and meant in pair for pair in _ALIKE) else 1.25
