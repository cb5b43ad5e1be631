"""The stages that a TOML file may name. Only these: a file can't import code of its own."""

from importlib import import_module
from typing import Any

# Modules are imported when they are first named, so a search pays only for its own stages.
STAGES = {
    "typos": "expand.typos.Typos",
    "feedback": "expand.feedback.Feedback",
    "fold": "expand.fold.Fold",
    "bm25": "retrieve.bm25.BM25",
    "bm25f": "retrieve.bm25.BM25F",
    "boolean": "retrieve.classical.Boolean",
    "coordination": "retrieve.classical.Coordination",
    "tfidf": "retrieve.classical.TfIdf",
    "overlap": "retrieve.classical.Overlap",
    "bim": "retrieve.classical.BinaryIndependence",
    "trending": "retrieve.trending.Trending",
    "fuzzy": "retrieve.fuzzy.Fuzzy",
    "membership": "retrieve.membership.Membership",
    "neuro-fuzzy": "retrieve.neuro_fuzzy.NeuroFuzzy",
    "fuse": "fuse.Fuse",
    "priors": "rerank.priors.Priors",
    "likeness": "rerank.likeness.Likeness",
    "best-section": "rerank.sections.BestSection",
    "wording": "rerank.wording.Wording",
}


def stage_type(name: str) -> Any:
    module, _, attribute = STAGES[name].rpartition(".")
    return getattr(import_module(f"findry.ranking.{module}"), attribute)
