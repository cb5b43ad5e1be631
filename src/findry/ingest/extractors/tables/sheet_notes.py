"""The text of a workbook that is in no cell: notes, text boxes, charts and page footers.

Each function gives it by the name of its sheet, and under "" what belongs to no one sheet.
"""

from collections.abc import Iterator

from findry.ingest.extractors.office import open_document, oxide
from findry.ingest.extractors.office.container import Package, runs_text
from findry.ingest.item import Item

_WORKBOOK = "xl/workbook.xml"
_THREADED = "[Threaded comment]"  # opens the copy that Excel keeps for its older versions
_ODF_NAME = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}name"


def of_xlsx(item: Item) -> dict[str, list[str]]:
    with Package(item) as package:
        parts = package.related(_WORKBOOK)
        return {
            sheet.get("name", ""): list(_attached_to(package, parts.get(str(id), "")))
            for sheet in package.part(_WORKBOOK).iter("{*}sheet")
            for name, id in sheet.items()
            if str(name).endswith("}id")
        }


def of_xls(item: Item) -> dict[str, list[str]]:
    return {
        sheet.get("title") or "": [
            oxide.text_of(element)
            for element in sheet.get("elements") or ()
            if element.get("type") in ("endnote", "text_box")
        ]
        for sheet in oxide.tree_of(item, "xls")["sections"]
    }


def of_ods(item: Item) -> dict[str, list[str]]:
    with Package(item) as package:
        notes = {
            sheet.get(_ODF_NAME, ""): [
                "\n".join(open_document.paragraphs_in(shape))
                for shape in sheet.iter("{*}annotation", "{*}text-box", "{*}custom-shape")
            ]
            for sheet in package.part("content.xml").iter("{*}table")
        }
        return notes | {"": open_document.margins_of(package)}


def _attached_to(package: Package, sheet: str) -> Iterator[str]:
    for name in package.related(sheet).values():
        if not name.endswith(".xml"):
            continue
        if "/threadedComments/" in name:
            yield from (text.text or "" for text in package.part(name).iter("{*}text"))
        elif "comment" in name.lower():
            notes = map(runs_text, package.part(name).iter("{*}comment"))
            yield from (note for note in notes if not note.startswith(_THREADED))
        elif "/drawings/" in name:
            yield "\n".join(filter(None, map(runs_text, package.part(name).iter("{*}p"))))
            charts = (part for part in package.related(name).values() if "/charts/" in part)
            yield from map(package.chart_text, charts)
