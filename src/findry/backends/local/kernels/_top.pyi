from collections.abc import Sequence

from findry.arrays import Counts, Floats, Integers, Mask
from findry.backends.local.kernels._lists import Clause

class Part:
    def __init__(
        self,
        segment: object,
        base: int,
        visible: Mask | None,
        field_weights: Floats,
        body_lengths: Counts,
        title_lengths: Counts,
        title_field: int,
    ) -> None: ...

class Ranker:
    def __init__(
        self, parts: tuple[Part, ...], k1: float, base: float, body_slope: float, title_slope: float
    ) -> None: ...
    def top(
        self,
        clauses: list[Clause],
        weights: list[float] | None,
        k: int,
        condition: object = None,
        masks: Sequence[Mask] | None = None,
    ) -> tuple[Integers, Floats]: ...
    def ids(self, docs: list[int]) -> list[str]: ...
