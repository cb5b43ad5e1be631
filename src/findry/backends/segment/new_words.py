"""The spelling and term of each distinct word of a new segment, worked out as the words arrive."""

from itertools import compress, count

import numpy as np

from findry.analysis.languages import analyzer_for, is_stop
from findry.analysis.normalization import normalize, where_not_ascii
from findry.backends.segment.kernels._stream import STOP_FLAG
from findry.support.arrays import Bytes


class NewWords:
    """The words that a segment's builder has met, with their terms.

    Each list is in the order of the interner's word numbers.
    """

    def __init__(self, lemmas: bool) -> None:
        self.spellings: list[str] = []
        self.terms: list[str] = []
        self.spans = bytearray()
        self._lemmas = lemmas
        self._numbers: dict[str, int] = {}

    def number_of(self, language: str) -> int:
        """What the interner is to call a language."""
        return self._numbers.setdefault(language, len(self._numbers))

    def extend(self, lines: str, languages: Bytes, spans: Bytes) -> None:
        # The interner has put ASCII in lower case, which is all but this of what `normalize` does.
        spellings = where_not_ascii(normalize, lines.replace("`", "'").split("\n"))
        spellings.pop()
        terms = self._terms_of(spellings, languages)
        for position in compress(count(), map(str.isupper, spellings)):
            if not is_stop(terms[position]):  # only a stop word needs its capitals
                spellings[position] = spellings[position].lower()
        spans[np.fromiter(map(is_stop, terms), bool, len(terms))] |= STOP_FLAG
        self.spellings += spellings
        self.terms += terms
        self.spans += spans.data

    def _terms_of(self, spellings: list[str], languages: Bytes) -> list[str]:
        rules = [analyzer_for(code, self._lemmas) for code in self._numbers]
        if len(rules) == 1:
            return rules[0].terms(spellings)
        words, terms = np.array(spellings, object), np.empty(len(spellings), object)
        for number, language in enumerate(rules):
            chosen = languages == number
            terms[chosen] = language.terms(words[chosen].tolist())
        return list(terms)
