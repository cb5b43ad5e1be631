"""Word documents: paragraphs, tables, text boxes, charts, notes, comments and page headers."""

from collections.abc import Iterator

from findry.ingest.extractors.extractor import Entry
from findry.ingest.extractors.office import oxide
from findry.ingest.extractors.office.container import DOC, DOCX, OfficeFormat, Package
from findry.ingest.extractors.page import Page
from findry.ingest.item import Item

_MIN_TITLE_POINTS = 18
_MAX_TITLE_LENGTH = 150


class Word(OfficeFormat):
    name = "docx"
    extensions: tuple[str, ...] = ("docx", "docm", "dotx")
    media_types: tuple[str, ...] = (DOCX,)

    def read(self, item: Item) -> Iterator[Entry]:
        tree, page = oxide.tree_of(item, self.name), Page()
        _mark_title(tree)
        for section in tree["sections"]:
            oxide.add_elements(page, section.get("elements") or ())
        for text in (*self._charts(item), *oxide.margins_of(tree)):
            page.add(text)
        yield Entry(oxide.document_of(page, tree))

    def _charts(self, item: Item) -> list[str]:
        with Package(item) as package:
            names = sorted(name for name in package.names if name.startswith("word/charts/chart"))
            return [package.chart_text(name) for name in names]


class OldWord(Word):
    name = "doc"
    extensions = ("doc", "dot")
    media_types = (DOC,)
    text_type = "text/plain"

    def _charts(self, item: Item) -> list[str]:
        return []


def _mark_title(tree: oxide.Node) -> None:
    """Make a heading of an opening line in large type. The tree doesn't name the Title style."""
    elements = (element for part in tree["sections"] for element in part.get("elements") or ())
    first: oxide.Node = next(
        (element for element in elements if oxide.text_of(element).strip()), {}
    )
    if first.get("type") == "paragraph" and len(oxide.text_of(first)) <= _MAX_TITLE_LENGTH:
        runs = (run for run in first["content"] if (run.get("text") or "").strip())
        sizes = [run.get("font_size_half_pt") or 0 for run in runs]
        if min(sizes, default=0) >= 2 * _MIN_TITLE_POINTS:
            first["type"] = "heading"
