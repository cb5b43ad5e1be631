"""A message's headers, read leniently: a malformed one is no reason to lose the message."""

import re
from contextlib import suppress
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.utils import getaddresses, parsedate_to_datetime

from findry.document.model import Document
from findry.ingest.decoding import text_of
from findry.ingest.extractors.page import tidy

# One person of a list, which Outlook writes with semicolons.
_PERSON = re.compile(r'(?:"(?:\\.|[^"\\]){0,500}"|\([^()]{0,500}\)|[^,;])+')


def header_fields(message: Message) -> Document:
    """The subject as a title, the date, and the people."""
    fields: Document = {"title": _decoded(" ".join(_raw_headers(message, "subject")[:1]))}
    with suppress(ValueError, IndexError, OverflowError):
        fields["date"] = parsedate_to_datetime(_raw_headers(message, "date")[0]).isoformat()
    fields |= {name: _people(message, name) for name in ("from", "to", "cc")}
    return {name: value for name, value in fields.items() if value}


def _people(message: Message, header: str) -> list[str]:
    """The people in an address header.

    Each is parsed alone, since from Python 3.13 one malformed address empties the whole list.
    """
    people = []
    for written in _PERSON.findall(",".join(_raw_headers(message, header))):
        name, address = (getaddresses([written]) or [("", "")])[0]
        is_parsed = "@" in address and written.count("@") == 1
        people.append((f"{name} <{address}>" if name else address) if is_parsed else written)
    return [person for person in map(_decoded, people) if person and not person.endswith(":")]


def file_name(part: Message) -> str:
    raw = Message()  # which leaves encoded words as they are
    for header in ("content-disposition", "content-type"):
        for value in _raw_headers(part, header):
            raw[header] = value
    name = raw.get_param("filename", header="content-disposition") or raw.get_param("name") or ""
    if isinstance(name, tuple):  # a label, a language and the bytes, as in RFC 2231
        return text_of(name[2].encode("latin-1"), name[0] or "utf-8")
    return _decoded(name)


def _raw_headers(message: Message, header: str) -> list[str]:
    """The values of a header, unfolded, with a character for each byte."""
    values = (str(value) for name, value in message.raw_items() if name.lower() == header)
    unfolded = (re.sub(r"[\r\n]", "", value) for value in values)
    return [value.encode(errors="surrogateescape").decode("latin-1") for value in unfolded]


def _decoded(raw: str) -> str:
    """A header's text. The email package would take each encoded word's label too literally."""
    try:
        words = decode_header(raw)
    except HeaderParseError:
        words = [(raw, None)]
    pairs = (
        (word.encode("latin-1") if isinstance(word, str) else word, label) for word, label in words
    )
    return tidy("".join(text_of(word, label or "utf-8") for word, label in pairs))
