"""Tells a hyphen that breaks a word at a line's end from one that belongs, as in "third-party"."""

import re
from itertools import pairwise

# PDFium puts one of the first two where it has joined the lines around a hyphen.
_BREAK = re.compile(r"[\x02\ufffe]\s*|-(?<=[^\W\d_]{2}-)\n(?=[a-zß-ÿа-я]{2})")
_SOFT_HYPHEN = re.compile(r"\xad\s*")
_WORD = re.compile(r"[^\W_]+")
_LAST_WORD = re.compile(r"[^\W_]{1,40}$")
_MIN_PART_LENGTH = 3


def rejoined(pages: list[str]) -> list[str]:
    """The pages, with each word that was broken over two lines made whole.

    How the document spells it elsewhere decides. Failing that, a hyphen stays between two words
    that don't make a third.
    """
    pieces = [_BREAK.split(_SOFT_HYPHEN.sub("", page)) for page in pages]
    if all(len(page) == 1 for page in pieces):
        return [page[0] for page in pieces]
    whole = "\0".join(piece for page in pieces for piece in page).lower()
    words = set(re.findall(r"(?<![^\W_])(?<!\0)[^\W_]++(?!\0)", whole))
    compounds = set(re.findall(r"(?<![^\W_])(?=([^\W_]++-[^\W_]+))", whole))

    def is_word(word: str) -> bool:
        return word in words or _is_english(word)

    def joint(before: str, after: str) -> str:
        last, first = _LAST_WORD.search(before[-40:]), _WORD.match(after)
        if not last or not first:
            return "-"
        head, tail = last[0].lower(), first[0].lower()
        if head + tail in words or f"{head}-{tail}" in compounds:
            return "" if head + tail in words else "-"
        if not (head + tail).isalpha() or (first[0].istitle() and not last[0].isupper()):
            return "-"
        are_words = all(len(part) >= _MIN_PART_LENGTH and is_word(part) for part in (head, tail))
        return "-" if are_words and not _is_english(head + tail) else ""

    return [
        page[0] + "".join(joint(before, after) + after for before, after in pairwise(page))
        for page in pieces
    ]


def _is_english(word: str) -> bool:
    from findry.analysis.wordnet import wordnet

    return wordnet().use_count(word) is not None
