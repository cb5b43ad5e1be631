"""What a search gives one caller."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from findry.document.model import Value
from findry.query.explanation import Explanation
from findry.ranking.search import Search
from findry.results.results import Results
from findry.server.teasers.merging import Hits


@dataclass(frozen=True)
class Answer:
    """A page of hits, which for a visitor may mix readable documents with teasers."""

    results: Results | Hits
    search: Search  # of the documents that the caller may read
    suggestion: str | None = None
    facets: dict[str, dict[Value, int]] = field(default_factory=dict)
    explanations: dict[str, Explanation] = field(default_factory=dict)  # by id
    fields: Sequence[str] = ()  # to give of each document that the caller may read
