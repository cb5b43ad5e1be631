"""Reads one whole file, and adds to a page what its place in the source says about it."""

import posixpath
from typing import NamedTuple
from urllib.parse import quote

from findry.analysis.dates import certain_date
from findry.document.model import LINK_LIST_FIELD, Document
from findry.errors import FindryError
from findry.ingest.duplicates import sketch_of
from findry.ingest.extractors.registry import Format, entries_of
from findry.ingest.item import Entry, SourceFile
from findry.ingest.sync.link_graph import PageFacts


class Reading(NamedTuple):
    entries: list[Entry]
    page: PageFacts | None


def read_whole(file: SourceFile, format: Format) -> Reading | FindryError:
    try:
        entries = list(entries_of(file, format))
    except FindryError as error:
        return error
    if not format.is_page:
        return Reading(entries, None)
    document = entries[0].document
    links = document.pop("links", [])
    document = _placed(document, file, format)
    text = document["text"] or document.get(LINK_LIST_FIELD, "")
    facts = PageFacts(
        document["id"],
        format.name,
        document["title"],
        links,
        sketch_of(text),
        date=certain_date(document.get("date")) or "",
    )
    return Reading([Entry("", document)], facts)


def printable(name: str) -> str:
    """A file's name may hold bytes that aren't text in any encoding."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def _placed(document: Document, file: SourceFile, format: Format) -> Document:
    name, base = printable(file.name), file.options.base_url
    folder, file_name = posixpath.split(name)
    stem = posixpath.splitext(file_name.removesuffix(".gz"))[0]
    path = quote(file.name, errors="surrogateescape")
    own = {"title": stem, "url": f"{base.rstrip('/')}/{path}" if base else path}
    place = {"folder": folder or ".", "file_type": format.name}
    if document.get("title"):
        place["file_name"] = stem
    return {"id": name} | own | document | place | {"id": name}
