"""Zip and tar archives. Each is a page with no text, and its members are items."""

import calendar
import shutil
import stat
import tarfile
import zipfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO

from findry.errors import SourceError
from findry.ingest.extractors.extractor import Entry, Extractor
from findry.ingest.item import Item
from findry.ingest.problem import CUT_SHORT, ENCRYPTED
from findry.ingest.sources.walk import is_passed_over
from findry.ingest.unpacking import UnpackingError, check_members

_IS_ENCRYPTED, _HAS_UTF8_NAME = 0x1, 0x800  # a zip member's flags


class Zip(Extractor):
    name = "zip"
    extensions = ("zip",)
    media_types = ("application/zip", "application/x-zip-compressed")

    def extract(self, item: Item) -> Iterator[Entry | Item]:
        try:
            with item.open() as stream, zipfile.ZipFile(stream) as archive:
                members = archive.infolist()
                size = sum(member.file_size for member in members)
                check_members(len(members), size, item.listed.size or size)
                names = [_checked_name(_zip_name(member)) for member in members]
                yield Entry({"text": ""})
                for name, member in zip(names, members, strict=True):
                    is_link = stat.S_ISLNK(member.external_attr >> 16)
                    if not (member.is_dir() or is_link or is_passed_over(name)):
                        opener = partial(_open_member, archive, member)
                        yield item.member(
                            name, opener, size=member.file_size, modified=_zip_time(member)
                        )
        except zipfile.BadZipFile:
            raise SourceError(CUT_SHORT) from None


class Tar(Extractor):
    name = "tar"
    extensions = ("tar",)
    media_types = ("application/x-tar",)

    def extract(self, item: Item) -> Iterator[Entry | Item]:
        """It is read as a stream, since going back in a compressed one means starting again."""
        yield Entry({"text": ""})
        try:
            with item.open() as stream, tarfile.open(fileobj=stream, mode="r|") as archive:
                size = 0
                for count, member in enumerate(archive, 1):
                    size += member.size
                    check_members(count, size, item.listed.size or size)
                    name = _checked_name(member.name)
                    if member.isfile() and not is_passed_over(name):
                        yield from _tar_member(item, archive, member, name)
        except tarfile.TarError:
            raise SourceError(CUT_SHORT) from None


def _tar_member(
    item: Item, archive: tarfile.TarFile, member: tarfile.TarInfo, name: str
) -> Iterator[Item]:
    """A member, which is copied to a temporary file if and when it is first opened."""
    with NamedTemporaryFile(prefix="findry-") as copy:

        def open_copy() -> IO[bytes]:
            if not copy.tell() and (content := archive.extractfile(member)):
                shutil.copyfileobj(content, copy)
                copy.flush()
            return Path(copy.name).open("rb")

        yield item.member(name, open_copy, size=member.size, modified=member.mtime)


def _checked_name(name: str) -> str:
    steps = [step for step in name.replace("\\", "/").split("/") if step not in ("", ".")]
    if ".." in steps:
        raise UnpackingError(f'it has a member named "{name:.80}", which leads out of it.')
    return "/".join(steps)


def _zip_name(member: zipfile.ZipInfo) -> str:
    """A member's name. macOS and Linux write UTF-8 without the flag that says so."""
    if member.flag_bits & _HAS_UTF8_NAME:
        return member.filename
    as_utf8 = member.filename.encode("cp437", "replace").decode(errors="replace")
    return member.filename if "\ufffd" in as_utf8 else as_utf8


def _zip_time(member: zipfile.ZipInfo) -> int | None:
    return calendar.timegm(member.date_time) if 1 <= member.date_time[1] <= 12 else None


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    if member.flag_bits & _IS_ENCRYPTED:
        raise SourceError(ENCRYPTED)
    return archive.open(member)
