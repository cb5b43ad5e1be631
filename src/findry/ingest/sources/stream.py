"""Adds the records of a stream. It is no source: nothing is remembered about it, or dropped."""

import shutil
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO, Any

from findry.backends.writer import Writer
from findry.errors import INPUT_ERRORS
from findry.ingest.extractors.registry import JSON, entries_of, reading_errors
from findry.ingest.item import SourceFile
from findry.ingest.options import SourceOptions
from findry.ingest.sync.records import checked_records
from findry.ingest.sync.report import Problem


def load(writer: Writer, stream: IO[bytes], options: Mapping[str, Any]) -> int:
    checked = SourceOptions.of(options)
    try:
        # The readers may need a second pass, and a pipe allows only one.
        with NamedTemporaryFile(prefix="findry-") as copy:
            with reading_errors():
                shutil.copyfileobj(stream, copy)
                copy.seek(0)
            name = "input.json.gz" if copy.read(2) == b"\x1f\x8b" else "input.json"
            file = SourceFile(Path(copy.name), name, checked)
            read = partial(entries_of, file, JSON)
            count = writer.add(checked_records(read, writer.parser, None, "input", checked.groups))
    except INPUT_ERRORS as error:
        raise type(error)(str(Problem("The input", str(error)))) from None
    writer.commit()
    return count
