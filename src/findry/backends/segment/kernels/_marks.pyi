from collections.abc import Sequence

from findry.backends.snapshot import Highlight
from findry.support.arrays import Array

def in_characters(
    scans: list[tuple[Array, list[int]]],
    weights: dict[int, float],
    first: int,
    starts: list[int],
    openings: list[int],
    texts: Sequence[tuple[str, str]],
) -> list[Highlight]: ...
