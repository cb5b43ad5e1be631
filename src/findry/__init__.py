"""Findry: a search engine for a team's own documents.

>>> index = findry.create("papers.findry")
>>> index.add([{"id": "1", "title": "Solar storage", "text": "Batteries for the night."}])
>>> [hit.id for hit in index.search("battery")]
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from findry.api.async_index import AsyncIndex
    from findry.api.index import Index
    from findry.api.opening import create, open
    from findry.api.view import View
    from findry.errors import (
        AccountError,
        ClusterError,
        DamagedIndexError,
        DocumentError,
        FindryError,
        FormatError,
        IndexExistsError,
        IndexNotFoundError,
        LimitError,
        LockedError,
        ModelError,
        NotOnClusterError,
        PartialWriteError,
        QueryError,
        SecretError,
        SourceError,
        StorageError,
        UsageError,
    )
    from findry.evaluation.experiment import evaluate
    from findry.evaluation.passages import evaluate_passages
    from findry.evaluation.report import Report
    from findry.ingest.extractors.extractor import Entry, Extractor
    from findry.ingest.extractors.registry import register_extractor
    from findry.ingest.item import Item
    from findry.ingest.problem import Problem
    from findry.ingest.sync.report import SyncReport
    from findry.query.explanation import Explanation
    from findry.ranking.pipeline import Pipeline
    from findry.results.hit import Hit
    from findry.results.passages import Passage
    from findry.results.results import Results
    from findry.results.snippets import Snippet
    from findry.tuning.learned_query import learn_query
    from findry.tuning.tuner import tune

__version__ = "0.1.0"

__all__ = [
    "AccountError",
    "AsyncIndex",
    "ClusterError",
    "DamagedIndexError",
    "DocumentError",
    "Entry",
    "Explanation",
    "Extractor",
    "FindryError",
    "FormatError",
    "Hit",
    "Index",
    "IndexExistsError",
    "IndexNotFoundError",
    "Item",
    "LimitError",
    "LockedError",
    "ModelError",
    "NotOnClusterError",
    "PartialWriteError",
    "Passage",
    "Pipeline",
    "Problem",
    "QueryError",
    "Report",
    "Results",
    "SecretError",
    "Snippet",
    "SourceError",
    "StorageError",
    "SyncReport",
    "UsageError",
    "View",
    "create",
    "evaluate",
    "evaluate_passages",
    "learn_query",
    "open",
    "register_extractor",
    "tune",
]

_HOMES = {
    **dict.fromkeys(("create", "open"), "api.opening"),
    "AsyncIndex": "api.async_index",
    "Index": "api.index",
    **dict.fromkeys(("Entry", "Extractor"), "ingest.extractors.extractor"),
    "Explanation": "query.explanation",
    "Hit": "results.hit",
    "Passage": "results.passages",
    "Item": "ingest.item",
    "Pipeline": "ranking.pipeline",
    "Problem": "ingest.problem",
    "Report": "evaluation.report",
    "Results": "results.results",
    "Snippet": "results.snippets",
    "SyncReport": "ingest.sync.report",
    "View": "api.view",
    "evaluate": "evaluation.experiment",
    "evaluate_passages": "evaluation.passages",
    "learn_query": "tuning.learned_query",
    "register_extractor": "ingest.extractors.registry",
    "tune": "tuning.tuner",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """Import a public name on first use, so that the command line can set NumPy up first."""
        if name == "server":
            return import_module("findry.server")
        if name not in __all__:
            raise AttributeError(f"module 'findry' has no attribute {name!r}")
        return globals().setdefault(
            name, getattr(import_module(f"findry.{_HOMES.get(name, 'errors')}"), name)
        )

    def __dir__() -> list[str]:
        return __all__
