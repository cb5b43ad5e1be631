"""Finds the pages of a PDF whose words are only drawn, and renders them for OCR."""

from itertools import islice
from math import sqrt
from typing import TYPE_CHECKING

from findry.ingest.ocr.recognition import MAX_PIXELS

if TYPE_CHECKING:
    from PIL.Image import Image
    from pypdfium2 import PdfDocument, PdfObject, PdfPage

_MAX_STAMP_LENGTH = 200  # characters of real text on a scan, such as a fax header or a page number
_MIN_PICTURED_SHARE = 0.5
_MIN_OUTLINES = 20  # shapes on a page without text, which may be letters turned into curves
_MAX_OBJECTS = 2000
_DOTS_PER_POINT = 300 / 72


def is_scan(sheet: "PdfPage", text: str) -> bool:
    """Whether a page has no real text, or only a stamp on a picture that fills most of it."""
    import pypdfium2.raw as pdfium

    if (length := len("".join(text.split()))) > _MAX_STAMP_LENGTH:
        return False
    shapes = list(islice(sheet.get_objects(), _MAX_OBJECTS))
    pictures = [shape for shape in shapes if shape.type == pdfium.FPDF_PAGEOBJ_IMAGE]
    if not length:
        return bool(pictures) or len(shapes) >= _MIN_OUTLINES
    if any(_is_invisible_text(shape) for shape in shapes):  # it has been through OCR
        return False
    boxes = [(picture.container or picture).get_bounds() for picture in pictures]
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(area >= _MIN_PICTURED_SHARE * sheet.get_width() * sheet.get_height())


def rendered(pdf: "PdfDocument", number: int) -> "Image":
    sheet = pdf[number]
    width, height = sheet.get_size()
    scale = min(_DOTS_PER_POINT, sqrt(MAX_PIXELS / max(width * height, 1)))
    picture: Image = sheet.render(scale, grayscale=True).to_pil().copy()
    sheet.close()
    return picture


def with_recognised(text: str, recognised: str) -> str:
    """What OCR found on a page, after the lines of its real text that OCR missed."""
    known = " ".join(recognised.split())
    missed = [line for line in text.splitlines() if " ".join(line.split()) not in known]
    return "\n".join([*missed, recognised])


def _is_invisible_text(shape: "PdfObject") -> bool:
    import pypdfium2.raw as pdfium

    return bool(
        shape.type == pdfium.FPDF_PAGEOBJ_TEXT
        and pdfium.FPDFTextObj_GetTextRenderMode(shape) == pdfium.FPDF_TEXTRENDERMODE_INVISIBLE
    )
