"""Pictures, and the words that OCR finds in them. A TIFF file may have many pages."""

import io
from collections.abc import Iterator
from math import sqrt
from typing import TYPE_CHECKING

from findry.document.text_blocks import MAX_PAGES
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
        with opened(item.path or "") as picture:
            may_have_words = min(picture.size) >= _MIN_SIDE and _pixels(picture) >= _MIN_PIXELS
            is_scan = picture.format == "TIFF"
            count = min(getattr(picture, "n_frames", 1), MAX_PAGES) if is_scan else 1
            page.set_sizes([_upright_size(picture)] * count)
            if may_have_words and item.ocr_languages:
                tries = recognition.PAGE_TRIES if is_scan else recognition.PHOTO_TRIES
                frames = (_prepared(picture, number) for number in range(count))
                found = recognition.texts_in(frames, item.ocr_languages, tries)
                for number, (text, words) in enumerate(found, 1):
                    if count > 1:
                        page.start_section(page=number)
                    page.add(text)
                    page.add_scan(number, words)
                    yield Working()
            else:
                picture.draft("L", (64, 64))
                _load(picture)
                if may_have_words:
                    yield NeedsOcr(item.key, "it is a picture")
        yield Entry(page.document())


def opened(file: str | bytes) -> "Image":
    from PIL import Image

    try:
        return Image.open(file if isinstance(file, str) else io.BytesIO(file), formats=_FORMATS)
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


def _upright_size(picture: "Image") -> tuple[int, int]:
    from PIL.ExifTags import Base

    # Pillow has already turned a TIFF's size, and would decode a PNG to look for its tags.
    is_on_its_side = "exif" in picture.info and picture.getexif().get(Base.Orientation) in range(
        5, 9
    )
    return (picture.height, picture.width) if is_on_its_side else picture.size


def upright_frame(picture: "Image", frame: int) -> "Image":
    """One page of a picture: upright, on white, and with 8 bits to a colour."""
    from PIL import Image, ImageOps

    picture.seek(frame)
    _load(picture)
    upright = ImageOps.exif_transpose(picture)
    if upright.has_transparency_data:
        white = Image.new("RGBA", upright.size, "white")
        return Image.alpha_composite(white, upright.convert("RGBA"))
    if upright.mode.startswith("I"):
        return upright.convert("I").point(lambda value: value * (1 / 256)).convert("L")
    return upright


def _prepared(picture: "Image", frame: int) -> "Image":
    """One page of a picture, in grey and at a size that suits Tesseract."""
    from PIL import ImageOps

    upright = upright_frame(picture, frame)
    pixels = _pixels(upright)
    scale = sqrt(min(max(pixels, _GOOD_PIXELS), recognition.MAX_PIXELS) / pixels)
    return ImageOps.scale(upright.convert("L"), min(scale, _MAX_ENLARGEMENT))
