"""E-mail: one message (.eml), or a mailbox of them."""

import email
import email.policy
import re
from collections.abc import Iterator
from email.message import EmailMessage
from typing import IO

from findry.document import LINK_LIST_FIELD, MOST_BYTES, Document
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
    people = (str(one) for line in message.get_all(header, []) for one in line.addresses)
    return [one.encode(errors="surrogateescape").decode(errors="replace") for one in people]


def _body(message: EmailMessage) -> str:
    if (part := message.get_body(("plain", "html"))) is None:
        return ""
    payload = part.get_payload(decode=True)
    assert isinstance(payload, bytes)
    text = text_of(payload, part.get_content_charset())
    if part.get_content_subtype() != "html":
        return text.strip()
    document = fragment_document(text)
    return str(document["text"] or document.get(LINK_LIST_FIELD, ""))
