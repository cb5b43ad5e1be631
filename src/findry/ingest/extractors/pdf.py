"""PDF: a section for each page, under the heading that its bookmarks give it."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from findry.analysis.dates import certain_date
from findry.errors import SourceError
from findry.ingest.extractors.extractor import Entry, Extractor
from findry.ingest.extractors.page import Page, tidy
from findry.ingest.item import Item

if TYPE_CHECKING:
    from pypdfium2 import PdfDocument

# PDFium puts one of the first two where it has joined the lines around a hyphen.
_BROKEN_WORD = re.compile(r"[\x02\ufffe]\s*|\xad\s*|(?<=[^\W\d_]{2})-\n(?=[a-zß-ÿа-я]{2})")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff]")
_NO_TITLE = re.compile(r"(?i)untitled.*|microsoft \w+ - .*|.*\.\w{3,4}|\W*")
_WRONG_PASSWORD = 4


class Pdf(Extractor):
    name = "pdf"
    extensions = ("pdf",)
    media_types = ("application/pdf",)
    child_process = "always"

    def extract(self, item: Item) -> Iterator[Entry]:
        import pypdfium2 as pdfium

        try:
            pdf = pdfium.PdfDocument(item.path)
        except pdfium.PdfiumError as error:
            if error.err_code == _WRONG_PASSWORD:
                raise SourceError("it is encrypted. Save a copy without a password.") from None
            raise SourceError("it is cut short, or is not a PDF.") from None
        with pdf:
            page, headings = Page(), _headings(pdf)
            for number, sheet in enumerate(pdf):
                text = sheet.get_textpage().get_text_range().replace("\r\n", "\n")
                sheet.close()
                _add_sheet(
                    page,
                    _CONTROL.sub(" ", _BROKEN_WORD.sub("", text)),
                    number + 1,
                    headings.get(number, []),
                )
            facts = pdf.get_metadata_dict()
        title = tidy(_CONTROL.sub(" ", facts.get("Title", "")))
        created = re.sub(
            r"(?:D:)?(\d{4})(\d\d)(\d\d).*", r"\1-\2-\3", facts.get("CreationDate", "")
        )
        document = page.document(
            title=None if _NO_TITLE.fullmatch(title) else title,
            author=tidy(_CONTROL.sub(" ", facts.get("Author", ""))),
            date=certain_date(created),
        )
        if not document["text"].strip():
            raise SourceError("it has no text, so it is probably a scan. Run it through OCR first.")
        yield Entry(document)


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
