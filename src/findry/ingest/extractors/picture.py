"""Pictures, and the words that OCR finds in them. A TIFF file may have many pages."""

from collections.abc import Iterator
from math import sqrt
from typing import TYPE_CHECKING

from findry.errors import LimitError, SourceError
from findry.ingest.extractors.extractor import Entry, Extractor, Working, Yielded
from findry.ingest.extractors.page import Page
from findry.ingest.item import Item
from findry.ingest.ocr import recognition
from findry.ingest.problem import CUT_SHORT, NeedsOcr

if TYPE_CHECKING:
    from PIL.Image import Image

_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "GIF", "BMP")  # Pillow has others, which run programs
_MIN_SIDE, _MIN_PIXELS = 16, 10_000  # of a picture that may hold words, unlike an icon
_GOOD_PIXELS = 2_500_000  # below which a screenshot's letters are too small for Tesseract
_MAX_ENLARGEMENT = 2.5


class Picture(Extractor):
    name = "image"
    extensions = ("jpg", "jpeg", "png", "tif", "tiff", "webp", "gif", "bmp")
    media_types = tuple(f"image/{format.lower()}" for format in _FORMATS)
    child_process = "always"
    may_restrict = False

    def extract(self, item: Item) -> Iterator[Yielded]:
        page = Page()
        with opened(item) as picture:
            may_have_words = min(picture.size) >= _MIN_SIDE and _pixels(picture) >= _MIN_PIXELS
            if may_have_words and item.ocr_languages:
                is_scan = picture.format == "TIFF"
                tries = recognition.PAGE_TRIES if is_scan else recognition.PHOTO_TRIES
                count = getattr(picture, "n_frames", 1) if is_scan else 1
                frames = (_prepared(picture, number) for number in range(count))
                for number, text in enumerate(
                    recognition.texts_in(frames, item.ocr_languages, tries)
                ):
                    if count > 1:
                        page.start_section(page=number + 1)
                    page.add(text)
                    yield Working()
            else:
                picture.draft("L", (64, 64))
                _load(picture)
                if may_have_words:
                    yield NeedsOcr(item.key, "it is a picture")
        yield Entry(page.document())


def opened(item: Item) -> "Image":
    from PIL import Image

    try:
        return Image.open(item.path or "", formats=_FORMATS)
    except Image.DecompressionBombError:
        raise LimitError("it has too many pixels. Save it at a lower resolution.") from None
    except OSError:
        raise SourceError(CUT_SHORT) from None


def _load(picture: "Image") -> None:
    try:
        picture.load()
    except (OSError, SyntaxError):
        raise SourceError(CUT_SHORT) from None


def _pixels(picture: "Image") -> int:
    return picture.width * picture.height


def _prepared(picture: "Image", frame: int) -> "Image":
    """One page of a picture: upright, grey on white, and at a size that suits Tesseract."""
    from PIL import Image, ImageOps

    picture.seek(frame)
    _load(picture)
    upright = ImageOps.exif_transpose(picture)
    if upright.has_transparency_data:
        white = Image.new("RGBA", upright.size, "white")
        upright = Image.alpha_composite(white, upright.convert("RGBA"))
    elif upright.mode.startswith("I"):  # 16 bits to a pixel
        upright = upright.convert("I").point(lambda value: value * (1 / 256))
    pixels = _pixels(upright)
    scale = sqrt(min(max(pixels, _GOOD_PIXELS), recognition.MAX_PIXELS) / pixels)
    return ImageOps.scale(upright.convert("L"), min(scale, _MAX_ENLARGEMENT))
