"""TREC collections: <DOC> elements, each with a <DOCNO>, in SGML that is often not well formed."""

import html
import re
from collections.abc import Iterator

from findry.document.codec import MAX_BYTES
from findry.document.model import Document
from findry.errors import LimitError, SourceError
from findry.ingest.extractors.extractor import Entry, Extractor
from findry.ingest.extractors.page import tidy
from findry.ingest.item import Item

_SNIFFED = ("", "txt", "xml", "sgml", "dat")  # TREC collections come under any of these
_BOUNDARY = re.compile(r"(</?DOC>)", re.IGNORECASE)
_ID = re.compile(r"<DOCNO>([^<]*)</DOCNO>", re.IGNORECASE)
_TITLE = re.compile(r"<(TITLE|HEADLINE|HEAD|HL|TI)>(.{0,2000}?)</\1>", re.IGNORECASE | re.DOTALL)
_BOOKKEEPING = re.compile(r"<(DOCNO|DOCID|DOCOLDNO|DOCHDR|FILEID)>[^<]*</\1>", re.IGNORECASE)
_TAG = re.compile(r"</?[A-Za-z!][^<>]*>")


class Trec(Extractor):
    name = "trec"
    extensions = ("trec",)
    kind = "records"
    child_process = "optional"

    def accepts(self, item: Item) -> bool:
        if item.extension not in _SNIFFED and not item.extension.isdecimal():
            return super().accepts(item)
        with item.open() as stream:
            start = stream.read(512).upper()
        return start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<DOC>") and b"<DOCNO>" in start

    def extract(self, item: Item) -> Iterator[Entry]:
        parts: list[str] = []
        opened = size = 0
        with item.open_text() as stream:
            for number, line in enumerate(iter(lambda: stream.readline(MAX_BYTES), ""), 1):
                for part in _BOUNDARY.split(line):
                    if part.upper() == "<DOC>" and not opened:
                        parts, opened, size = [], number, 0
                    elif part.upper() == "<DOC>":
                        raise SourceError(f"line {opened}: this <DOC> is never closed.")
                    elif part.upper() == "</DOC>" and opened:
                        yield Entry(_document("".join(parts), opened), f"line {opened}")
                        opened = 0
                    elif opened:
                        parts.append(part)
                        if (size := size + len(part)) > MAX_BYTES:
                            raise LimitError(
                                f"line {opened}: this <DOC> is over {MAX_BYTES >> 20} MiB."
                            )
        if opened:
            raise SourceError(f"line {opened}: this <DOC> is never closed. The file is cut short.")


def _document(markup: str, line: int) -> Document:
    if not (id := _ID.search(markup)):
        raise SourceError(f"line {line}: this <DOC> has no <DOCNO>.")
    document = {"id": id[1].strip()}
    if title := _TITLE.search(markup):
        document["title"] = tidy(_plain(title[2]))
        markup = markup[: title.start()] + markup[title.end() :]
    return document | {"text": _plain(_BOOKKEEPING.sub("", markup)).strip()}


def _plain(markup: str) -> str:
    return html.unescape(_TAG.sub(" ", markup))
