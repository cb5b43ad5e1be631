"""English word classes and related words, from Princeton's WordNet 3.0 (Miller 1995).

scripts/build_wordnet.py makes the table, and wordnet-notice.txt is its licence.
"""

from bisect import bisect_left
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from findry.support.arrays import Array

TABLE = Path(__file__).with_name("wordnet.npz")
CLASSES = ("noun", "verb", "adj", "adv")

_ENDINGS = {
    "noun": "s: ses:s xes:x zes:z ches:ch shes:sh men:man ies:y",
    "verb": "s: ies:y es: ed:e ed: ing:e ing:",
    "adj": "er: est: er:e est:e",
}
_MAX_NESTING = 20
_MAX_CHILDREN = 30  # a sense with more is too general for any of them to stand in for it


class WordNet:
    def __init__(self) -> None:
        with np.load(TABLE) as table:
            self._words = table["words"].tobytes().decode().split("\n")
            self._starts = np.append(0, np.cumsum(table["sense_counts"], dtype=np.int64))
            self._synsets, self._uses = table["synsets"], table["uses"]
            self._parents, self._classes = table["parents"], table["classes"]
            lines = table["irregular"].tobytes().decode().split("\n")
        self._irregular = dict(line.split("\t") for line in lines)

    def word_class(self, word: str) -> str:
        """The class that the word has most often. One that WordNet lacks is mostly a name."""
        senses = self._senses(word)
        if not senses:
            return "adv" if word.endswith("ly") else "noun"
        uses = np.bincount(self._classes[self._synsets[senses]], self._uses[senses] + 0.1)
        return CLASSES[int(uses.argmax())]

    def use_count(self, word: str) -> int | None:
        """How often WordNet's tagged texts use the word, or None if WordNet lacks it."""
        senses = self._senses(word)
        return int(self._uses[senses].sum()) if senses else None

    def is_number(self, word: str) -> bool:
        """Whether a word often names a number, as "forty", "dozen" and "xvii" do."""
        return any(self._number in self._path(noun) for noun in self._nouns(word)[:2])

    def synonyms(self, word: str, senses: int = 2) -> list[str]:
        """The other words for its commonest senses, for which those are common senses too."""
        return [
            synonym for synonym, near in self.related(word, senses, steps=0).items() if near == 1
        ]

    def related(self, word: str, senses: int = 2, steps: int = 1) -> dict[str, float]:
        """Synonyms, and words for broader and narrower senses, each with its similarity."""
        synsets = self._senses(word)
        forms = {word, *(self._words[number] for number in self._owners[synsets])}
        found: dict[str, float] = {}
        for root in self._synsets[synsets[:senses]].tolist():
            reached = {root}
            for _ in range(steps):
                reached |= {other for synset in reached for other in self._neighbours(synset)}
            for synset in sorted(reached):
                for sense in _members(self._senses_by_synset, synset):
                    number = self._owners.item(sense)
                    if sense - self._starts[number] <= senses and self._words[number] not in forms:
                        other, near = self._words[number], self._wu_palmer(root, synset)
                        found[other] = max(found.get(other, 0), near)
        return found

    def similarity(self, first: str, second: str, senses: int = 3) -> float | None:
        """The Wu-Palmer similarity (1994) of two words' closest senses, or None if WordNet lacks
        either.
        """
        ours, theirs = (
            self._synsets[self._senses(word)[:senses]].tolist() for word in (first, second)
        )
        return max((self._wu_palmer(a, b) for a in ours for b in theirs), default=None)

    def _wu_palmer(self, first: int, second: int) -> float:
        ours, theirs = self._path(first), self._path(second)
        return 2 * len(set(ours) & set(theirs)) / (len(ours) + len(theirs))

    def _path(self, synset: int) -> list[int]:
        path = [synset]
        while (parent := self._parents.item(path[-1])) >= 0 and len(path) < _MAX_NESTING:
            path.append(parent)
        return path

    def _neighbours(self, synset: int) -> list[int]:
        children = _members(self._children, synset)
        return self._path(synset)[1:2] + (children if len(children) <= _MAX_CHILDREN else [])

    def _senses(self, word: str) -> list[int]:
        """The senses of a word and of any word that it may be a form of, the commonest first."""
        found = [*self._listed(word), *self._listed(self._irregular.get(word, ""))]
        for kind, endings in _ENDINGS.items():
            for ending, _, base in (pair.partition(":") for pair in endings.split()):
                if word.endswith(ending) and len(word) > len(ending) + 1:
                    senses = self._listed(word.removesuffix(ending) + base)
                    found += [
                        sense
                        for sense in senses
                        if CLASSES[self._classes[self._synsets[sense]]] == kind
                    ]
        return sorted(dict.fromkeys(found), key=lambda sense: -self._uses.item(sense))

    def _nouns(self, word: str) -> list[int]:
        """The synsets of its senses as a noun, the commonest first."""
        synsets = self._synsets[self._senses(word)]
        return list(synsets[self._classes[synsets] == CLASSES.index("noun")].tolist())

    def _listed(self, word: str) -> range:
        row = bisect_left(self._words, word)
        is_listed = self._words[row : row + 1] == [word]
        return range(self._starts[row], self._starts[row + 1]) if is_listed else range(0)

    @cached_property
    def _number(self) -> int:
        """The synset above all numbers."""
        return self._path(self._nouns("integer")[0])[1]

    @cached_property
    def _owners(self) -> Array:
        """The word that each sense belongs to."""
        return np.repeat(np.arange(len(self._words)), np.diff(self._starts))

    @cached_property
    def _senses_by_synset(self) -> tuple[Array, Array]:
        return _inverted(self._synsets)

    @cached_property
    def _children(self) -> tuple[Array, Array]:
        return _inverted(self._parents)


@cache
def wordnet() -> WordNet:
    return WordNet()


def _inverted(values: Array) -> tuple[Array, Array]:
    order = np.argsort(values, kind="stable")
    return order, values[order].astype(np.int64)


def _members(inverted: tuple[Array, Array], value: int) -> list[int]:
    order, values = inverted
    return list(order[slice(*np.searchsorted(values, [value, value + 1]))].tolist())
