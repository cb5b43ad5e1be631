"""PDF: a section for each page, under the heading that its bookmarks give it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from findry.analysis.dates import certain_date
from findry.errors import SourceError
from findry.ingest.extractors.extractor import Entry, Extractor, Working, Yielded
from findry.ingest.extractors.mail.internet import attachment
from findry.ingest.extractors.page import Page, tidy, typed_title
from findry.ingest.extractors.pdf import annotations, scans, text_layer
from findry.ingest.extractors.pdf.hyphens import rejoined
from findry.ingest.item import Item
from findry.ingest.ocr import recognition
from findry.ingest.problem import CUT_SHORT, ENCRYPTED, NeedsOcr, Problem

if TYPE_CHECKING:
    from pypdfium2 import PdfDocument

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff]")
_WRONG_PASSWORD, _UNKNOWN_SECURITY = 4, 5
_MAX_PAGES_NAMED = 5


class _Sheet(NamedTuple):
    """What one page holds."""

    text: str = ""
    notes: Sequence[str] = ()
    files: Sequence[tuple[str, bytes]] = ()
    size: tuple[float, float] = (595, 842)  # in points
    needs_ocr: bool = False
    is_doubtful: bool = False  # its text may be gibberish
    is_damaged: bool = False


class Pdf(Extractor):
    name = "pdf"
    extensions = ("pdf",)
    media_types = ("application/pdf",)
    child_process = "always"
    may_restrict = False

    def extract(self, item: Item) -> Iterator[Yielded]:
        with opened(item.path or "") as pdf:
            sheets = [_sheet(pdf, number) for number in range(len(pdf))]
            page, texts = Page(), [sheet.text for sheet in sheets]
            page.set_sizes(sheet.size for sheet in sheets)
            drawn = [number for number, sheet in enumerate(sheets) if sheet.needs_ocr]
            if item.ocr_languages:
                pictures = (scans.rendered(pdf, number) for number in drawn)
                found = recognition.texts_in(pictures, item.ocr_languages, recognition.PAGE_TRIES)
                for number, (recognised, words) in zip(drawn, found, strict=True):
                    page.add_scan(number + 1, words)
                    is_gibberish = recognised and sheets[number].is_doubtful
                    texts[number] = scans.with_recognised(
                        "" if is_gibberish else texts[number], recognised
                    )
                    yield Working()
            elif drawn:
                yield NeedsOcr(item.key, f"it has no readable text on {_pages(drawn)}")
            if damaged := [number for number, sheet in enumerate(sheets) if sheet.is_damaged]:
                yield Problem(item.key, f"it is damaged on {_pages(damaged)}.")
            headings = _headings(pdf)
            for number, (text, sheet) in enumerate(zip(rejoined(texts), sheets, strict=True)):
                text = _CONTROL.sub(" ", "\n\n".join([text, *filter(None, sheet.notes)]))
                _add_sheet(page, text, number + 1, headings.get(number, []))
            yield Entry(page.document(**_metadata(pdf)))
            pinned = (file for sheet in sheets for file in sheet.files)
            for name, content in chain(annotations.embedded_files(pdf), pinned):
                yield attachment(item, name, content, None)


def opened(file: str | bytes) -> "PdfDocument":
    import pypdfium2 as pdfium

    try:
        pdf = pdfium.PdfDocument(file)
    except pdfium.PdfiumError as error:
        is_locked = error.err_code in (_WRONG_PASSWORD, _UNKNOWN_SECURITY)
        raise SourceError(ENCRYPTED if is_locked else CUT_SHORT) from None
    pdf.init_forms()
    return pdf


def _sheet(pdf: "PdfDocument", number: int) -> _Sheet:
    from pypdfium2 import PdfiumError

    try:
        with closing(pdf[number]) as sheet:
            text = text_layer.mended_text(layer := sheet.get_textpage())
            notes, files = annotations.annotations_on(pdf, sheet)
            if text_layer.is_doubtful(layer, text):
                text = text if text_layer.looks_like_words(text) else ""
                return _Sheet(
                    text, notes, files, sheet.get_size(), needs_ocr=True, is_doubtful=True
                )
            return _Sheet(
                text, notes, files, sheet.get_size(), needs_ocr=scans.is_scan(sheet, text)
            )
    except PdfiumError:
        return _Sheet(is_damaged=True)


def _pages(numbers: list[int]) -> str:
    if len(numbers) > _MAX_PAGES_NAMED:
        return f"{len(numbers):,} pages"
    return f"page{'s' * (len(numbers) > 1)} {', '.join(str(number + 1) for number in numbers)}"


def _metadata(pdf: "PdfDocument") -> dict[str, str | None]:
    title, author, created = (
        tidy(_CONTROL.sub(" ", _metadata_value(pdf, name)))
        for name in ("Title", "Author", "CreationDate")
    )
    date = certain_date(re.sub(r"(?:D:)?(\d{4})(\d\d)(\d\d).*", r"\1-\2-\3", created))
    return {"title": typed_title(title), "author": author, "date": date}


def _metadata_value(pdf: "PdfDocument", name: str) -> str:
    try:
        return str(pdf.get_metadata_value(name))
    except UnicodeDecodeError:
        return ""


def _headings(pdf: "PdfDocument") -> dict[int, list[str]]:
    headings: dict[int, list[str]] = {}
    for bookmark in pdf.get_toc():
        if (place := bookmark.get_dest()) and (number := place.get_index()) is not None:
            headings.setdefault(number, []).append(tidy(_CONTROL.sub(" ", bookmark.get_title())))
    return headings


def _add_sheet(page: Page, text: str, number: int, headings: list[str]) -> None:
    """A heading starts a section at the first line that ends with it."""
    page.start_section(page=number)
    position = 0
    for heading in filter(None, headings):
        words = r"\s+".join(map(re.escape, heading.split()))
        if found := re.compile(rf"^.{{0,20}}{words}\s*$", re.MULTILINE | re.IGNORECASE).search(
            text, position
        ):
            page.add(text[position : found.start()])
            page.start_section(heading, page=number)
            position = found.start()
    page.add(text[position:])
