"""OpenDocument text and slides, as LibreOffice saves them."""

from collections.abc import Iterator

from findry.analysis.dates import certain_date
from findry.document.model import Document
from findry.ingest.extractors.extractor import Entry
from findry.ingest.extractors.office.container import ODP, ODT, OfficeFormat, Package
from findry.ingest.extractors.office.rich_text import page_of
from findry.ingest.extractors.page import Page, tidy, typed_title
from findry.ingest.extractors.xml import Element, local_name
from findry.ingest.item import Item

_SPACES = ("s", "tab", "line-break")
# Fields, whose saved text is a sample such as "Page 1" or "<date>".
_FILLED_IN = ("page-number", "page-count", "sheet-name", "date", "time", "title", "file-name")
_FRAME_CLASS = "{urn:oasis:names:tc:opendocument:xmlns:presentation:1.0}class"
_IS_PLACEHOLDER = "{urn:oasis:names:tc:opendocument:xmlns:presentation:1.0}placeholder"


class OpenText(OfficeFormat):
    name = "odt"
    extensions = ("odt", "ott")
    media_types = (ODT,)

    def read(self, item: Item) -> Iterator[Entry]:
        page = page_of(item, "odt")
        with Package(item) as package:
            for comment in package.part("content.xml").iter("{*}annotation"):
                page.add("\n".join(paragraphs_in(comment)))
            yield Entry(_document(page, package))


class OpenSlides(OfficeFormat):
    name = "odp"
    extensions = ("odp", "otp", "odg")
    media_types = (ODP,)

    def read(self, item: Item) -> Iterator[Entry]:
        page, opening = Page(), None
        with Package(item) as package:
            content = package.part("content.xml")
            for number, slide in enumerate(content.iterfind(".//{*}body/*/{*}page"), 1):
                titles = (frame for frame in slide if frame.get(_FRAME_CLASS) == "title")
                heading = " ".join(text for frame in titles for text in paragraphs_in(frame))
                page.start_section(heading, page=number)
                opening = page.first_heading if number == 1 else opening
                for shape in slide:
                    _add_shape(page, shape)
            for footer in content.iter("{*}footer-decl", "{*}header-decl"):
                page.add(footer.text or "")
            page.first_heading = opening
            yield Entry(_document(page, package))


def paragraphs_in(element: Element) -> list[str]:
    if local_name(element) in ("p", "h"):
        return [text] if (text := tidy(_text_of(element))) else []
    return [text for child in element for text in paragraphs_in(child)]


def margins_of(package: Package) -> list[str]:
    """The text of the page headers and footers, each once."""
    margins = [
        margin
        for margin in package.part("styles.xml").iterfind(".//{*}master-page/*")
        if margin.get(_FRAME_CLASS, local_name(margin)).startswith(("header", "footer"))
        and not any(
            value == "false" for name, value in margin.items() if str(name).endswith("}display")
        )
    ]
    texts = (text for margin in margins for text in paragraphs_in(margin))
    return [text for text in dict.fromkeys(texts) if text.strip("/() ,") not in ("", "Page")]


def _document(page: Page, package: Package) -> Document:
    for text in margins_of(package):
        page.add(text)
    about = package.part("meta.xml")
    return page.document(
        title=typed_title(about.findtext(".//{*}title")) or page.first_heading,
        author=tidy(about.findtext(".//{*}initial-creator") or ""),
        date=certain_date((about.findtext(".//{*}creation-date") or "")[:10]),
    )


def _add_shape(page: Page, shape: Element) -> None:
    if (table := shape.find("{*}table")) is not None:
        rows = table.iter("{*}table-row")
        page.add_table([" ".join(paragraphs_in(cell)) for cell in row] for row in rows)
    elif shape.get(_IS_PLACEHOLDER) != "true":
        page.add("\n".join(paragraphs_in(shape)))


def _text_of(element: Element) -> str:
    name = local_name(element)
    if name in _SPACES or name in _FILLED_IN:
        return " "
    inner = (_text_of(child) + (child.tail or "") for child in element)
    return (element.text or "") + "".join(inner) + " " * (name in ("p", "h"))
