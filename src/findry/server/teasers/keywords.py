"""Chooses a teaser's keywords from one text, with no statistics of the collection.

With those, the keywords would tell of other hidden texts, and each write could bring out new ones.
"""

import math
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import repeat

from findry.analysis._tokens import tokenise
from findry.analysis.languages import analyzer_for
from findry.analysis.normalization import normalize
from findry.analysis.wordnet import wordnet

MAX_CHARACTERS = 20_000  # so that a book isn't read through
MAX_WORD_LENGTH = 30
MIN_COUNT = 2  # a word that is written once is a detail, and no subject

_UNSPACED = ("zh", "ja", "th")
_PUNCTUATION = ".,;:!?\"'()[]*“”„‘’«»¿¡…،؛؟।"


def keywords_of(text: str, language: str, limit: int) -> list[str]:
    """The ordinary words that a text repeats most, as it writes them."""
    scores: dict[str, float] = {}
    forms: dict[str, str] = {}
    for word, count in Counter(_words(text[:MAX_CHARACTERS], language)).items():
        if count >= MIN_COUNT and (candidate := _candidate(word, language)):
            term, weight = candidate
            scores[term] = scores.get(term, 0) + count * weight
            forms.setdefault(term, word)
    return [forms[term] for term in sorted(scores, key=scores.__getitem__, reverse=True)[:limit]]


def _words(text: str, language: str) -> Iterator[str]:
    """A text's words.

    It is cut only at spaces where a language has them, so that no part of a code stands alone.
    """
    if language not in _UNSPACED:
        return map(str.strip, text.split(), repeat(_PUNCTUATION))
    tokens = (text[start:end] for start, end, _ in tokenise(text).tolist())
    return (token for token in tokens if not token.isascii())


@lru_cache(maxsize=2**16)
def _candidate(word: str, language: str) -> tuple[str, float] | None:
    """A word's term and weight, or None if it can't be a keyword."""
    if not _is_plain(word):
        return None
    spelling, analyzer = normalize(word), analyzer_for(language)
    if spelling in analyzer.stop_words:
        return None
    is_english = analyzer.code == "en" and word.isascii()  # which also serves unknown languages
    weight = _english_weight(spelling) if is_english else 1.0
    return (analyzer.terms([spelling])[0], weight) if weight else None


def _is_plain(word: str) -> bool:
    """Whether a word is all letters, with no numeral, and no capital after the first."""
    if not 2 <= len(word) <= MAX_WORD_LENGTH or word[1:] != word[1:].lower():
        return False
    if word.isascii():
        return word.isalpha()
    return all(unicodedata.category(char)[0] in "LM" and not char.isnumeric() for char in word)


def _english_weight(spelling: str) -> float:
    """A keyword's weight: higher if rare in English, and 0 unless it is a known noun or verb."""
    dictionary = wordnet()
    uses = dictionary.use_count(spelling)
    if uses is None or len(spelling) < 3 or dictionary.is_number(spelling):
        return 0.0
    return 1 / math.log(10 + uses) if dictionary.word_class(spelling) in ("noun", "verb") else 0.0
