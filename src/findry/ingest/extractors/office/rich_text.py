"""RTF and EPUB, and the tree that anydoc makes of them and of OpenDocument text."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Literal

from findry.analysis.dates import certain_date
from findry.errors import LimitError, SourceError
from findry.ingest.extractors.extractor import Entry
from findry.ingest.extractors.office.container import EPUB, RTF, OfficeFormat, Package
from findry.ingest.extractors.page import Page, tidy, typed_title
from findry.ingest.item import Item
from findry.ingest.problem import CUT_SHORT, ENCRYPTED

if TYPE_CHECKING:
    from anydoc import Block, Inline


class RichText(OfficeFormat):
    name = "rtf"
    extensions = ("rtf",)
    media_types = (RTF, "text/rtf")
    text_type = "text/plain"

    def read(self, item: Item) -> Iterator[Entry]:
        if not _is_closed(item.read()):
            raise SourceError(CUT_SHORT)
        page = page_of(item, "rtf")
        yield Entry(page.document(title=page.first_heading))


class Epub(OfficeFormat):
    name = "epub"
    extensions = ("epub",)
    media_types = (EPUB,)

    def read(self, item: Item) -> Iterator[Entry]:
        with Package(item) as package:
            if package.part("META-INF/encryption.xml").find(".//{*}KeyInfo") is not None:
                raise SourceError(ENCRYPTED)
            about = package.part(min((n for n in package.names if n.endswith(".opf")), default=""))
        page = page_of(item, "epub")
        yield Entry(
            page.document(
                title=typed_title(about.findtext(".//{*}title")) or page.first_heading,
                author=tidy(about.findtext(".//{*}creator") or ""),
                date=certain_date((about.findtext(".//{*}date") or "")[:10]),
            )
        )


def page_of(item: Item, format: Literal["rtf", "epub", "odt"]) -> Page:
    import anydoc

    try:
        document = anydoc.to_document(item.read(), format)
    except anydoc.EncryptedError:
        raise SourceError(ENCRYPTED) from None
    except anydoc.ResourceLimitError as error:
        raise LimitError(f"it is too large or too deeply nested to read ({error.limit}).") from None
    except anydoc.ConvertError:
        raise SourceError(CUT_SHORT) from None
    page = Page()
    _add_blocks(page, document.blocks)
    for note in document.notes:
        page.add(_blocks_text(note.blocks))
    return page


def _is_closed(rtf: bytes) -> bool:
    """Whether every group that opens also closes."""
    bare = rtf.replace(b"\\\\", b"").replace(b"\\{", b"").replace(b"\\}", b"")
    return b"\\bin" in bare or bare.count(b"{") <= bare.count(b"}")


def _add_blocks(page: Page, blocks: Iterable["Block"]) -> None:
    for block in blocks:
        if block.table and block.table.kind == "data":
            rows = (
                [_blocks_text(slot.cell.blocks) if slot.cell else "" for slot in row]
                for row in block.table.grid
            )
            page.add_table(rows, has_header=block.table.header_rows > 0)
        elif block.list:
            for number, entry in enumerate(block.list.items, block.list.start):
                marker = block.list.marker
                page.start_item(None if marker == "bullet" else number, marker)
                _add_blocks(page, entry.blocks)
                page.end_item()
        elif block.kind == "code_block":
            page.add_code(block.text or "")
        else:
            text = (block.text or _inline_text(block.content or ())).replace("\t", " ").strip()
            if block.kind == "heading" and text:
                page.start_section(text)
                page.add_heading(text, block.level or 1)
            else:
                page.add(text)
            _add_blocks(page, _inner_blocks(block))


def _inner_blocks(block: "Block") -> list["Block"]:
    slots = [slot for row in block.table.grid for slot in row] if block.table else []
    cells = [inner for slot in slots if slot.cell for inner in slot.cell.blocks]
    entries = [inner for entry in block.list.items for inner in entry.blocks] if block.list else []
    return [*(block.blocks or ()), *cells, *entries]


def _blocks_text(blocks: Iterable["Block"]) -> str:
    return "\n".join(
        block.text or _inline_text(block.content or ()) or _blocks_text(_inner_blocks(block))
        for block in blocks
    )


def _inline_text(inlines: Iterable["Inline"]) -> str:
    return "".join(
        "\n"
        if inline.kind == "line_break"
        else f" {inline.alt} "
        if inline.alt
        else inline.text or _inline_text(inline.content or ())
        for inline in inlines
    )
