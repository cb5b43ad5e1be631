from findry.backends.snapshot import Highlight

class Windows:
    meanings: list[tuple[int, int, float]]
    def __init__(
        self,
        text: str,
        low: int,
        high: int,
        budget: int,
        marks: list[Highlight],
        pointers: list[tuple[int, int]],
        weights: dict[int, float],
        context: list[Highlight],
        section_score: float | None,
    ) -> None: ...
    def best(self, low: int, high: int) -> tuple[float, int, int, int] | None: ...
