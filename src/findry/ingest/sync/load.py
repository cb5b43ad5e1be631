"""Adds the records of a stream, all or none. Nothing is remembered about it."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO, Any

from findry.backends.writer import OpenWriter
from findry.errors import INPUT_ERRORS, FindryError, SourceError
from findry.ingest.extraction.pool import ExtractionPool
from findry.ingest.extractors.registry import Registry
from findry.ingest.options import SourceOptions
from findry.ingest.problem import problem
from findry.ingest.sources.stream import StreamSource
from findry.ingest.state import SourceState
from findry.ingest.sync.records import records_by_part


def load(
    open_writer: OpenWriter, index_folder: Path, stream: IO[bytes], options: Mapping[str, Any]
) -> int:
    """Add a stream's records, and return how many there were."""
    state, registry = SourceState.unsaved(SourceOptions.of(options)), Registry()
    try:
        with NamedTemporaryFile(prefix="findry-") as copy:
            (found,) = StreamSource(stream, copy).scan(state).found.values()
            file = registry.required_extractor(found.item), found.item
            (extraction,) = ExtractionPool([file], registry, index_folder).extractions()
        if isinstance(extraction, FindryError):
            raise extraction
        if any(part.page for part in extraction.parts):
            raise SourceError('it holds no records, which are objects like {"id": …}.')
        with open_writer() as writer:
            parts = records_by_part(
                extraction, writer.parser, found.item, None, state.options.groups
            )
            count = writer.add(record for _, records in parts for record in records)
            writer.commit()
    except INPUT_ERRORS as error:
        raise type(error)(str(problem("The input", error))) from None
    return count
