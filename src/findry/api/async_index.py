"""An index for programs that run on asyncio."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable
from functools import wraps
from itertools import islice
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from findry.api import opening
from findry.api.index import Index, PathLike
from findry.api.view import View
from findry.document.model import Document
from findry.errors import UsageError
from findry.results.results import Results

_BATCH = 256  # documents that one trip to a thread reads

_Parameters = ParamSpec("_Parameters")
_Value = TypeVar("_Value")


def _threaded(
    method: Callable[Concatenate[Any, _Parameters], _Value],
) -> Callable[Concatenate["AsyncIndex", _Parameters], Coroutine[Any, Any, _Value]]:
    """A method of an index, as a coroutine that runs it on a thread."""

    @wraps(method)
    async def call(self: "AsyncIndex", /, *arguments: Any, **options: Any) -> Any:
        if not hasattr(self.index, method.__name__):
            raise UsageError(f"A view only reads. Call {method.__name__} on its index.")
        bound = getattr(self.index, method.__name__)
        return await asyncio.to_thread(lambda: _ready(bound(*arguments, **options)))

    return call


class AsyncIndex:
    """The calls of an `Index` or a view, as coroutines that never hold up the event loop.

    Results come with every field worked out. A call that is cancelled still runs to its end.
    """

    def __init__(self, index: View) -> None:
        if not isinstance(index, View):
            raise UsageError("AsyncIndex takes an index. For a path, await AsyncIndex.open(path).")
        self.index = index

    @classmethod
    async def open(cls, path: PathLike, **options: Any) -> Self:
        """`findry.open`, with its options."""
        return cls(await asyncio.to_thread(opening.open, path, **options))

    search = _threaded(View.search)
    search_many = _threaded(View.search_many)
    passages = _threaded(View.passages)
    related = _threaded(View.related)
    keywords = _threaded(View.keywords)
    labels = _threaded(View.labels)
    topics = _threaded(View.topics)
    clusters = _threaded(View.clusters)
    categories = _threaded(View.categories)
    complete = _threaded(View.complete)
    get = _threaded(View.get)
    count = _threaded(View.__len__)

    add = _threaded(Index.add)
    update = _threaded(Index.update)
    delete = _threaded(Index.delete)
    sync = _threaded(Index.sync)
    load = _threaded(Index.load)
    embed = _threaded(Index.embed)
    train = _threaded(Index.train)
    untrain = _threaded(Index.untrain)
    classify = _threaded(Index.classify)
    feedback = _threaded(Index.feedback)
    forget = _threaded(Index.forget)
    sources = _threaded(Index.sources)
    problems = _threaded(Index.problems)
    overview = _threaded(Index.overview)
    original = _threaded(Index.original)
    download = _threaded(Index.download)
    info = _threaded(Index.info)
    check = _threaded(Index.check)
    backup = _threaded(Index.backup)
    compact = _threaded(Index.compact)
    close = _threaded(Index.close)

    def view(self, groups: Iterable[str] = (), *, unmarked: bool = True) -> "AsyncIndex":
        """The reading calls for an audience, as `Index.view` gives them."""
        if not isinstance(self.index, Index):
            raise UsageError("A view has its audience already. Call view on its index.")
        return AsyncIndex(self.index.view(groups, unmarked=unmarked))

    async def __aiter__(self) -> AsyncIterator[Document]:
        documents = await asyncio.to_thread(iter, self.index)
        while batch := await asyncio.to_thread(lambda: list(islice(documents, _BATCH))):
            for document in batch:
                yield document

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        if isinstance(self.index, Index):
            await self.close()


def _ready(value: Any) -> Any:
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, Results):
            item.ready()
    return value
