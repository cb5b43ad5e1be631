"""Turns the tree that office-oxide makes of a Microsoft Office file into a page."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

from findry.analysis.dates import certain_date
from findry.document.model import Document
from findry.errors import SourceError
from findry.ingest.extractors.page import Page, tidy, typed_title
from findry.ingest.item import Item
from findry.ingest.problem import CUT_SHORT, ENCRYPTED

Node: TypeAlias = dict[str, Any]

_MARGINS = [
    f"{pages}{margin}"
    for margin in ("header", "footer")
    for pages in ("", "first_page_", "even_page_")
]
_GENERATED_DESCRIPTIONS = ("automatically generated", "AI-generated")


def tree_of(item: Item, format: Any) -> Node:
    import office_oxide

    try:
        with office_oxide.Document.from_bytes(item.read(), format) as document:
            tree: Node = document.to_ir()
    except office_oxide.OfficeOxideError as error:
        is_locked = "encrypt" in str(error).lower() or "password" in str(error).lower()
        raise SourceError(ENCRYPTED if is_locked else CUT_SHORT) from None
    return tree


def document_of(page: Page, tree: Node) -> Document:
    metadata = tree["metadata"]
    title = typed_title(metadata.get("title"))
    return page.document(
        # With no title, office-oxide gives the first heading that it knows of.
        title=title if title and not page.has_heading(title) else page.first_heading,
        author=tidy(metadata.get("author") or ""),
        date=certain_date((metadata.get("created") or "")[:10]),
    )


def margins_of(tree: Node) -> list[str]:
    """The text of the page headers and footers, each once."""
    margins = (section.get(name) for section in tree["sections"] for name in _MARGINS)
    return list(dict.fromkeys(text_of(margin) for margin in margins if margin))


def add_elements(page: Page, elements: Iterable[Node], starts_sections: bool = True) -> None:
    for element in elements:
        match element.get("type"):
            case "heading" if starts_sections and (text := text_of(element)).strip():
                page.start_section(text)
                page.add_heading(text, element.get("level") or 1)
            case "table":
                rows = element.get("rows") or []
                cells = ([text_of(cell) for cell in row.get("cells") or ()] for row in rows)
                page.add_table(cells, has_header=bool(rows and rows[0].get("is_header")))
            case "list":
                _add_list(page, element)
            case "code_block":
                page.add_code(text_of(element))
            case "text_box":
                add_elements(page, element.get("content") or (), starts_sections=False)
            case _:
                page.add(text_of(element).replace("\t", " ").strip())


def text_of(node: Node | list[Node] | str) -> str:
    return "".join(_pieces(node))


def _add_list(page: Page, listing: Node) -> None:
    for number, entry in enumerate(listing.get("items") or (), listing.get("start_number") or 1):
        page.start_item(
            number if listing.get("ordered") else None, listing.get("style") or "decimal"
        )
        add_elements(page, entry.get("content") or (), starts_sections=False)
        if entry.get("nested"):
            _add_list(page, entry["nested"])
        page.end_item()


def _pieces(node: Any) -> Iterator[str]:
    if isinstance(node, str):
        yield node
    elif isinstance(node, list):
        for child in node:
            yield from _pieces(child)
    elif node.get("type") == "text":
        yield node.get("text") or ""
    elif node.get("type") == "image":
        description = node.get("alt_text") or ""
        if not any(mark in description for mark in _GENERATED_DESCRIPTIONS):
            yield f" {description} "
    elif node.get("type") not in ("footnote_ref", "endnote_ref"):
        for name in ("content", "items", "nested", "rows", "cells"):
            yield from _pieces(node.get(name) or [])
        yield "\n"
