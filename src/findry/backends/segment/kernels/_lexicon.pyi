from collections.abc import Iterable, Sequence

from findry.analysis._analyzer import Analyzer
from findry.backends.segment.kernels._lists import Clause, Lists
from findry.backends.segment.live_segment import LiveSegment
from findry.backends.segment.reader import SegmentReader
from findry.backends.segment.term_resolver import Words
from findry.query.tree import Leaf
from findry.support.arrays import Counts

class ResolvedWord:
    clause: Clause
    doc_freq: int
    stop_in: int
    scoring: dict[int, tuple[Clause, ...]]
    size: int
    is_corrected: bool
    def __init__(self, clause: Clause, doc_freq: int, stop_in: int = 0) -> None: ...

class SegmentWords:
    def __init__(self, segment: SegmentReader, word_counts: Counts, doc_freqs: Counts) -> None: ...

def variant_terms(
    spelling: str, analyzers: list[Analyzer], written: list[tuple[str, str]]
) -> dict[str, float]: ...

class Lexicon:
    doc_count: int
    def __init__(
        self, parts: Sequence[LiveSegment], vocabulary: Words, analyzers: list[Analyzer]
    ) -> None: ...
    def resolve(self, leaf: Leaf) -> ResolvedWord: ...
    def variants(
        self, spelling: str, is_written: bool = False
    ) -> tuple[dict[str, float], list[list[int]]]: ...
    def lists(
        self, leaf: Leaf, terms: dict[str, float], exact: list[list[int]]
    ) -> tuple[tuple[Lists, ...], int]: ...
    def occurrences(self, spelling: str) -> int: ...
    def written_among(self, spellings: Iterable[str]) -> set[str]: ...
    def field_in(self, part: LiveSegment, leaf: Leaf) -> int: ...
    def idf(self, doc_freq: int) -> float: ...
