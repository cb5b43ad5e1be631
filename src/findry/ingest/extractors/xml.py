"""XML, as the values of its elements and attributes, and SVG, as the words that it draws."""

from collections.abc import Iterator
from typing import TypeAlias

from lxml import etree

from findry.errors import SourceError
from findry.ingest import credentials
from findry.ingest.extractors.extractor import Entry, Extractor
from findry.ingest.extractors.page import Page, tidy, typed_title
from findry.ingest.item import Item

Element: TypeAlias = etree._Element

_MAX_ATTRIBUTE_LENGTH = 1000  # a longer one is encoded data


class Xml(Extractor):
    name = "xml"
    extensions = ("xml", "xsd", "xsl", "xslt", "rss", "atom", "kml", "gpx", "dita", "bpmn", "plist")
    media_types = ("application/xml", "text/xml")
    child_process = "always"
    may_restrict = False

    def extract(self, item: Item) -> Iterator[Entry]:
        page = Page()
        page.add("\n".join(filter(None, map(tidy, _lines(parsed(item.read()), item)))))
        yield Entry(page.document())


class Svg(Extractor):
    name = "svg"
    extensions = ("svg",)
    media_types = ("image/svg+xml",)
    child_process = "always"
    may_restrict = False

    def extract(self, item: Item) -> Iterator[Entry]:
        root, page = parsed(item.read()), Page()
        for element in root.iter(
            "{*}title", "{*}desc", "{*}text", "{*}flowPara", "{*}foreignObject"
        ):
            is_fallback = element.getprevious() is not None and _is_in_switch(element)
            if not is_fallback and next(element.iterancestors("{*}foreignObject"), None) is None:
                page.add(tidy(_drawn_text(element)))
        yield Entry(page.document(title=typed_title(root.findtext("{*}title"))))


def parsed(data: bytes) -> Element:
    """The root of an XML document. No entity is fetched, and libxml2 bounds their expansion."""
    parser = etree.XMLParser(remove_comments=True, remove_pis=True, huge_tree=len(data) > 2**23)
    try:
        return etree.fromstring(data.lstrip(b" \t\r\n"), parser)
    except etree.XMLSyntaxError as error:
        raise SourceError(f"it is cut short, or is not valid XML: {error.msg:.150}.") from None


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _lines(element: Element, item: Item) -> Iterator[str]:
    """A line for each element. One with text around its children is prose, and stays whole."""
    pending = [element]
    while pending:
        element = pending.pop()
        attributes = {str(name): str(value) for name, value in element.items()}
        setting = attributes.get("name") or attributes.get("key") or local_name(element)
        value = attributes.get("value") or element.text or ""
        for pair in (*attributes.items(), (setting, value)):
            credentials.check_setting(item, *pair)
        yield " ".join(
            value
            for name, value in attributes.items()
            if len(value) <= _MAX_ATTRIBUTE_LENGTH and not name.endswith("chemaLocation")
        )
        if any(
            text and text.strip() for text in (element.text, *(child.tail for child in element))
        ):
            yield "".join(map(str, element.itertext()))
        else:
            pending += reversed(element)


def _is_in_switch(element: Element) -> bool:
    parent = element.getparent()
    return parent is not None and local_name(parent) == "switch"


def _drawn_text(element: Element) -> str:
    """An element's text, with a space wherever a new line is placed."""
    pieces = [element.text or ""]
    for child in element:
        is_inline = local_name(child) in ("tspan", "b", "i") and not {"y", "dy"} & set(child.keys())
        pieces += ["" if is_inline else " ", _drawn_text(child), child.tail or ""]
    return "".join(pieces)
