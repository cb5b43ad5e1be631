from collections.abc import Iterator
from typing import Self

from findry.ranking.search import Search
from findry.results.page_counts import PageCounts
from findry.support.arrays import Floats, Integers

class HitBase:
    @property
    def id(self) -> str: ...
    @property
    def score(self) -> float: ...
    _doc: int
    _place: int
    _search: Search
    _page_counts: PageCounts
    @classmethod
    def _many(
        cls, ids: list[str], scores: Floats, docs: Integers, search: Search, page_counts: PageCounts
    ) -> Iterator[Self]: ...
