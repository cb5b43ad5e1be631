"""E-mail: one message (.eml), or a mailbox of them. Attachments are items."""

import email
import mimetypes
import re
from collections.abc import Iterator
from email.errors import CloseBoundaryNotFoundDefect
from email.message import Message
from typing import IO

from findry.document.codec import MAX_BYTES
from findry.document.model import LINK_LIST_FIELD, Document
from findry.errors import INPUT_ERRORS, LimitError, SourceError
from findry.ingest.decoding import text_of
from findry.ingest.extractors.extractor import Entry, Extractor, Yielded
from findry.ingest.extractors.html import fragment_document
from findry.ingest.extractors.mail.headers import file_name, header_fields
from findry.ingest.item import Item
from findry.ingest.problem import Problem, reading_errors

_BOM = b"\xef\xbb\xbf"
_SEPARATOR = re.compile(rb"From (\S+ .*\d\d:\d\d|-? *\r?$)")
_SIGNATURES = ("application/pkcs7-signature", "application/pgp-signature")
_SEALED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
_MAX_STUB_LENGTH = 600  # of a plain part that only says to view the message in a browser
_MAX_LOGO_BYTES = 8 * 2**10


class Mail(Extractor):
    name = "email"
    extensions = ("eml", "mht", "mhtml")
    media_types = ("message/rfc822",)
    child_process = "optional"
    has_subjects = True

    def extract(self, item: Item) -> Iterator[Yielded]:
        yield from _outputs(item.read(), item, "")


class Mailbox(Extractor):
    name = "mbox"
    extensions = ("mbox",)
    media_types = ("application/mbox",)
    kind = "records"

    def extract(self, item: Item) -> Iterator[Yielded]:
        with item.open() as stream:
            for number, message in enumerate(_messages(stream), 1):
                try:
                    with reading_errors():
                        outputs = _outputs(message, item, f"message {number}")
                except INPUT_ERRORS as error:
                    outputs = [Problem(item.key, f"message {number}: {error}")]
                yield from outputs


def html_text(markup: str) -> str:
    document = fragment_document(markup)
    return str(document["text"] or document.get(LINK_LIST_FIELD, ""))


def attachment(
    item: Item, name: str, content: bytes, media_type: str | None, charset: str | None = None
) -> Item:
    """An attachment as an item. Senders get its type wrong more often than its extension."""
    name = re.split(r"[/\\]", name)[-1].strip()[-255:]
    if not name.strip("."):
        is_text = (media_type or "").startswith(("text/", "message/"))
        name = f"attachment{mimetypes.guess_extension(media_type or '') or '.txt' * is_text}"
    return item.member(
        name, content, media_type=None if "." in name else media_type, charset=charset
    )


def is_logo(media_type: str, content: bytes) -> bool:
    """Whether a picture in a message's body is too small to be more than decoration."""
    return media_type.startswith("image/") and len(content) <= _MAX_LOGO_BYTES


def _messages(stream: IO[bytes]) -> Iterator[bytes]:
    """The messages of a mailbox. One that is too large comes cut off just past the limit."""
    message: bytearray | None = None
    while line := stream.readline(2**20):
        if _SEPARATOR.match(line.removeprefix(_BOM), 0, 500):
            if b"\r" in line.rstrip():
                raise SourceError(
                    "its lines end with a bare carriage return. Save it with newlines."
                )
            if message:
                yield bytes(message)
            message = bytearray()
        elif message is None:
            if line.strip():
                raise SourceError(
                    'it is not an mbox file, which starts with a line like "From ada …".'
                )
        elif len(message) <= MAX_BYTES:
            message += line[1:] if line.startswith(b">From ") else line
    if message:
        yield bytes(message)


def _outputs(data: bytes, item: Item, place: str) -> list[Yielded]:
    """A message's document, its attachments, and a note if some of it is missing."""
    if len(data) > MAX_BYTES:
        raise LimitError(f"it is over {MAX_BYTES >> 20} MiB.")
    message = email.message_from_bytes(data.removeprefix(_BOM).lstrip())
    document: Document = header_fields(message)
    if names := [name for part in message.walk() if (name := file_name(part))]:
        document["attachments"] = names
    outputs: list[Yielded] = [Entry(document | {"text": _body(message)}, place)]
    prefix = f"{place}: " if place else ""
    if message.get_content_type() in _SEALED:
        return [*outputs, Problem(item.key, f"{prefix}its text is encrypted.")]
    if any(isinstance(defect, CloseBoundaryNotFoundDefect) for defect in message.defects):
        outputs.append(Problem(item.key, f"{prefix}it is cut short."))
    return [*outputs, *_attachments(message, item)]


def _parts(message: Message) -> list[Message]:
    return [part for part in message.get_payload() if isinstance(part, Message)]


def _attachments(message: Message, item: Item) -> Iterator[Item]:
    media_type, name = message.get_content_type(), file_name(message)
    if media_type == "message/rfc822" and name:
        for forwarded in _parts(message):
            yield attachment(item, name.removesuffix(".eml") + ".eml", _as_bytes(forwarded), None)
    elif message.is_multipart():
        for part in _parts(message):
            yield from _attachments(part, item)
    elif not _is_shown(message) and media_type not in _SIGNATURES:
        content = message.get_payload(decode=True)
        if isinstance(content, bytes) and not (
            "content-id" in message and is_logo(media_type, content)
        ):
            yield attachment(item, name, content, media_type, message.get_content_charset())


def _as_bytes(message: Message) -> bytes:
    return message.as_bytes(policy=message.policy.clone(max_line_length=0))


def _is_shown(part: Message) -> bool:
    """Whether a part is text that a mail program shows as the message."""
    is_text = part.get_content_type() in ("text/plain", "text/html")
    return is_text and part.get_content_disposition() != "attachment"


def _body(message: Message) -> str:
    """Every part that a reader would see, forwarded messages and their headers included."""
    media_type = message.get_content_type()
    if media_type == "multipart/alternative":
        return _best_alternative(_parts(message))
    if media_type == "message/rfc822":
        return "\n\n".join(f"{_quoted_headers(part)}\n\n{_body(part)}" for part in _parts(message))
    if message.is_multipart():
        return "\n\n".join(filter(None, map(_body, _parts(message))))
    payload = message.get_payload(decode=True)
    if not _is_shown(message) or not isinstance(payload, bytes):
        return ""
    text = text_of(payload, message.get_content_charset())
    return text.strip() if media_type == "text/plain" else html_text(text)


def _best_alternative(parts: list[Message]) -> str:
    """The plain text, unless it is a stub for an HTML part that says much more."""
    best = ""
    for part in sorted(parts, key=lambda part: part.get_content_type() != "text/plain"):
        if len(best) <= _MAX_STUB_LENGTH and (text := _body(part)):
            known = set(re.findall(r"\w+", best.lower()))
            words = re.findall(r"\w+", text.lower())
            best = text if 2 * sum(word in known for word in words) <= len(words) else best
    return best


def _quoted_headers(message: Message) -> str:
    fields = header_fields(message)
    labels = {"from": "From", "to": "To", "cc": "Cc", "date": "Date", "title": "Subject"}
    return "\n".join(
        f"{label}: {value if isinstance(value, str) else ', '.join(value)}"
        for name, label in labels.items()
        if (value := fields.get(name))
    )
