"""One spelling for every way of writing a word, and a folded form of it without accents."""

import re
import unicodedata
from collections.abc import Callable

from findry.analysis.characters import APOSTROPHES, HYPHENS


class _Translation(dict[int, str]):
    """A table for `str.translate` that works out each character when it first meets it."""

    def __init__(self, rule: Callable[[str], str]) -> None:
        self._rule = rule

    def __missing__(self, code_point: int) -> str:
        return self.setdefault(code_point, self._rule(chr(code_point)))


# Marks that writers may leave out: Latin, Greek and Cyrillic accents, and Hebrew and Arabic vowels.
# In Indic scripts, Thai and kana a mark makes another letter, so those stay.
_ACCENTS = re.compile("[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\u0653-\u0655]")
_UNWRITTEN = re.compile(
    "[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u0652\u0670\ufe00-\ufe0f"
    "\U000e0100-\U000e01ef\U0001f3fb-\U0001f3ff]"  # the last are an emoji's skin tones
)
_SAME_LETTER = {**dict.fromkeys(APOSTROPHES, "'"), **dict.fromkeys(HYPHENS, "-"), "♯": "#"}
_PLAIN_LETTER = {
    "æ": "ae",
    "œ": "oe",
    "ø": "o",
    "đ": "d",
    "ð": "d",
    "þ": "th",
    "ł": "l",
    "ħ": "h",
    "ı": "i",
    "й": "й",
    "ی": "ي",
    "ى": "ي",
    "ک": "ك",
    "ة": "ه",
    "ٱ": "ا",
}


def _spell_character(character: str) -> str:
    if character in _SAME_LETTER:
        return _SAME_LETTER[character]
    if unicodedata.category(character) == "Cf":  # soft hyphens, joiners and direction marks
        return ""
    if character.isdecimal():
        return str(int(character))
    lower = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    return _UNWRITTEN.sub("", lower)


def _fold_character(character: str) -> str:
    if character in _PLAIN_LETTER:
        return _PLAIN_LETTER[character]
    bare = _ACCENTS.sub("", unicodedata.normalize("NFD", character))
    return unicodedata.normalize("NFC", "".join(_PLAIN_LETTER.get(part, part) for part in bare))


_SPELLINGS = _Translation(_spell_character)
_FOLDINGS = _Translation(_fold_character)


def normalize(word: str) -> str:
    """The word in lower case and composed form. It keeps its accents."""
    if word.isascii():
        return word.lower().replace("`", "'")
    # Case folding leaves the dot of a Turkish İ behind as a mark of its own.
    return unicodedata.normalize("NFC", word.translate(_SPELLINGS).replace("i\u0307", "i"))


def fold_accents(spelling: str) -> str:
    """A spelling without its accents, or the capitals that tell IT from it."""
    return spelling.lower() if spelling.isascii() else spelling.translate(_FOLDINGS)
