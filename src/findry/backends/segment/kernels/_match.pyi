from enum import IntEnum

from findry.backends.segment.reader import SegmentReader
from findry.support.arrays import Bytes, Mask

class Kind(IntEnum):
    WORD = 0
    ALL = 1
    ANY = 2
    NOT = 3
    MASK = 4
    PHRASE = 5

class Matcher:
    def __init__(
        self, condition: object, segment: SegmentReader, number: int, doc_count: int
    ) -> None: ...
    def matches(self) -> Mask: ...
    def count(self, mask: Bytes | None) -> int: ...
    def holds(self, docs: list[int]) -> list[bool]: ...
