"""Clears what a source still says about pages whose documents were deleted by hand."""

from findry.backends.writer import Writer
from findry.document.origin import origin_of
from findry.ingest.state import SourceState, source_keys
from findry.ingest.sync.link_fields import with_site_fields


def forget_deleted_pages(writer: Writer) -> None:
    """Drop them from the ledgers, take their link text off other pages, and commit."""
    for key in source_keys(writer):
        ledger, counts = SourceState(writer, key), writer.origins(origin_of(key, ""))
        lost = [
            name
            for name, record in ledger.files.items()
            if record.documents and ledger.origin(name) not in counts
        ]
        if pages := {name: ledger.pages[name][0].id for name in lost if name in ledger.pages}:
            replaced = writer.origins_of(list(pages.values()))
            for name, id in pages.items():
                ledger.forget_page(name)
                if id not in replaced:  # or else the next sync would take its id back
                    del ledger.files[name]
            writer.add(with_site_fields([], writer, ledger))
            ledger.save()
    writer.commit()
