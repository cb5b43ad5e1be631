"""The contract of a pipeline's stages, and the kinds of stage that there are."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar, Protocol

from findry.ranking.search import NO_RANKING, Search

if TYPE_CHECKING:
    from findry.ranking.pipeline import Pipeline


class AnyStage(Protocol):
    """Whatever a pipeline accepts: a `Stage`, or any other object with `apply`."""

    def apply(self, search: Search) -> Search: ...


class Stage(ABC):
    """One step of a pipeline. Each is a frozen dataclass whose fields are its parameters."""

    reads_hedges: ClassVar[bool] = False  # whether its queries are parsed with the fuzzy syntax
    is_slow: ClassVar[bool] = False  # whether it is left out while someone is still typing

    @abstractmethod
    def apply(self, search: Search) -> Search: ...

    def apply_all(self, searches: list[Search]) -> list[Search]:
        """Apply the stage to several searches. One that can batch its work overrides this."""
        return list(map(self.apply, searches))

    def apply_sorted(self, search: Search) -> Search:
        """Apply the stage to a search whose caller gave a sort order."""
        return self.apply(search)

    @property
    def window(self) -> int:
        """How many of the first documents it reads: its `depth`, if it has that parameter."""
        return int(getattr(self, "depth", 0))

    @property
    def needs(self) -> str | None:
        """The name of the trained model that it can't run without."""
        return None

    @property
    def members(self) -> "list[Pipeline]":
        """The pipelines that it runs inside itself."""
        return []

    def prepare(self) -> None:  # noqa: B027
        """Download whatever it uses. `findry train` calls this."""


class Expander(Stage):
    """Changes what can match, by rewriting the query or narrowing the snapshot."""


class FeedbackExpander(Expander):
    """Expands the query from the best documents so far.

    The stages up to it ignore a sort order, so that sorting never changes what matches.
    """


class Retriever(Stage):
    """Finds and scores the first `search.depth` documents, in `search.order` if there is one."""


class Reranker(Stage):
    """Reorders the first documents. It is skipped under a sort order."""

    def apply_sorted(self, search: Search) -> Search:
        return search


class UndeclaredStage(Stage):
    """A user's object with only `apply` and `depth`. Once there is a ranking, it is a reranker."""

    def __init__(self, stage: AnyStage) -> None:
        self._stage = stage
        self.depth = getattr(stage, "depth", 0)

    def apply(self, search: Search) -> Search:
        return self._stage.apply(search)

    def apply_sorted(self, search: Search) -> Search:
        return self.apply(search) if search.ranking is NO_RANKING else search
