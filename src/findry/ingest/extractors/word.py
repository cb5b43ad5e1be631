"""Word documents: paragraphs, tables, text boxes and notes, in order."""

import re
from collections.abc import Iterator
from typing import Any

from findry.ingest.extractors.extractor import Entry, Extractor
from findry.ingest.extractors.office import check_container
from findry.ingest.extractors.page import Page, tidy
from findry.ingest.item import Item

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_PARAGRAPH, _ROW, _TEXT = f"{_W}p", f"{_W}tr", f"{_W}t"
_STAND_INS = {f"{_W}tab": " ", f"{_W}br": "\n", f"{_W}cr": "\n", f"{_W}noBreakHyphen": "-"}
# Text that was moved away under tracked changes, and the second copy of a text box.
_GHOSTS = (
    f"{_W}moveFrom",
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",
)
_HEADING_STYLE = re.compile(r"(?i)heading \d|title")
_NO_TITLES = ("", "Word Document", "Document", "Untitled")


class Word(Extractor):
    name = "docx"
    extensions = ("docx",)
    media_types = ("application/vnd.openxmlformats-officedocument.wordprocessingml.document",)
    child_process = "always"

    def extract(self, item: Item) -> Iterator[Entry]:
        import docx
        from docx.oxml import parse_xml

        check_container(item)
        word, page = docx.Document(item.path), Page()
        headings = {
            style.style_id for style in word.styles if _HEADING_STYLE.fullmatch(style.name or "")
        }
        notes = [
            parse_xml(link.target_part.blob)
            for link in word.part.rels.values()
            if link.reltype.endswith(("/footnotes", "/endnotes", "/header", "/footer"))
        ]
        for part in (word.element.body, *notes):
            for ghost in list(part.iter(*_GHOSTS)):
                ghost.clear()
            for block in _blocks(part):
                text = _text(block)
                if block.tag == _PARAGRAPH and block.style in headings and text.strip():
                    page.start_section(text)
                page.add(text)
        facts = word.core_properties
        title = tidy(facts.title or "")
        title = (page.first_heading or "") if title in _NO_TITLES else title
        created = facts.created and facts.created.date().isoformat()
        yield Entry(page.document(title=title, date=created))


def _blocks(element: Any) -> Iterator[Any]:
    """Paragraphs and table rows, however deep in content controls."""
    for child in element:
        yield from [child] if child.tag in (_PARAGRAPH, _ROW) else _blocks(child)


def _text(block: Any) -> str:
    pieces = (
        (node.text or "") if node.tag == _TEXT else _STAND_INS.get(node.tag, "\n")
        for node in block.iter(_TEXT, _PARAGRAPH, *_STAND_INS)
    )
    return "".join(pieces).strip()
