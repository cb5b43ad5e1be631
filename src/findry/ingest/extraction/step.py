"""Runs one extractor on one item. The same step runs in this process or in a child."""

import pickle
import posixpath
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias
from urllib.parse import quote

from findry.analysis.dates import certain_date
from findry.document.model import LINK_LIST_FIELD, Document
from findry.errors import SourceError
from findry.ingest.duplicates import sketch_of
from findry.ingest.extractors.extractor import Entry, Extractor
from findry.ingest.item import Item
from findry.ingest.problem import Problem, printable, reading_errors
from findry.ingest.state import PageFacts

_CHUNK_BYTES = 2**18


class Chunk(NamedTuple):
    """Some entries, pickled, so that they can cross a pipe and wait in a spool as they are."""

    data: bytes
    size: int  # in entries
    page: PageFacts | None = None
    is_blank: bool = False


Output: TypeAlias = Chunk | Item | Problem


def run_extractor(extractor: Extractor, item: Item) -> Iterator[Output]:
    pickles: list[bytes] = []
    count = size = 0
    with reading_errors():
        for output in extractor.extract(item):
            if isinstance(output, Item | Problem):
                yield output
                continue
            if not isinstance(output, Entry) or not isinstance(output.document, dict):
                raise SourceError(f"its extractor gave {output!r:.40}, not an Entry with a dict.")
            count += 1
            document = {**item.fields, **output.document} if item.fields else output.document
            if extractor.kind == "page":
                if count > 1:
                    raise SourceError('its extractor gave two pages. Set its kind to "records".')
                yield _page_chunk(document, item, extractor.name)
                continue
            pickles.append(pickle.dumps((document, output.place or f"record {count}")))
            if (size := size + len(pickles[-1])) > _CHUNK_BYTES:
                yield Chunk(pickle.dumps(pickles), len(pickles))
                pickles, size = [], 0
    if pickles:
        yield Chunk(pickle.dumps(pickles), len(pickles))


def entries_in(data: bytes) -> Iterator[Entry]:
    """The entries of a chunk's `data`."""
    return map(Entry._make, map(pickle.loads, pickle.loads(data)))


def _page_chunk(document: Document, item: Item, file_type: str) -> Chunk:
    links = document.pop("links", [])
    document = _with_place(document, item, file_type)
    text = str(document.get("text") or document.get(LINK_LIST_FIELD, ""))
    facts = PageFacts(
        document["id"],
        file_type,
        str(document["title"]),
        [[link, ""] if isinstance(link, str) else list(link) for link in links],
        sketch_of(text),
        date=certain_date(document.get("date")) or "",
    )
    return Chunk(pickle.dumps([pickle.dumps((document, ""))]), 1, facts, is_blank=not text)


def _with_place(document: Document, item: Item, file_type: str) -> Document:
    """A page with the fields that its place in the source gives it: id, url, folder and so on."""
    id, base_url = printable(item.key), item.options.base_url
    stem = posixpath.splitext(printable(item.name))[0]
    path = quote(item.file, errors="surrogateescape")
    defaults = {"title": stem, "url": f"{base_url.rstrip('/')}/{path}" if base_url else path}
    place = {"folder": posixpath.dirname(printable(item.file)) or ".", "file_type": file_type}
    if document.get("title"):
        place["file_name"] = stem
    return {"id": id} | defaults | document | place | {"id": id}
