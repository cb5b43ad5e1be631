"""Brings pages up to date with what the other pages of their source say about them."""

import json
from collections.abc import Iterator

from xxhash import xxh3_64_hexdigest

from findry.backends.writer import Writer
from findry.document.codec import decode
from findry.document.model import Record
from findry.ingest.state import SourceState
from findry.ingest.sync.link_graph import SITE_FIELDS, site_fields


def with_site_fields(
    unwritten: list[Record], writer: Writer, ledger: SourceState
) -> Iterator[Record]:
    """The records that are waiting to be written, and each committed page that has to change."""
    pages, snapshot = ledger.pages, writer.snapshot()
    waiting = {record.id: record for record in unwritten}
    wanted = site_fields(
        {name: facts for name, (facts, _) in pages.items()}, ledger.options.base_url
    )
    for name, fields in wanted.items():
        facts, old_digest = pages[name]
        digest = (
            ""
            if fields == {"title": facts.title}
            else xxh3_64_hexdigest(json.dumps(fields).encode())
        )
        if digest == old_digest:
            continue
        pages[name], doc = (facts, digest), snapshot.find(facts.id)
        if record := waiting.pop(facts.id, None):
            document = decode(record.stored)
        elif doc is not None and writer.origins_of([facts.id]).get(facts.id) == ledger.origin(name):
            document = snapshot.document(doc)
        else:
            continue
        kept = {field: value for field, value in document.items() if field not in SITE_FIELDS}
        yield writer.parser.record(kept | fields, ledger.origin(name), facts.id)
    yield from waiting.values()
    ledger.site_is_stale = False
