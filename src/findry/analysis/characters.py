"""What part each Unicode character plays in a word."""

import unicodedata

# The tokeniser's `Kind` has the same numbers.
LOWER, UPPER, DIGIT, MARK, UNSPACED, UNDERSCORE = range(1, 7)
HYPHEN, APOSTROPHE, DOT, COMMA, PLUS, HASH, SPACE = range(7, 14)

APOSTROPHES = "'’‘ʼ´`′＇"
HYPHENS = "-‐‑﹣－"

_PUNCTUATION = {
    **dict.fromkeys(APOSTROPHES, APOSTROPHE),
    **dict.fromkeys(HYPHENS, HYPHEN),
    **dict.fromkeys("_＿", UNDERSCORE),
    **dict.fromkeys(".．", DOT),
    **dict.fromkeys("+＋", PLUS),
    **dict.fromkeys("#＃♯", HASH),
    ",": COMMA,
    "\N{ZERO WIDTH SPACE}": SPACE,
}

# Scripts that put no spaces between words, and Korean, which glues particles to them.
_UNSPACED_BLOCKS = (
    (0x0E00, 0x0FFF),  # Thai, Lao, Tibetan
    (0x1000, 0x109F),  # Myanmar
    (0x1100, 0x115F),  # Hangul leading consonants
    (0x1780, 0x17FF),  # Khmer
    (0x2E80, 0x9FFF),  # radicals, kana, Han
    (0xAC00, 0xD7AF),  # Hangul syllables
    (0xF900, 0xFAFF),  # Han compatibility forms
    (0xFF66, 0xFFDC),  # half-width kana and Hangul
    (0x20000, 0x323AF),  # rare Han
)

# Letters that belong to the one before, so that composed and decomposed text split alike.
_TRAILING_BLOCKS = (
    (0x0E32, 0x0E33),  # Thai aa and am
    (0x0EB2, 0x0EB3),  # Lao aa and am
    (0x1160, 0x11FF),  # Hangul vowels and final consonants
    (0xFF9E, 0xFF9F),  # half-width voicing marks
)


def kind_of(code_point: int) -> int:
    """The part that a character plays. The tokeniser asks once for each that it meets."""
    character = chr(code_point)
    if character in _PUNCTUATION:
        return _PUNCTUATION[character]
    category = unicodedata.category(character)
    if category in ("Mn", "Mc", "Cf") or _within(code_point, _TRAILING_BLOCKS):
        return MARK
    if category == "Nd":
        return DIGIT
    if category == "So":  # ⓐ and ⼭ are letters in another form; ™ and ☃ are not
        plain = unicodedata.normalize("NFKC", character)
        return kind_of(ord(plain)) if len(plain) == 1 and plain != character else SPACE
    if category[0] not in "LN":
        return SPACE
    if _within(code_point, _UNSPACED_BLOCKS):
        return UNSPACED
    return UPPER if category in ("Lu", "Lt") else LOWER


def _within(code_point: int, blocks: tuple[tuple[int, int], ...]) -> bool:
    return any(first <= code_point <= last for first, last in blocks)
