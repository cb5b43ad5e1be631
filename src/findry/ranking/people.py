"""All that ranking may know about people: the one who is searching, and everyone as a crowd."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from findry.support.arrays import Floats


class Profile(NamedTuple):
    """What ranking knows of one person. Weights go up to 1, and have faded with time."""

    wanted: Mapping[str, float]  # by id, the latest last
    disliked: Mapping[str, float]
    interests: Sequence[str]
    searches: Mapping[str, float]
    domain: str | None
    language: str | None


class Crowd(Protocol):
    """What people's feedback says, taken together.

    It gives nothing that too few people have contributed.
    """

    def satisfaction(self, query: str) -> dict[str, float]:
        """By id, the votes that a query's results got, corrected for their positions."""

    def popularity(self, ids: Sequence[str]) -> Floats:
        """How many people wanted each document."""

    def togetherness(self, library: Mapping[str, float], ids: Sequence[str]) -> Floats:
        """For each document, the weighted sum of its cosines with a person's own documents, over
        the people who wanted them.
        """

    def companions(self, id: str) -> list[str]:
        """The documents that are wanted together with one."""

    def examples(self, typed: str = "") -> dict[str, dict[str, float]]:
        """The queries that start as typed, each with the votes of its good documents."""
