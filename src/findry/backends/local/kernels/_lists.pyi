from collections.abc import Iterable

from findry.arrays import Bytes, Counts

class Postings:
    def __init__(
        self,
        name: object,
        data: Bytes,
        offsets: Counts,
        doc_count: int,
        chunk_count: int,
        field_count: int,
    ) -> None: ...
    def lists(
        self, weights: dict[int, float], field: int = -1, exact: Iterable[int] = ()
    ) -> Lists: ...

class Lists:
    def narrow(self, spellings: list[int]) -> None: ...
    def replace_postings(self, postings: Postings) -> None: ...
    def postings(self) -> tuple[Counts, Counts, Counts]: ...
    def counts_in(self, doc: int) -> list[tuple[int, int, float]]: ...

class Clause:
    lists: tuple[Lists, ...]
    idf: float
    floor: float
    def __init__(self, lists: tuple[Lists, ...], idf: float, floor: float = 0) -> None: ...
