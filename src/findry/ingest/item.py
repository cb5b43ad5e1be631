"""A file to be read, and its bytes as text."""

import gzip
import io
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NamedTuple

from findry.document.codec import MAX_BYTES
from findry.document.model import Document
from findry.errors import LimitError, SourceError
from findry.ingest.decoding import text_of, text_stream
from findry.ingest.options import SourceOptions

_BLOCK = 2**16
# Real text packs about 4 to 1, and repetitive logs up to about 100 to 1.
_MAX_EXPANSION = 200
_ALWAYS_UNPACKED = 32 * 2**20
_MAX_UNZIPPED = 2**30


class Entry(NamedTuple):
    """A document, and where in its file it is, such as "line 14"."""

    place: str
    document: Document


@dataclass(frozen=True)
class SourceFile:
    path: Path
    name: str  # its path within the source, with forward slashes
    options: SourceOptions

    @property
    def extension(self) -> str:
        """In lower case, without the dot, and looking past .gz."""
        return Path(self.name.lower().removesuffix(".gz")).suffix[1:]

    def open(self) -> IO[bytes]:
        if self.name.lower().endswith(".gz"):
            return io.BufferedReader(_Unpacking(self.path), _BLOCK)
        return self.path.open("rb")

    def read(self) -> bytes:
        with self.open() as file:
            is_small = self.path.stat().st_size <= MAX_BYTES
            data = b"".join(_blocks(file, MAX_BYTES + 1)) if is_small else b""
        if not is_small or len(data) > MAX_BYTES:
            raise LimitError(f"it is over {MAX_BYTES >> 20} MiB. Split it into parts.")
        return data

    def read_text(self) -> str:
        return text_of(self.read())

    def open_text(self) -> IO[str]:
        return text_stream(self.open)

    def check_zip(self) -> None:
        """Refuse an Office file that would unpack to far more than it could honestly hold."""
        if not zipfile.is_zipfile(self.path):
            with self.path.open("rb") as file:
                is_container = file.read(4) == b"\xd0\xcf\x11\xe0"
            raise SourceError(
                "it is encrypted, or in an old Office format. Save a copy without a password."
                if is_container
                else "it is cut short, or is not what its name says."
            )
        with zipfile.ZipFile(self.path) as archive:
            size = sum(part.file_size for part in archive.infolist())
        _check_expansion(size, self.path.stat().st_size)
        if size > _MAX_UNZIPPED:
            raise LimitError(f"it unpacks to over {_MAX_UNZIPPED >> 30} GiB. Split it into parts.")


class _Unpacking(io.RawIOBase):
    def __init__(self, path: Path) -> None:
        self._packed = path.open("rb")
        self._unpacked = gzip.GzipFile(fileobj=self._packed)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self._unpacked.readinto(buffer)
        _check_expansion(self._unpacked.tell(), self._packed.tell())
        return size

    def close(self) -> None:
        self._packed.close()
        super().close()


def _check_expansion(unpacked: int, packed: int) -> None:
    if unpacked > max(_ALWAYS_UNPACKED, _MAX_EXPANSION * packed):
        raise LimitError(
            f"it unpacks to over {_MAX_EXPANSION} times its size. If that is right, unpack it."
        )


def _blocks(file: IO[bytes], most: int) -> list[bytes]:
    blocks: list[bytes] = []
    while len(blocks) * _BLOCK < most and (block := file.read(_BLOCK)):
        blocks.append(block)
    return blocks
