"""A search as the pages and the API put it, and what they get back."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from findry.api.view import View
from findry.document.model import Value
from findry.people.history_store import Member
from findry.query.explanation import Explanation
from findry.query.parser import Filter
from findry.results.results import Results
from findry.server.teasers.merging import Hits


@dataclass(frozen=True)
class Question:
    text: str
    limit: int = 10
    offset: int = 0
    filter: Filter | None = None
    facets: Sequence[str] = ()
    sort: Sequence[str] = ()
    pipeline: str | None = None
    syntax: bool = True
    explains: bool = False
    record: bool = True

    def put_to(self, view: View, member: Member | None = None, typos: str | None = None) -> Results:
        return view.search(
            self.text,
            self.limit,
            self.offset,
            pipeline=self.pipeline,
            syntax=self.syntax,
            filter=self.filter or None,
            facets=self.facets or None,
            sort=self.sort or None,
            typos=typos,
            user=member,
            record=self.record,
        )


@dataclass(frozen=True)
class Answer:
    results: Results | Hits
    suggestion: str | None = None
    facets: dict[str, dict[Value, int]] = field(default_factory=dict)
    explanations: dict[str, Explanation] = field(default_factory=dict)
