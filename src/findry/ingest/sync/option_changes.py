"""Applies the options of one run to those that a source remembers."""

from collections.abc import Mapping
from typing import Any

from findry.ingest.ocr import languages
from findry.ingest.options import SourceOptions, forgets
from findry.ingest.sources.globs import Globs, spells_out
from findry.ingest.state import SourceState


def apply_options(state: SourceState, changes: Mapping[str, Any]) -> None:
    """An `include` that names something that was left out brings it back, and narrows nothing."""
    changes, globs = dict(changes), SourceOptions.of(changes).include
    if "include" in changes and forgets(changes["include"]):
        state.brought_back = []
    elif globs:
        withheld = [
            *state.left_out,
            *(
                name
                for name, record in state.files.items()
                if record.credentials or record.inherits
            ),
        ]
        state.brought_back = state.brought_back + [
            glob
            for glob in globs
            if glob not in state.brought_back and any(spells_out(glob, name) for name in withheld)
        ]
        changes["include"] = [glob for glob in globs if glob not in state.brought_back]
        if not changes["include"]:
            del changes["include"]
    if changes.get("ocr") not in (None, "", languages.OFF):
        languages.named_languages(changes["ocr"], languages.installed_languages())
    Globs.of_option(SourceOptions.of(changes).rows)
    state.set_options(state.options.updated(changes))
