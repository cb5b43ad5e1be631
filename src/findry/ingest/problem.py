"""What went wrong with one file, and the translation of any reader's error into Findry's own."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from findry.errors import FindryError, SourceError


class Problem(NamedTuple):
    """A file's name within its source, and a sentence about it."""

    file: str
    message: str

    def __str__(self) -> str:
        has_place = self.message.startswith(("line ", "record ", "sheet ", "message "))
        return f"{self.file}{', ' if has_place else ': '}{self.message}"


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
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise SourceError("it is cut short, or is not gzip.") from error
    except OSError as error:
        raise SourceError(f"{error.strerror or error}.") from error
    except UnicodeDecodeError as error:
        raise SourceError(
            f"it mixes {error.encoding} with another encoding. Save it as UTF-8."
        ) from error
    except Exception as error:
        raise SourceError(f"it can't be read ({type(error).__name__}: {error!s:.200}).") from error
