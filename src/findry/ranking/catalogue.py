"""The stages that a TOML file may name. Only these: a file can't import code of its own."""

from importlib import import_module
from typing import Any

# Modules are imported when they are first named, so a search pays only for its own stages.
STAGES = {
    "typos": "expand.typos.Typos",
    "fold": "expand.fold.Fold",
    "bm25": "retrieve.bm25.BM25",
    "bm25f": "retrieve.bm25.BM25F",
    "best-section": "rerank.sections.BestSection",
    "wording": "rerank.wording.Wording",
}


def stage_type(name: str) -> Any:
    module, _, attribute = STAGES[name].rpartition(".")
    return getattr(import_module(f"findry.ranking.{module}"), attribute)
