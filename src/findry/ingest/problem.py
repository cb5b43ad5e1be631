"""What went wrong with one file, and the translation of any reader's error into Findry's own."""

import gzip
import lzma
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from findry.errors import FindryError, SourceError

CUT_SHORT = "it is cut short, or is not what its name says."
ENCRYPTED = "it is encrypted. Save a copy without a password."


class Problem(NamedTuple):
    """A file's name within its source, and a sentence about it."""

    file: str
    message: str

    def __str__(self) -> str:
        has_place = self.message.startswith(("line ", "record ", "sheet ", "message "))
        return f"{self.file}{', ' if has_place else ': '}{self.message}"


class NeedsOcr(Problem):
    """An item has pictures of text, which a later pass is to read."""

    __slots__ = ()


class Remark(Problem):
    """Something to tell about an item that was wholly read."""

    __slots__ = ()


class FileProblem(NamedTuple):
    """A file, or an item inside one, that wasn't wholly read."""

    source: str
    id: str
    cause: str
    when: str  # in ISO 8601: the first sync that met it


class AccessError(SourceError):
    """A file says who may see it, in a way that can't be read. Not even its name is shown."""


def problem(name: str, message: object) -> Problem:
    """A `Problem` that can be printed, whatever bytes the file's name has."""
    return Problem(printable(name), printable(str(message)))


def printable(name: str) -> str:
    """A file's name, with escapes for any bytes that aren't UTF-8."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


@contextmanager
def reading_errors() -> Iterator[None]:
    """Raise any error as a `SourceError`, which costs only the file that is being read."""
    try:
        yield
    except FindryError:
        raise
    except (gzip.BadGzipFile, zlib.error, lzma.LZMAError, EOFError) as error:
        raise SourceError(CUT_SHORT) from error
    except OSError as error:
        raise SourceError(f"{error.strerror or error}.") from error
    except UnicodeDecodeError as error:
        raise SourceError(
            f"it mixes {error.encoding} with another encoding. Save it as UTF-8."
        ) from error
    except Exception as error:
        raise SourceError(f"it can't be read ({type(error).__name__}: {error!s:.200}).") from error
