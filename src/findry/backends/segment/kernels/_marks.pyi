from findry.backends.segment.kernels._lists import Clause
from findry.backends.segment.reader import SegmentReader
from findry.backends.snapshot import Highlight, Stretch

class Marks:
    def __init__(self, segment: SegmentReader, doc: int, texts: list[tuple[str, str]]) -> None: ...
    def find(
        self,
        clauses: list[Clause],
        segment: int,
        slop: int | None,
        words: list[int],
        stretches: list[Stretch] | None,
    ) -> None: ...
    def highlights(self, weights: dict[int, float]) -> list[Highlight]: ...
