"""Which reader reads which file."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import NamedTuple

from findry.errors import FindryError, SourceError
from findry.ingest.item import Entry, SourceFile


class Format(NamedTuple):
    name: str  # the value of `file_type`
    module: str  # in `readers`, with a function `read`
    is_page: bool  # whether a file is one document
    streams: bool = False  # whether a file of any size can be read in little memory
    is_native: bool = False  # whether its parser is compiled code, which can crash or hang


_HTML = Format("html", "html", is_page=True, is_native=True)
_MARKDOWN = Format("markdown", "markdown", is_page=True)
JSON = Format("json", "json_records", is_page=False, streams=True)
_JSONL = Format("jsonl", "json_records", is_page=False, streams=True)
_TREC = Format("trec", "trec", is_page=False, streams=True)
_FORMATS = {
    "txt": Format("text", "text", is_page=True),
    "text": Format("text", "text", is_page=True),
    "rst": Format("rst", "text", is_page=True),
    **dict.fromkeys(("md", "markdown"), _MARKDOWN),
    **dict.fromkeys(("html", "htm", "xhtml"), _HTML),
    "pdf": Format("pdf", "pdf", is_page=True, is_native=True),
    "docx": Format("docx", "word", is_page=True, is_native=True),
    "eml": Format("email", "mail", is_page=True),
    "mbox": Format("email", "mail", is_page=False, streams=True),
    "csv": Format("csv", "tables.delimited", is_page=False, streams=True),
    "tsv": Format("tsv", "tables.delimited", is_page=False, streams=True),
    **dict.fromkeys(("xlsx", "xlsm"), Format("xlsx", "tables.workbook", is_page=False, is_native=True)),
    "json": JSON,
    **dict.fromkeys(("jsonl", "ndjson"), _JSONL),
    "trec": _TREC,
}
EXTENSIONS = tuple(_FORMATS)
_SNIFFED = ("", "txt", "xml", "sgml", "dat")  # TREC collections come under any of these
_PLAIN_NAMES = ("readme", "license", "licence", "changelog", "notes", "todo")


def format_of(file: SourceFile) -> Format | None:
    """None for a type that Findry doesn't read."""
    extension = file.extension
    if extension in _SNIFFED or extension.isdecimal():
        with reading_errors(), file.open() as stream:
            start = stream.read(512).upper()
        if start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<DOC>") and b"<DOCNO>" in start:
            return _TREC
    if file.name.rpartition("/")[2].lower() in _PLAIN_NAMES:
        return _FORMATS["txt"]
    return _FORMATS.get(extension)


def entries_of(file: SourceFile, format: Format) -> Iterator[Entry]:
    with reading_errors():
        yield from import_module(f"findry.ingest.extractors.{format.module}").read(file)


@contextmanager
def reading_errors() -> Iterator[None]:
    """Whatever goes wrong in a reader is a fault of that one file."""
    try:
        yield
    except FindryError:
        raise
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise SourceError("it is cut short, or is not gzip.") from error
    except OSError as error:
        raise SourceError(f"{error.strerror or error}.") from error
    except UnicodeDecodeError as error:
        raise SourceError(
            f"it mixes {error.encoding} with another encoding. Save it as UTF-8."
        ) from error
    except Exception as error:
        raise SourceError(f"it can't be read ({type(error).__name__}: {error!s:.200}).") from error
