"""What part each Unicode character plays in a word."""

import unicodedata

# The tokeniser's `Kind` has the same numbers.
LOWER, UPPER, DIGIT, MARK, UNSPACED, EMOJI, UNDERSCORE = range(1, 8)
HYPHEN, APOSTROPHE, DOT, COMMA, AT, PLUS, HASH, SPACE = range(8, 16)

APOSTROPHES = "'’‘ʼ´`′＇"
HYPHENS = "-‐‑﹣－"

_PUNCTUATION = {
    **dict.fromkeys(APOSTROPHES, APOSTROPHE),
    **dict.fromkeys(HYPHENS, HYPHEN),
    **dict.fromkeys("_＿", UNDERSCORE),
    **dict.fromkeys(".．", DOT),
    **dict.fromkeys("+＋", PLUS),
    **dict.fromkeys("#＃♯", HASH),
    **dict.fromkeys("@＠", AT),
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

# Tick boxes and arrows are left out, since they are bullets.
_EMOJI_BLOCKS = (
    (0x231A, 0x231B),
    (0x23E9, 0x23FA),
    (0x2600, 0x260F),
    (0x2613, 0x2767),
    (0x2B50, 0x2B55),
    (0x1F000, 0x1F0FF),
    (0x1F18E, 0x1F1FF),  # squared words, and the letters of flags
    (0x1F300, 0x1FAFF),
)
SKIN_TONES = range(0x1F3FB, 0x1F400)


def kind_of(code_point: int) -> int:
    """The part that a character plays. The tokeniser asks once for each that it meets."""
    character = chr(code_point)
    if character in _PUNCTUATION:
        return _PUNCTUATION[character]
    category = unicodedata.category(character)
    if category in ("Mn", "Mc", "Cf") or _within(code_point, _TRAILING_BLOCKS):
        return MARK
    if _within(code_point, _EMOJI_BLOCKS):
        return MARK if code_point in SKIN_TONES else EMOJI
    if category == "Nd":
        return DIGIT
    if category == "So":  # ⓐ and ⼭ are letters in another form; ™ and ° are not
        plain = unicodedata.normalize("NFKC", character)
        return kind_of(ord(plain)) if len(plain) == 1 and plain != character else SPACE
    if category[0] not in "LN":
        return SPACE
    if _within(code_point, _UNSPACED_BLOCKS):
        return UNSPACED
    return UPPER if category in ("Lu", "Lt") else LOWER


def _within(code_point: int, blocks: tuple[tuple[int, int], ...]) -> bool:
    return any(first <= code_point <= last for first, last in blocks)
