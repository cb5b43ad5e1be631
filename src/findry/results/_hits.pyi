from collections.abc import Iterator
from typing import Self

from findry.ranking.search import Search
from findry.support.arrays import Floats, Integers

class HitBase:
    @property
    def id(self) -> str: ...
    @property
    def score(self) -> float: ...
    _doc: int
    _search: Search
    @classmethod
    def _many(
        cls, ids: list[str], scores: Floats, docs: Integers, search: Search
    ) -> Iterator[Self]: ...
