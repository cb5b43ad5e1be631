"""E-mail: one message (.eml), or a mailbox of them."""

import email
import email.policy
import re
from collections.abc import Iterator
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import EmailMessage, Message
from email.utils import getaddresses
from typing import IO

from findry.document.codec import MAX_BYTES
from findry.document.model import LINK_LIST_FIELD, Document
from findry.errors import LimitError, SourceError
from findry.ingest.decoding import text_of
from findry.ingest.extractors.extractor import Entry, Extractor
from findry.ingest.extractors.html import fragment_document
from findry.ingest.extractors.page import tidy
from findry.ingest.item import Item

_SEPARATOR = re.compile(rb"From \S+ .*\d\d:\d\d")


class Mail(Extractor):
    name = "email"
    extensions = ("eml",)
    media_types = ("message/rfc822",)
    child_process = "optional"

    def extract(self, item: Item) -> Iterator[Entry]:
        yield Entry(_document(item.read()))


class Mailbox(Extractor):
    name = "mbox"
    extensions = ("mbox",)
    media_types = ("application/mbox",)
    kind = "records"
    child_process = "optional"

    def extract(self, item: Item) -> Iterator[Entry]:
        with item.open() as stream:
            for number, message in enumerate(_messages(stream), 1):
                yield Entry(_document(message), f"message {number}")


def _messages(stream: IO[bytes]) -> Iterator[bytes]:
    message: bytearray | None = None
    while line := stream.readline(2**20):
        if _SEPARATOR.match(line.removeprefix(b"\xef\xbb\xbf"), 0, 500):
            if b"\r" in line.rstrip():
                raise SourceError(
                    "its lines end with a bare carriage return. Save it with newlines."
                )
            if message:
                yield bytes(message)
            message = bytearray()
        elif message is not None:
            message += line[1:] if line.startswith(b">From ") else line
            if len(message) > MAX_BYTES:
                raise LimitError(f"one of its messages is over {MAX_BYTES >> 20} MiB.")
        elif line.strip():
            raise SourceError('it is not an mbox file, which starts with a line like "From ada …".')
    if message:
        yield bytes(message)


def _document(data: bytes) -> Document:
    message = email.message_from_bytes(
        data.removeprefix(b"\xef\xbb\xbf").lstrip(), policy=email.policy.default
    )
    assert isinstance(message, EmailMessage)
    sent = message["date"] and message["date"].datetime
    fields = {
        "title": _decoded(" ".join(_raw_headers(message, "subject")[:1])),
        "date": sent and sent.isoformat(),
        **{name: _people(message, name) for name in ("from", "to", "cc")},
        "attachments": [name for part in message.walk() if (name := _file_name(part))],
    }
    return {name: value for name, value in fields.items() if value} | {"text": _body(message)}


def _people(message: EmailMessage, header: str) -> list[str]:
    """The people in an address header.

    It is read leniently, since a malformed address is no reason to lose a message.
    """
    pairs = getaddresses(_raw_headers(message, header))
    people = (f"{name} <{address}>" if name else address for name, address in pairs)
    return [_decoded(person) for person in people if person]


def _file_name(part: Message) -> str:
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


def _body(message: EmailMessage) -> str:
    """Every part that a reader would see, forwarded messages included."""
    if message.get_content_type() == "multipart/alternative":
        chosen = message.get_body(("plain", "html"))
        return _body(chosen) if isinstance(chosen, EmailMessage) else ""
    if message.is_multipart():
        parts = (part for part in message.get_payload() if isinstance(part, EmailMessage))
        return "\n\n".join(filter(None, map(_body, parts)))
    payload = message.get_payload(decode=True)
    if (
        message.get_content_type() not in ("text/plain", "text/html")
        or message.is_attachment()
        or not isinstance(payload, bytes)
    ):
        return ""
    text = text_of(payload, message.get_content_charset())
    if message.get_content_subtype() == "plain":
        return text.strip()
    document = fragment_document(text)
    return str(document["text"] or document.get(LINK_LIST_FIELD, ""))
