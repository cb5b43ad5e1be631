from collections.abc import Sequence

from findry.backends.segment.kernels._planner import Plan
from findry.support.arrays import Bytes, Counts, Floats, Integers, Mask

class Part:
    def __init__(
        self,
        segment: object,
        base: int,
        visible: Mask | None,
        field_weights: Floats,
        body_lengths: tuple[Bytes, Counts],
        title_lengths: tuple[Bytes, Counts],
        title_field: int,
    ) -> None: ...

class Ranker:
    def __init__(
        self, parts: tuple[Part, ...], k1: float, base: float, body_slope: float, title_slope: float
    ) -> None: ...
    def top(
        self,
        plan: Plan,
        k: int,
        masks: Sequence[Mask] | None,
    ) -> tuple[Integers, Floats]: ...
    def top_many(
        self,
        plans: list[Plan],
        k: int,
        masks: Sequence[Mask] | None,
    ) -> list[tuple[Integers, Floats]]: ...
    def ids(self, docs: Integers) -> list[str]: ...
