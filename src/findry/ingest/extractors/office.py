"""Checks the zip container of an Office file before a parser unpacks it."""

import zipfile

from findry.errors import LimitError, SourceError
from findry.ingest.item import Item
from findry.ingest.unpacking import check_expansion

_MAX_UNZIPPED_BYTES = 2**30
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"


def check_container(item: Item) -> None:
    """Refuse a file that is no zip, or that unpacks to far more than a real one would."""
    with item.open() as stream:
        is_ole = stream.read(4) == _OLE_SIGNATURE
        if not zipfile.is_zipfile(stream):
            raise SourceError(
                "it is encrypted, or in an old Office format. Save a copy without a password."
                if is_ole
                else "it is cut short, or is not what its name says."
            )
        with zipfile.ZipFile(stream) as archive:
            size = sum(part.file_size for part in archive.infolist())
    check_expansion(size, item.size or 0)
    if size > _MAX_UNZIPPED_BYTES:
        raise LimitError(
            f"it unpacks to over {_MAX_UNZIPPED_BYTES >> 30} GiB. Split it into parts."
        )
