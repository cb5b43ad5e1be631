"""The zip or OLE container of an Office file, which is checked before a parser opens it."""

import posixpath
import re
import zipfile
from abc import abstractmethod
from collections.abc import Iterator
from typing import IO

from findry.errors import LimitError, SourceError
from findry.ingest.extractors.extractor import Extractor, Yielded
from findry.ingest.extractors.page import tidy
from findry.ingest.extractors.xml import Element, parsed
from findry.ingest.item import Item
from findry.ingest.problem import CUT_SHORT, ENCRYPTED
from findry.ingest.unpacking import check_expansion

DOCX = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
PPTX = "application/vnd.openxmlformats-officedocument.presentationml.presentation"
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
DOC, PPT, XLS = "application/msword", "application/vnd.ms-powerpoint", "application/vnd.ms-excel"
ODT, ODP, ODS = (
    f"application/vnd.oasis.opendocument.{kind}" for kind in ("text", "presentation", "spreadsheet")
)
RTF, EPUB = "application/rtf", "application/epub+zip"

_MAX_UNZIPPED_BYTES = 2**30
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_OLE_STREAMS = {"WordDocument": DOC, "PowerPoint Document": PPT, "Workbook": XLS, "Book": XLS}
_ZIP_FOLDERS = {"word/": DOCX, "ppt/": PPTX, "xl/": XLSX}
_OTHER_STARTS = {
    RTF: re.compile(rb"\s*\{\\rtf"),
    "application/pdf": re.compile(rb"%PDF-"),
    "text/html": re.compile(rb"(?is)(\xef\xbb\xbf)?\s*(?=<).*?<(html|table)\b"),
    "application/xml": re.compile(rb"(\xef\xbb\xbf)?\s*<\?xml"),
}


class OfficeFormat(Extractor):
    """A format whose files are often misnamed: many a .doc is RTF, and many an .xls is HTML."""

    child_process = "always"
    may_restrict = False
    text_type: str | None = None  # what a file of plain text under this name is read as

    def extract(self, item: Item) -> Iterator[Yielded]:
        found = real_type(item) or (self.text_type if _is_plain_text(item) else None)
        if found is None:
            raise SourceError(CUT_SHORT)
        yield from self.read(item) if found in self.media_types else [item.retyped(found)]

    @abstractmethod
    def read(self, item: Item) -> Iterator[Yielded]:
        """Extract an item that really is in this format."""


def real_type(item: Item) -> str | None:
    """The media type that a file's bytes show. A container that isn't sound is refused."""
    start = item.head(2048)
    with item.open() as stream:
        if start.startswith(_OLE_SIGNATURE):
            return _ole_type(stream, item.size or 0)
        if start.startswith(b"PK") and zipfile.is_zipfile(stream):
            return _zip_type(stream, item.size or 0)
    return next((name for name, pattern in _OTHER_STARTS.items() if pattern.match(start)), None)


def check_ole(stream: IO[bytes], size: int) -> list[str]:
    """The names of an OLE file's top streams. Parsers read a truncated one without a word."""
    import olefile

    try:
        with olefile.OleFileIO(stream) as ole:
            used = (number for number, link in enumerate(ole.fat) if link != olefile.FREESECT)
            names = ole.listdir()
            for name in names:
                if len(ole.openstream(name).getbuffer()) < ole.get_size(name):
                    raise SourceError(CUT_SHORT)
            if (max(used, default=0) + 1) * ole.sectorsize > size:
                raise SourceError(CUT_SHORT)
            return [name[0] for name in names]
    except (OSError, ValueError, IndexError):
        raise SourceError("it is cut short, or is encrypted or damaged.") from None


class Package:
    """The XML parts of a zip container."""

    def __init__(self, item: Item) -> None:
        self._archive = zipfile.ZipFile(item.path or "")
        self.names = set(self._archive.namelist())

    def __enter__(self) -> "Package":
        return self

    def __exit__(self, *exception: object) -> None:
        self._archive.close()

    def part(self, name: str) -> Element:
        """A part's root, which is empty if there is no such part."""
        return parsed(self._archive.read(name) if name in self.names else b"<none/>")

    def related(self, name: str) -> dict[str, str]:
        """The parts that one refers to, by the ids of its relationships."""
        folder, file = posixpath.split(name)
        targets = {
            link.get("Id", ""): posixpath.join(folder, link.get("Target", ""))
            for link in self.part(f"{folder}/_rels/{file}.rels")
        }
        return {id: posixpath.normpath(target).lstrip("/") for id, target in targets.items()}

    def chart_text(self, name: str) -> str:
        """The titles and labels of a chart."""
        chart = self.part(name)
        labels = [*chart.iterfind(".//{*}strCache//{*}v"), *chart.iterfind(".//{*}tx/{*}v")]
        texts = [*map(runs_text, chart.iter("{*}p")), *(label.text or "" for label in labels)]
        return tidy(" ".join(dict.fromkeys(texts)))


def runs_text(element: Element) -> str:
    return "".join(run.text or "" for run in element.iter("{*}t"))


def _is_plain_text(item: Item) -> bool:
    start = item.head(2048)
    is_utf_16 = start.startswith((b"\xff\xfe", b"\xfe\xff"))
    return b"\n" in start and (is_utf_16 or not re.search(rb"[\x00-\x08]", start))


def _ole_type(stream: IO[bytes], size: int) -> str | None:
    names = check_ole(stream, size)
    if "EncryptedPackage" in names or "EncryptedSummary" in names:
        raise SourceError(ENCRYPTED)
    return next((found for name, found in _OLE_STREAMS.items() if name in names), None)


def _zip_type(stream: IO[bytes], size: int) -> str | None:
    with zipfile.ZipFile(stream) as archive:
        unzipped, names = sum(part.file_size for part in archive.infolist()), archive.namelist()
        check_expansion(unzipped, size)
        if unzipped > _MAX_UNZIPPED_BYTES:
            raise LimitError(
                f"it unpacks to over {_MAX_UNZIPPED_BYTES >> 30} GiB. Split it into parts."
            )
        manifest = "META-INF/manifest.xml"
        if manifest in names and b"encryption-data" in archive.read(manifest):
            raise SourceError(ENCRYPTED)
        declared = archive.read("mimetype").decode("latin-1") if "mimetype" in names else ""
    declared = declared.strip().removesuffix("-template").replace("graphics", "presentation")
    if declared in (ODT, ODP, ODS, EPUB):
        return declared
    folders = {f"{name.partition('/')[0]}/" for name in names}
    return next((found for folder, found in _ZIP_FOLDERS.items() if folder in folders), None)
