"""The calls that read an index, for one audience."""

import operator
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from findry.arrays import Integers
from findry.backends.snapshot import Snapshot, SortKey
from findry.document import Document, Value, checked_id
from findry.errors import DocumentError, QueryError, UsageError, did_you_mean
from findry.models.catalogue import EMBEDDINGS
from findry.query.fields import Kind, known_field
from findry.query.parser import parse, parse_filter, parse_fuzzy
from findry.query.tree import EVERYTHING
from findry.ranking.pipeline import Pipeline, PipelineSource
from findry.ranking.search import NO_RANKING, Context, Search
from findry.results import Passage, Results
from findry.settings import Settings, check_typos
from findry.suggestions import completions

if TYPE_CHECKING:
    from findry.models.overview import Group, Topic

Filter: TypeAlias = str | Mapping[str, Any]


class View:
    """Each call sees the last finished write, and only the documents that its audience may."""

    def __init__(
        self, snapshot: Callable[[], Snapshot], settings: Settings, context: Context
    ) -> None:
        self._context = context
        self._snapshot = snapshot
        self._settings = settings

    def search(
        self,
        query: str,
        limit: int = 10,
        offset: int = 0,
        *,
        pipeline: PipelineSource | None = None,
        syntax: bool = True,
        filter: Filter | None = None,
        facets: Iterable[str] | None = None,
        sort: str | Iterable[str] | None = None,
        typos: str | None = None,
        relevant: Iterable[str | int] | None = None,
    ) -> Results:
        """Find documents. docs/queries.md describes queries, filters, facets and sorting.

        `pipeline` is a preset's name, a TOML file or a `Pipeline`. `syntax=False` reads the query
        as plain words. `typos` is a level of typo tolerance, in place of the index's own.
        `relevant` are the ids of good results, whose words are then searched for too.
        """
        if not isinstance(query, str):
            raise UsageError(f"A query is a string, not {query!r:.60}.")
        if not (type(offset) is type(limit) is int and offset >= 0 and limit >= 0):
            offset, limit = _count("offset", offset), _count("limit", limit)
        start, end = offset, offset + limit
        snapshot, settings = self._snapshot(), self._settings
        marked = NO_RANKING.docs if relevant is None else _marked(snapshot, relevant)
        if pipeline is None:
            pipeline = (
                "semantic" if EMBEDDINGS in snapshot.models else "rm3" if len(marked) else "default"
            )
        ranker = Pipeline.load(pipeline)
        tree = (
            parse_fuzzy(query, snapshot)
            if syntax and ranker.is_fuzzy
            else parse(query, snapshot, syntax)
        )
        if filter is not None:
            snapshot = snapshot.filtered(parse_filter(filter, snapshot, query))
        if (filter or facets or sort) and not query.strip():
            tree = EVERYTHING
        if typos is not None:
            check_typos(typos)
            settings = replace(settings, typos=typos)
        order = () if sort is None else _sort_keys(sort, snapshot)
        fields = () if facets is None else _facet_fields(facets, snapshot)
        search = ranker.apply(
            Search(
                snapshot,
                tree,
                query,
                settings,
                self._context,
                max(end, ranker.depth),
                order,
                marked,
            )
        )
        return Results(search, query, start, end, fields)

    def search_many(
        self, queries: Iterable[str], limit: int = 10, *, threads: int | None = None, **options: Any
    ) -> list[Results]:
        """`search` for each query, all on one snapshot, on as many threads as there are cores."""
        if isinstance(queries, str) or not isinstance(queries, Iterable):
            raise UsageError("search_many takes a list of queries. For one, use search.")
        texts, snapshot = list(queries), self._snapshot()
        pinned = View(lambda: snapshot, self._settings, self._context)
        if options.get("pipeline") is not None:
            options["pipeline"] = Pipeline.load(options["pipeline"])
        options |= {
            name: list(given) for name, given in options.items() if isinstance(given, Iterator)
        }

        def search_all(share: list[str]) -> list[Results]:
            return [pinned.search(text, limit, **options) for text in share]

        workers = (os.cpu_count() or 1) if threads is None else _count("threads", threads, least=1)
        if workers == 1 or len(texts) < 8:
            return search_all(texts)
        from concurrent.futures import ThreadPoolExecutor

        size = max(len(texts) // (4 * workers), 1)
        with ThreadPoolExecutor(workers) as pool:
            shares = pool.map(
                search_all, (texts[at : at + size] for at in range(0, len(texts), size))
            )
            return [results for share in shares for results in share]

    def passages(
        self, query: str, limit: int = 5, words: int = 200, **options: Any
    ) -> list[Passage]:
        """The best stretches of at most `words` words. It takes the options of `search`."""
        limit, words = _count("limit", limit), _count("words", words, least=1)
        hits = self.search(query, 2 * limit, **options)
        found = [passage for hit in hits for passage in hit.passages(limit, words)]
        return sorted(found, key=lambda passage: -passage.score)[:limit]

    def related(self, id: str | int, limit: int = 10, *, filter: Filter | None = None) -> Results:
        """The documents that go with one, by their words, meaning and links."""
        from findry.ranking.related import related

        snapshot, limit = self._snapshot(), _count("limit", limit)
        doc = _require(snapshot, id)
        if filter is not None:
            snapshot = snapshot.filtered(parse_filter(filter, snapshot))
        search = Search(snapshot, EVERYTHING, "", self._settings, self._context, limit)
        return Results(related(search, doc), "", 0, limit, ())

    def keywords(self, id: str | int, limit: int = 10) -> list[str]:
        """The nouns and verbs that say best what a document is about, as it writes them."""
        from findry.ranking.related import keywords

        snapshot = self._snapshot()
        return keywords(snapshot, _require(snapshot, id), _count("limit", limit))

    def labels(self, id: str | int) -> dict[str, Value]:
        """A document's cluster, its category, and any field that a classifier fills."""
        snapshot = self._snapshot()
        return snapshot.labels(_require(snapshot, id))

    def topics(self, model: str | None = None, words: int = 8) -> list["Topic"]:
        """The topics of a trained model, such as "lda", the largest first."""
        from findry.models.overview import topics_of
        from findry.models.topics import TOPIC_MODELS

        snapshot = self._snapshot()
        name = model or next((one for one in TOPIC_MODELS if one in snapshot.models), "lda")
        if name not in TOPIC_MODELS:
            raise UsageError(
                f"{name!r:.60} is not a topic model. {did_you_mean(name, TOPIC_MODELS)}"
            )
        return topics_of(snapshot, name, _count("words", words))

    def clusters(self, words: int = 8) -> list["Group"]:
        """The trained clusters, the largest first."""
        from findry.models.overview import clusters_of

        words = _count("words", words)
        return list(
            self._snapshot().remembered(("clusters", words), lambda one: clusters_of(one, words))
        )

    def categories(self, field: str = "category", words: int = 8) -> list["Group"]:
        """The values of a field, the commonest first, each with its distinctive vocabulary."""
        from findry.models.overview import groups_of

        snapshot = self._snapshot()
        ((_, known),) = _facet_fields([field], snapshot)
        return groups_of(snapshot, known, _count("words", words))

    def complete(self, text: str, limit: int = 10) -> list[str]:
        """The text with its last word finished, the collection's commonest words first."""
        if not isinstance(text, str):
            raise UsageError(f"The text to complete is a string, not {text!r:.60}.")
        return completions(self._snapshot(), text, _count("limit", limit))

    def get(self, id: str | int) -> Document | None:
        """The document as it was given, or None."""
        snapshot = self._snapshot()
        doc = _find(snapshot, id)
        return None if doc is None else snapshot.document(doc)

    def __contains__(self, id: object) -> bool:
        return _find(self._snapshot(), id) is not None

    def __len__(self) -> int:
        return self._snapshot().doc_count

    def __bool__(self) -> bool:
        """True even when empty, so that `view or index` can never widen an audience."""
        return True

    def __iter__(self) -> Iterator[Document]:
        return self._snapshot().documents()


def _find(snapshot: Snapshot, id: object) -> int | None:
    try:
        return snapshot.find(id if isinstance(id, str) else checked_id(id))
    except DocumentError as error:
        raise UsageError(f"Can't look that up: {error}") from None


def _require(snapshot: Snapshot, id: object) -> int:
    if (doc := _find(snapshot, id)) is None:
        raise DocumentError(f"No document has the id {id!r:.100}. A search shows ids.")
    return doc


def _marked(snapshot: Snapshot, ids: Iterable[str | int]) -> Integers:
    """An id that is unknown, deleted or hidden is passed over."""
    if isinstance(ids, str) or not isinstance(ids, Iterable):
        raise UsageError(f"relevant is a list of ids, not {ids!r:.60}.")
    docs = dict.fromkeys(_find(snapshot, id) for id in ids)
    return np.array([doc for doc in docs if doc is not None], np.int64)


def _count(name: str, value: int, least: int = 0) -> int:
    if type(value) is not int and hasattr(value, "__index__") and not isinstance(value, bool):
        value = operator.index(value)
    if type(value) is not int or value < least:
        raise UsageError(f"{name} must be a whole number from {least} up, not {value!r:.60}.")
    return min(value, 2**31)


def _names(given: str | Iterable[str], use: str) -> list[str]:
    names = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not all(isinstance(name, str) for name in names):
        raise QueryError(f"Can't {use} {given!r:.60}: give a field's name, or a list of names.")
    return names


def _sort_keys(sort: str | Iterable[str], snapshot: Snapshot) -> Sequence[SortKey]:
    keys = []
    for text in _names(sort, "sort by"):
        name = text.removeprefix("-").removesuffix(":asc").removesuffix(":desc")
        descending = text.startswith("-") or text.endswith(":desc")
        keys.append(SortKey(_valued_field(snapshot, name, "sort by"), descending))
    return keys


def _facet_fields(facets: Iterable[str], snapshot: Snapshot) -> Sequence[tuple[str, str]]:
    names = _names(facets, "count by")
    fields = [_valued_field(snapshot, name, "count by") for name in names]
    if "id" in fields:
        raise QueryError('Can\'t count by "id": no two documents share one.')
    return list(zip(names, fields, strict=True))


def _valued_field(snapshot: Snapshot, name: str, use: str) -> str:
    field, kinds = known_field(snapshot, name, use)
    if kinds == Kind.WORDS:
        raise QueryError(f'Can\'t {use} "{name}": that field holds prose, not short values.')
    return field
