"""Each language's stemmer and stop words, and the terms that they make of spellings."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain, compress, count
from operator import methodcaller
from pathlib import Path

import Stemmer

from findry.analysis.normalization import fold_accents, normalize, where_not_ascii
from findry.analysis.ukrainian import UkrainianStemmer
from findry.errors import UsageError, did_you_mean
from findry.support.cpu import ForkSafeLock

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

_ISO_639_1 = (
    "aa ab af ak am an ar as av ay az ba be bg bi bm bn bo br bs ca ce ch co cr cs cu cv cy da de "
    "dv dz ee el en eo es et eu fa ff fi fj fo fr fy ga gd gl gn gu gv ha he hi hr ht hu hy ia id "
    "ig ii ik io is it iu ja jv ka kg ki kk kl km kn ko kr ks ku kv kw ky la lb lg li ln lo lt lu "
    "lv mg mh mi mk ml mn mr ms mt my na nd ne ng nl no nr nv ny oc oj om or os pa pl ps pt qu rm "
    "rn ro ru rw sa sc sd se sg si sk sl sm sn so sq sr ss st su sv sw ta te tg th ti tk tl tn to "
    "tr ts tt tw ty ug uk ur uz ve vi vo wa wo xh yi yo za zh zu"
)
CODES = {
    **{code: code for code in _ISO_639_1.split()},
    **{name: code for code, name in _STEMMERS.items()},
    "chinese": "zh",
    "japanese": "ja",
    "korean": "ko",
    "thai": "th",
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

_ARABIC_AND = re.compile(r"(?m)^و(?=(?:[بك]?ال|لل)...)")
_BATCH = 4096  # words whose intermediate forms fit in the cache
_STOP = "/stop"
# What a compound loses, so that e-mail is email. Between digits, 1-2 and 1.2 must not become 12,
# and before the @ of an address every character counts.
_JOINERS = re.compile(r"[',.-](?!(?<=\d[-.])\d)(?![^\n@]*@)")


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


is_stop: Callable[[str], bool] = methodcaller("endswith", _STOP)


class Analyzer:
    """Turns words into one language's terms, such as `solar/en` and `the/en/stop`.

    A term names its language, so one language's stems never match another's. Stop words are kept
    apart from stems, or "willing" would match every "will". One in capitals is an acronym, and
    has a term of its own: `IT/en/stop`.
    """

    def __init__(self, code: str, lemmas: bool) -> None:
        self.code = code
        self.stop_words = _stop_words(code)
        self._with_acronyms = self.stop_words | {word.upper() for word in self.stop_words}
        self._lemmas = lemmas
        self._stemmer = UkrainianStemmer() if code == "uk" else Stemmer.Stemmer(_STEMMERS[code], 0)
        self._lock = ForkSafeLock()  # a stemmer keeps its work in itself

    def terms(self, spellings: Sequence[str]) -> list[str]:
        """The term for each spelling. Most steps treat them as one text, which is far quicker."""
        if len(spellings) > _BATCH or not spellings:
            starts = range(0, len(spellings), _BATCH)
            return list(
                chain.from_iterable(
                    self.terms(spellings[start : start + _BATCH]) for start in starts
                )
            )
        lines = "\n".join(spellings).lower()
        if not lines.isalnum():
            lines = _JOINERS.sub("", f"{lines}\n".replace("'s\n", "\n"))[:-1]
        if self.code == "ar":  # the stemmer takes "the" off a word, but not "and the"
            lines = _ARABIC_AND.sub("", lines)
        words = lines.split("\n")
        if self.code == "en":  # other stemmers need the accents to find their endings
            where_not_ascii(fold_accents, words)
        if self._lemmas:
            from findry.analysis.lemmas import lemmatise

            words = lemmatise(words, self.code)
        with self._lock:
            words = self._stemmer.stemWords(words)
        ending = f"/{self.code}"
        terms = (f"{ending}\n".join(words) + ending).split("\n")
        if self.code != "en":
            where_not_ascii(fold_accents, terms)
        for position in compress(count(), map(self._with_acronyms.__contains__, spellings)):
            word = spellings[position]
            terms[position] = (word if word.isupper() else fold_accents(word)) + ending + _STOP
        return terms


@cache
def analyzer_for(code: str, lemmas: bool = False) -> Analyzer:
    return Analyzer(analyzer_code(code), lemmas)


def _stop_words(code: str) -> frozenset[str]:
    file = Path(__file__).with_name("stopwords") / f"{code}.txt"
    return frozenset(map(normalize, file.read_text("utf-8").split()))
