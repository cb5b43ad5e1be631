"""Each language's stemmer and stop words."""

from functools import cache
from pathlib import Path

import Stemmer

from findry.analysis import ukrainian
from findry.analysis._analyzer import Analyzer
from findry.analysis.language_names import LANGUAGE_NAMES
from findry.analysis.normalization import normalize
from findry.errors import UsageError, did_you_mean

# Raise this whenever a text would give other terms: indexes are then analysed again on opening.
ANALYSER_VERSION = 2

_STEMMERS = {
    "ar": "arabic",
    "ca": "catalan",
    "cs": "czech",
    "da": "danish",
    "de": "german",
    "el": "greek",
    "en": "english",
    "eo": "esperanto",
    "es": "spanish",
    "et": "estonian",
    "eu": "basque",
    "fa": "persian",
    "fi": "finnish",
    "fr": "french",
    "ga": "irish",
    "hi": "hindi",
    "hu": "hungarian",
    "hy": "armenian",
    "id": "indonesian",
    "it": "italian",
    "lt": "lithuanian",
    "ne": "nepali",
    "nl": "dutch",
    "no": "norwegian",
    "pl": "polish",
    "pt": "portuguese",
    "ro": "romanian",
    "ru": "russian",
    "sr": "serbian",
    "st": "sesotho",
    "sv": "swedish",
    "ta": "tamil",
    "tr": "turkish",
    "uk": "ukrainian",
    "yi": "yiddish",
}

_UNSPACED = ("zh", "ja", "ko", "th")
_BORROWED_RULES = {"hr": "sr", "bs": "sr", "ms": "id"}

CODES = {
    **{code: code for code in LANGUAGE_NAMES},
    **{name.lower(): code for code, name in LANGUAGE_NAMES.items()},
    "nb": "no",
    "nn": "no",
    "eng": "en",
    "deu": "de",
    "ger": "de",
    "fra": "fr",
    "fre": "fr",
    "spa": "es",
    "ita": "it",
    "por": "pt",
    "nld": "nl",
    "dut": "nl",
    "rus": "ru",
    "zho": "zh",
    "chi": "zh",
    "jpn": "ja",
}


def language_code(name: str) -> str | None:
    """The two-letter code for "de", "de-AT" or "German", or None if it names no language."""
    return CODES.get(name.strip().lower().replace("_", "-").partition("-")[0])


def checked_language(name: object) -> str:
    if not isinstance(name, str) or (code := language_code(name)) is None:
        hint = did_you_mean(name, _STEMMERS.values())
        raise UsageError(f'{name!r:.60} is not a language. Give a code such as "en". {hint}')
    return code


def analyzer_code(code: str) -> str:
    """The language whose stemmer and stop words serve this one.

    English serves those that have none. It leaves other scripts and most other words alone, it
    suits the English terms among them, and an English text that was misjudged loses nothing.
    """
    return code if code in _STEMMERS else _BORROWED_RULES.get(code, "en")


def is_served(code: str) -> bool:
    """Whether analysis does anything particular to the language."""
    return code in _STEMMERS or code in _BORROWED_RULES or code in _UNSPACED


@cache
def analyzer_for(code: str, lemmas: bool = False) -> Analyzer:
    code = analyzer_code(code)
    stem = ukrainian.stem if code == "uk" else Stemmer.Stemmer(_STEMMERS[code], 0).stemWord
    if not lemmas:
        return Analyzer(code, _stop_words(code), stem)
    from findry.analysis.lemmas import lemma_of

    return Analyzer(code, _stop_words(code), lambda word: stem(lemma_of(word, code)))


def _stop_words(code: str) -> frozenset[str]:
    file = Path(__file__).with_name("stopwords") / f"{code}.txt"
    return frozenset(map(normalize, file.read_text("utf-8").split()))
