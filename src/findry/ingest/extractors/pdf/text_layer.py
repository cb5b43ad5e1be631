"""The text of a PDF page, with the faults mended that only the places of its glyphs show."""

import ctypes
import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pypdfium2 import PdfTextPage

# Accents that stand alone, as TeX draws them over a letter, and the combining mark of each.
_ACCENTS = dict(
    zip(
        "`´ˆ˜¯˘˙¨˚˝ˇ¸˛",
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328",
        strict=True,
    )
)
_ACCENT = re.compile(rf"[{''.join(_ACCENTS)}]")
_RIGHT_TO_LEFT_WORD = re.compile(
    r"[\u0591-\u05f2\u0610-\u065f\u066e-\u06ef\ufb1d-\ufdff\ufe70-\ufefc]{2,}"
)
_INDIC_GAP = re.compile(r"(?<=[\u0900-\u0eff]) (?=[\u0900-\u0eff])")
_UNREADABLE = re.compile(r"[\x00\x01\x03-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]")
_WORD = re.compile(r"(?<!\S)[(\"“]?[^\W\d_]{2,20}[-\"”).,:;]{0,2}(?!\S)")
_SAMPLED_GLYPHS = 100
_MAX_UNMAPPED_SHARE, _MAX_UNREADABLE_SHARE = 0.1, 0.3
_MIN_WORD_SHARE = 0.6
_SPACE_WIDTH = 0.25  # the least, as a share of a letter's height


def mended_text(layer: "PdfTextPage") -> str:
    import pypdfium2.raw as pdfium

    text: str = layer.get_text_range()
    if any(pattern.search(text) for pattern in (_ACCENT, _RIGHT_TO_LEFT_WORD, _INDIC_GAP)):
        codes = (pdfium.FPDFText_GetUnicode(layer, index) for index in range(layer.count_chars()))
        glyphs = [chr(min(code, 0x10FFFF)) for code in codes]
        text = "".join(glyphs)
        for accent in _ACCENT.finditer(text):
            _join_accent(layer, glyphs, accent.start())
        for word in _RIGHT_TO_LEFT_WORD.finditer(text):
            _order_from_the_right(layer, glyphs, *word.span())
        if gaps := [gap.start() for gap in _INDIC_GAP.finditer(text)]:
            for index in _false_spaces(layer, gaps):
                glyphs[index] = ""
        text = (
            "".join(glyphs)
            .replace("\0", "")
            .encode("utf-16", "surrogatepass")
            .decode("utf-16", "replace")
        )
    return text.replace("\r\n", "\n")


def is_doubtful(layer: "PdfTextPage", text: str) -> bool:
    """Whether many of a page's glyphs have no known letter, so that its text may be gibberish."""
    import pypdfium2.raw as pdfium

    count, visible = layer.count_chars(), "".join(text.split())
    sample = range(0, count, max(count // _SAMPLED_GLYPHS, 1))
    unmapped = sum(pdfium.FPDFText_HasUnicodeMapError(layer, index) == 1 for index in sample)
    unreadable = len(_UNREADABLE.findall(text))
    return bool(
        unmapped > _MAX_UNMAPPED_SHARE * len(sample)
        or unreadable > _MAX_UNREADABLE_SHARE * max(len(visible), 1)
    )


def looks_like_words(text: str) -> bool:
    return sum(map(len, _WORD.findall(text))) > _MIN_WORD_SHARE * len("".join(text.split()))


def _middle(layer: "PdfTextPage", index: int) -> float:
    left, _, right, _ = layer.get_charbox(index)
    return float(left + right) / 2


def _join_accent(layer: "PdfTextPage", glyphs: list[str], index: int) -> None:
    """Put an accent on the letter that it is drawn over."""
    middle = _middle(layer, index)
    for near in (index + 1, index - 1, index + 2):
        if 0 <= near < len(glyphs) and glyphs[near].isalpha() and glyphs[near] not in _ACCENTS:
            left, _, right, _ = layer.get_charbox(near, loose=True)
            if left < middle < right:
                letter = glyphs[near].replace("ı", "i")
                glyphs[near] = unicodedata.normalize("NFC", letter + _ACCENTS[glyphs[index]])
                glyphs[index] = ""
                return


def _order_from_the_right(layer: "PdfTextPage", glyphs: list[str], start: int, end: int) -> None:
    """Reverse an Arabic or Hebrew word whose letters came from the left, ligatures kept whole."""
    first, last = layer.get_charbox(start), layer.get_charbox(end - 1)
    if last[0] - first[0] > abs(last[1] - first[1]):
        runs = groupby(range(start, end), lambda index: layer.get_charbox(index))
        ligatures = [[glyphs[index] for index in run] for _, run in runs]
        glyphs[start:end] = [glyph for ligature in reversed(ligatures) for glyph in ligature]


def _false_spaces(layer: "PdfTextPage", spaces: list[int]) -> Iterator[int]:
    """The spaces that PDFium made up after a syllable, having measured only its first glyph."""
    import pypdfium2.raw as pdfium

    runs = list(layer.page.get_objects([pdfium.FPDF_PAGEOBJ_TEXT]))
    places = {_address(run.raw): place for place, run in enumerate(runs)}
    for index in spaces:
        before, after = (
            places.get(_address(pdfium.FPDFText_GetTextObject(layer, near)), 0)
            for near in (index - 1, index + 1)
        )
        if pdfium.FPDFText_IsGenerated(layer, index) == 1 and before < after:
            left, _, right, _ = runs[after - 1].get_bounds()  # a real space has no width
            start, bottom, _, top = runs[after].get_bounds()
            if left < right and left < start < right + _SPACE_WIDTH * (top - bottom):
                yield index


def _address(handle: Any) -> int | None:
    return ctypes.cast(handle, ctypes.c_void_p).value
