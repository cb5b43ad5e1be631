"""Outlook's messages (.msg). Attachments are items."""

from collections.abc import Iterator

from findry.errors import SourceError
from findry.ingest.extractors.extractor import Entry, Extractor, Yielded
from findry.ingest.extractors.mail.internet import attachment, html_text, is_logo
from findry.ingest.extractors.office.container import check_ole
from findry.ingest.extractors.page import tidy
from findry.ingest.item import Item
from findry.ingest.problem import CUT_SHORT, Problem

# The names of streams, as [MS-OXMSG] and [MS-OXPROPS] give them.
_PROPERTIES = "__properties_version1.0"
_EMBEDDED_MESSAGE = "__substg1.0_3701000D"
_COMPRESSED_RTF = "__substg1.0_10090102"
_SUBJECT_SENDER_AND_BODY = [f"__substg1.0_{id}001F" for id in ("0037", "0C1A", "1000")]


class OutlookMail(Extractor):
    name = "msg"
    extensions = ("msg",)
    media_types = ("application/vnd.ms-outlook",)
    child_process = "always"
    has_subjects = True

    def extract(self, item: Item) -> Iterator[Yielded]:
        import oxmsg

        with item.open() as stream:
            if _PROPERTIES not in (streams := check_ole(stream, item.size or 0)):
                raise SourceError(CUT_SHORT)
        message = oxmsg.Message.load(item.read())
        body = (message.body or "").replace("\r\n", "\n").strip("\0 \n")
        body = body or html_text(message.html_body or "")
        files = [attached for attached in message.attachments if attached.attached_by_value]
        fields = {
            "title": _clean(message.subject),
            "date": message.sent_date and message.sent_date.isoformat(),
            "from": [_clean(message.sender)] if message.sender else [],
            "to": [_person(person.name, person.email_address) for person in message.recipients],
            "attachments": [name for file in files if (name := _clean(file.file_name))],
        }
        text = "\n\n".join(filter(None, [body, *_forwarded_texts(item)]))
        yield Entry({name: value for name, value in fields.items() if value} | {"text": text})
        if message.message_class.upper().rstrip("\0") == "IPM.NOTE.SMIME":
            yield Problem(item.key, "its text is encrypted.")
        elif message.body is None and not body and _COMPRESSED_RTF in streams:
            yield Problem(item.key, "its text is only in compressed RTF. Save it as .eml.")
        for file in files:
            media_type = _clean(file.mime_type)
            if (content := file.file_bytes) and not is_logo(media_type, content):
                yield attachment(item, _clean(file.file_name), content, media_type)


def _clean(text: str | None) -> str:
    return tidy((text or "").replace("\0", ""))


def _person(name: str, address: str) -> str:
    name, address = _clean(name), _clean(address)
    return (
        f"{name} <{address}>" if "@" in address and name not in ("", address) else name or address
    )


def _forwarded_texts(item: Item) -> Iterator[str]:
    """The subject, sender and body of each attached message, which oxmsg doesn't open."""
    import olefile

    with olefile.OleFileIO(item.path) as ole:
        for path in ole.listdir():
            if path[-2:-1] == [_EMBEDDED_MESSAGE] and path[-1] in _SUBJECT_SENDER_AND_BODY:
                text = ole.openstream(path).read().decode("utf-16-le", "replace")
                yield text.replace("\r\n", "\n").strip("\0 \n")
