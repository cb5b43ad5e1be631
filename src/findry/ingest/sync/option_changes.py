"""Applies the options of one run to those that a source remembers."""

from collections.abc import Mapping
from typing import Any

from findry.ingest.options import SourceOptions, forgets
from findry.ingest.sources.globs import spells_out
from findry.ingest.state import SourceState


def apply_options(ledger: SourceState, changes: Mapping[str, Any]) -> None:
    """An `include` that names something that was left out brings it back, and narrows nothing."""
    changes, globs = dict(changes), SourceOptions.of(changes).include
    if "include" in changes and forgets(changes["include"]):
        ledger.brought_back = []
    elif globs:
        withheld = [
            *ledger.dependency_folders,
            *(
                name
                for name, record in ledger.files.items()
                if record.credentials or record.inherits
            ),
        ]
        ledger.brought_back = ledger.brought_back + [
            glob
            for glob in globs
            if glob not in ledger.brought_back and any(spells_out(glob, name) for name in withheld)
        ]
        changes["include"] = [glob for glob in globs if glob not in ledger.brought_back]
        if not changes["include"]:
            del changes["include"]
    ledger.set_options(ledger.options.updated(changes))
