"""Takes a caller's queries and options to searches, and those to results."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from findry.api import validation
from findry.backends.snapshot import Snapshot, SortKey
from findry.errors import UsageError
from findry.models.registry import EMBEDDINGS
from findry.people.lazy_people import LazyPeople
from findry.query.parser import Filter, parse, parse_filter, parse_fuzzy
from findry.query.tree import EVERYTHING, Query
from findry.ranking.pipeline import Pipeline, PipelineSource
from findry.ranking.saved_pipeline import SavedPipeline
from findry.ranking.search import NO_RANKING, Context, Search
from findry.results.results import Results
from findry.settings import Settings, check_typos

if TYPE_CHECKING:
    from findry.people.history_store import User


class IndexContext(NamedTuple):
    """What an index has in common with its views."""

    settings: Settings
    context: Context
    people: LazyPeople
    pipeline: SavedPipeline


class Searcher:
    """Checks the options of `View.search` once, for any number of queries."""

    def __init__(
        self,
        snapshot: Snapshot,
        shared: IndexContext,
        limit: int = 10,
        offset: int = 0,
        pipeline: PipelineSource | None = None,
        syntax: bool = True,
        filter: Filter | None = None,
        facets: Iterable[str] | None = None,
        sort: str | Iterable[str] | None = None,
        typos: str | None = None,
        relevant: Iterable[str | int] | None = None,
        user: "User | None" = None,
        record: bool = True,
    ) -> None:
        if not (type(offset) is type(limit) is int and offset >= 0 and limit >= 0):
            offset, limit = validation.count("offset", offset), validation.count("limit", limit)
        settings, context, self._people, own = shared
        marked = (
            NO_RANKING.docs if relevant is None else validation.relevant_docs(snapshot, relevant)
        )
        if pipeline is not None:
            ranker = Pipeline.load(pipeline)
        elif EMBEDDINGS in snapshot.models:
            ranker = own.get("semantic")
        else:
            ranker = Pipeline.load("rm3") if len(marked) else own.get("default")
        if typos is not None:
            check_typos(typos)
            settings = replace(settings, typos=typos)
        if user is not None and (profile := self._people.people().ranking_profile(user)):
            ranker, context = _personal(ranker), context._replace(profile=profile)
        order: Sequence[SortKey] = () if sort is None else validation.sort_keys(sort, snapshot)
        self._snapshot, self._ranker, self._syntax, self._filter = snapshot, ranker, syntax, filter
        self._browses = filter or facets or sort  # so that a blank query stands for every document
        self._page = (
            offset,
            offset + limit,
            () if facets is None else validation.facet_fields(facets, snapshot),
        )
        self._rest = (
            settings,
            context,
            max(offset + limit, ranker.depth),
            order,
            marked,
            None,
            NO_RANKING,
        )
        self._recorded_for = user if context.profile and record and not offset else None

    def ask(self, query: str) -> Results:
        return self._results(self._ranker.apply(self._search(query)))

    def ask_all(self, queries: list[str]) -> list[Results]:
        if self._snapshot.is_remote:  # which fetches ahead for one query at a time
            return list(map(self.ask, queries))
        return list(map(self._results, self._ranker.apply_all(list(map(self._search, queries)))))

    def _search(self, query: str) -> Search:
        if not isinstance(query, str):
            raise UsageError(f"A query is a string, not {query!r:.60}.")
        snapshot = self._snapshot
        if self._browses and not query.strip():
            tree: Query = EVERYTHING
        elif self._syntax and self._ranker.reads_hedges:
            tree = parse_fuzzy(query, snapshot)
        else:
            tree = parse(query, snapshot, self._syntax)
        snapshot.expect(tree)
        if self._filter is not None:
            snapshot = snapshot.filtered(parse_filter(self._filter, snapshot, query))
        return tuple.__new__(Search, (snapshot, tree, query, *self._rest))

    def _results(self, search: Search) -> Results:
        if self._recorded_for is not None:
            has_results = len(search.ranking.docs) > 0
            self._people.people().record_search(self._recorded_for, search.text, has_results)
        return Results(search, search.text, *self._page)


def _personal(pipeline: Pipeline) -> Pipeline:
    """With a personal stage at its end, unless it has placed one itself."""
    from findry.ranking.rerank.personal import Personal

    if any(isinstance(stage, Personal) for stage in pipeline.stages):
        return pipeline
    return pipeline.followed_by(Personal())
