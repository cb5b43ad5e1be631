"""What one caller may find, and how much of it they may read."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from urllib.parse import urlsplit

from findry.api.index import Index
from findry.api.request import SearchRequest
from findry.api.validation import field_names
from findry.api.view import View
from findry.backends.snapshot import Snapshot
from findry.errors import FindryError
from findry.people.history_store import Member
from findry.query.tree import Word
from findry.results.hit import Hit
from findry.results.results import results_json
from findry.results.schema import HitJson, PassageJson, ResultsJson
from findry.server.answer import Answer
from findry.server.teasers.collection import teasers_of
from findry.server.teasers.searching import TeaserSearcher
from findry.server.teasers.teaser import Teaser
from findry.support.lazy import lazy


class NotFoundError(FindryError):
    """The same for a document that is hidden as for one that never was."""

    def __init__(self) -> None:
        super().__init__("There is no such document.")


class AuthorizedSearch:
    """Answers one caller from a `view` of what they may read in full and, for a visitor, from
    teasers.

    A visitor's reader holds no document for members, so no answer can depend on the hidden text.
    """

    def __init__(
        self,
        view: View,
        member: Member | None = None,
        teasers: Callable[[], Snapshot] | None = None,
    ) -> None:
        self.view = view
        self._member = member
        self._teasers = teasers

    @staticmethod
    def of_visitor(index: Index, unmarked: bool) -> "AuthorizedSearch":
        return AuthorizedSearch(index.view(unmarked=unmarked), None, partial(teasers_of, index))

    @property
    def findable_count(self) -> int:
        return sum(snapshot.doc_count for snapshot in self._snapshots())

    def has_match(self, word: Word) -> bool:
        """Whether anything that the caller can find holds the word."""
        return any(snapshot.has_match(word) for snapshot in self._snapshots())

    def search(self, request: SearchRequest, explains: bool = False) -> Answer:
        """Search as the caller, whatever user the request names."""
        request = replace(request, user=self._member)
        if request.facets and not request.query.strip():
            request = replace(request, query="*", syntax=True, record=False)
        if not (self._locked and (answer := self._locked.search(request))):
            results = self.view.run(request)
            answer = Answer(
                results, results.search, results.suggestion, results.facets, fields=results.fields
            )
        if not explains:
            return answer
        readable = (hit for hit in answer.results if not self.teaser(hit))
        return replace(answer, explanations={hit.id: hit.explain() for hit in readable})

    def passages_json(self, request: SearchRequest, words: int) -> list[PassageJson]:
        """The best passages of what the caller may read in full."""
        names = None if request.fields is None else field_names(request.fields)
        passages = self.view.run_for_passages(replace(request, user=self._member), words)
        return [replace(p, url=harmless_url(p.url)).to_dict(names) for p in passages]

    def open(self, id: str, text: str = "") -> Hit:
        """The document as a hit, which has highlights if it matches the text."""
        if self._locked and (locked := self._locked.hit(id)):
            return locked
        only = {"id": id}
        for hit in self.view.search(text, 1, filter=only, quick=True) if text else ():
            return hit
        for hit in self.view.search("", 1, filter=only, pipeline="bm25"):
            return hit
        raise NotFoundError

    def related(self, id: str, limit: int, min_similarity: float = 0) -> Sequence[Hit]:
        if all(snapshot.find(id) is None for snapshot in self._snapshots()):
            raise NotFoundError
        return (self._locked or self.view).related(id, limit, min_similarity=min_similarity)

    def readable(self, ids: Sequence[str]) -> Sequence[Hit]:
        """Those of some documents that the caller may read."""
        return self.view.search("", len(ids), filter={"id": ids}, pipeline="bm25") if ids else ()

    def teaser(self, hit: Hit) -> Teaser | None:
        """A hit's teaser, or None if the caller may read the document."""
        return self._locked.teaser(hit.id) if self._locked else None

    def answer_json(self, query: str, answer: Answer) -> ResultsJson:
        hits = [self.hit_json(hit, answer.fields) for hit in answer.results]
        for hit in hits:
            if explanation := answer.explanations.get(hit["id"]):
                hit["explanation"] = explanation.to_dict()
        return results_json(query, answer.results.total, answer.suggestion, hits, answer.facets)

    def hit_json(self, hit: Hit, fields: Sequence[str] = ()) -> HitJson:
        """As much of a hit as the caller may see."""
        if (teaser := self.teaser(hit)) is None:
            shown = hit.to_dict(fields=fields)
            shown["url"] = harmless_url(shown["url"])
            return shown
        return {
            "id": hit.id,
            "score": hit.score,
            "locked": True,
            "title": teaser.title or None,
            "keywords": teaser.keywords,
            "snippet": {"text": teaser.extract, "highlights": []},
        }

    @lazy
    def _locked(self) -> TeaserSearcher | None:
        """The searcher of teasers.

        It is None unless the caller is a visitor, and there are documents for members.
        """
        if self._teasers and (teasers := self._teasers()).doc_count:
            return TeaserSearcher(self.view, teasers)
        return None

    def _snapshots(self) -> list[Snapshot]:
        return [self.view.snapshot(), *([self._locked.teasers] if self._locked else [])]


def harmless_url(url: str | None) -> str | None:
    """A URL, or None if it could run a script."""
    try:
        return url if url and urlsplit(url.strip()).scheme in ("", "http", "https") else None
    except ValueError:
        return None
