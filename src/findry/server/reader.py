"""What one caller may find, and how much of it they may read."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from findry.access import MEMBERS, PUBLIC
from findry.analysis._budget import word_bounds
from findry.asking import Filter
from findry.document import Value
from findry.errors import FindryError
from findry.explanation import Explanation
from findry.index import Index
from findry.lazy import lazy
from findry.people.vault import Member
from findry.query.graded import nodes
from findry.query.parser import parse, parse_fuzzy
from findry.query.tree import Wildcard
from findry.results import Hit, Results
from findry.view import View

_EXTRACT_WORDS, _KEYWORDS = 40, 6


class NotFoundError(FindryError):
    """The same for a document that is hidden as for one that never was."""

    def __init__(self) -> None:
        super().__init__("There is no such document.")


class Teaser(NamedTuple):
    """All that a visitor sees of a document for members, whatever they searched for."""

    title: str
    keywords: list[str]
    extract: str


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


@dataclass(frozen=True)
class Answer:
    results: Results
    suggestion: str | None = None
    facets: dict[str, dict[Value, int]] = field(default_factory=dict)
    explanations: dict[str, Explanation] = field(default_factory=dict)


class Reader:
    """A visitor finds documents for members by their words, and learns nothing else from them.

    So field tests, wildcards, facets, sorting, suggestions and explanations all go to `view`, which
    holds only what may be read in full.
    """

    def __init__(self, view: View, member: Member | None = None, wider: View | None = None) -> None:
        self.view = view
        self._member = member
        self._wider = wider

    @staticmethod
    def of_visitor(index: Index, unmarked: bool) -> "Reader":
        return Reader(index.view(unmarked=unmarked), None, index.view([MEMBERS], unmarked=unmarked))

    @lazy
    def findable(self) -> View:
        has_more = self._wider is not None and len(self._wider) > len(self.view)
        return self._wider if self._wider and has_more else self.view

    def ask(self, question: Question) -> Answer:
        if question.facets and not question.text.strip():
            question = replace(question, text="*", syntax=True, record=False)
        if self.findable is self.view or not self._is_words(question):
            results = plain = self._search(self.view, question, question.offset, question.facets)
            suggestion = results.suggestion
        else:
            results = self._search(self.findable, question, question.offset, ())
            plain = self._search(self.view, question, 0, question.facets)
            suggestion = plain.suggestion if plain.suggestion == results.suggestion else None
        shown = set(results.ids) if question.explains else set()
        explanations = {hit.id: hit.explain() for hit in plain if hit.id in shown} if shown else {}
        return Answer(results, suggestion, plain.facets, explanations)

    def open(self, id: str, text: str = "") -> Hit:
        """The document as a hit, which has highlights if it matches the text."""
        only = {"id": id}
        for hit in self.view.search(text, 1, filter=only) if text else ():
            return hit
        for hit in self.findable.search("", 1, filter=only, pipeline="bm25"):
            return hit
        raise NotFoundError

    def related(self, id: str, limit: int) -> Results:
        if id not in self.findable:
            raise NotFoundError
        return self.findable.related(id, limit)

    def titles(self, ids: Sequence[str]) -> dict[str, str]:
        """Of those of the documents that may be read."""
        hits = self.view.search("", len(ids), filter={"id": ids}, pipeline="bm25") if ids else ()
        return {hit.id: hit.title.text.strip() or hit.id for hit in hits}

    def teaser(self, hit: Hit) -> Teaser | None:
        """None if the document may be read."""
        if self._wider is None or hit.contents.groups in (None, [PUBLIC]):
            return None
        title, text = (
            hit.title.text,
            " ".join(one for name, one in hit.contents.texts if name == "text"),
        )
        ends = word_bounds(text, 0, len(text), 2 * _EXTRACT_WORDS)[1]
        # However short it is, most of it stays unseen, and so do its other fields.
        extract = text[: ends[len(ends) // 2 - 1]] if len(ends) > 1 else ""
        prose, most = f"{title} {text}".casefold(), min(1 + len(ends) // 10, _KEYWORDS)
        keywords = [word for word in hit.keywords(2 * _KEYWORDS) if word.casefold() in prose]
        return Teaser(title, keywords[:most], " ".join(extract.split()))

    def summary(self, hit: Hit) -> dict[str, Any]:
        """Ready for JSON."""
        if (teaser := self.teaser(hit)) is None:
            summary = hit.to_dict()
            summary["url"] = harmless_url(summary["url"])
            return summary
        return {
            "id": hit.id,
            "score": hit.score,
            "locked": True,
            "title": teaser.title or None,
            "keywords": teaser.keywords,
            "snippet": {"text": teaser.extract, "highlights": []},
        }

    def _search(
        self, view: View, question: Question, offset: int, facets: Sequence[str]
    ) -> Results:
        return view.search(
            question.text,
            question.offset + question.limit - offset,
            offset,
            pipeline=question.pipeline,
            syntax=question.syntax,
            filter=question.filter or None,
            facets=facets or None,
            sort=question.sort or None,
            user=self._member,
            record=question.record,
        )

    def _is_words(self, question: Question) -> bool:
        if question.filter or question.sort:
            return False
        read = parse_fuzzy if self.findable.pipeline.is_fuzzy else parse
        parts = nodes(read(question.text, self.findable.snapshot())) if question.syntax else []
        return not any(
            isinstance(part, Wildcard) or getattr(part, "field", None) not in (None, "title")
            for part in parts
        )


def harmless_url(url: str | None) -> str | None:
    """None for one that could run a script."""
    try:
        return url if url and urlsplit(url.strip()).scheme in ("", "http", "https") else None
    except ValueError:
        return None
