"""E-mail: one message (.eml), or a mailbox of them."""

import email
import email.policy
import re
from collections.abc import Iterator
from email.message import EmailMessage
from email.utils import getaddresses
from typing import IO

from findry.document import LINK_LIST_FIELD, Document
from findry.encoding import MOST_BYTES
from findry.errors import LimitError, SourceError
from findry.sources.file import Entry, SourceFile, text_of
from findry.sources.page import tidy
from findry.sources.readers.html import fragment_document

_SEPARATOR = re.compile(rb"From \S+ .*\d\d:\d\d")


def read(file: SourceFile) -> Iterator[Entry]:
    if file.extension == "eml":
        yield Entry("", _document(file.read()))
        return
    with file.open() as stream:
        for number, message in enumerate(_messages(stream), 1):
            yield Entry(f"message {number}", _document(message))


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
            if len(message) > MOST_BYTES:
                raise LimitError(f"one of its messages is over {MOST_BYTES >> 20} MiB.")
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
        "title": tidy(message["subject"] or ""),
        "date": sent and sent.isoformat(),
        **{name: _people(message, name) for name in ("from", "to", "cc")},
        "attachments": [name for part in message.walk() if (name := part.get_filename())],
    }
    return {name: value for name, value in fields.items() if value} | {"text": _body(message)}


def _people(message: EmailMessage, header: str) -> list[str]:
    """Read leniently, since a malformed address is no reason to lose a message."""
    lines = [str(value) for name, value in message.raw_items() if name.lower() == header]
    people = (f"{name} <{address}>" if name else address for name, address in getaddresses(lines))
    decoded = (str(email.policy.default.header_factory("subject", one)) for one in people if one)
    return [one.encode(errors="surrogateescape").decode(errors="replace") for one in decoded]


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
