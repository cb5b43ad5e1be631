"""What tuning found."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from findry.ranking.pipeline import Pipeline
from findry.tuning.trial import MEASURE

MIN_GAIN, MAX_P = 0.01, 0.05

Source: TypeAlias = Literal["judgments", "feedback", "generated queries"]


@dataclass(frozen=True, repr=False)
class Tuning:
    """The outcome of tuning.

    `after` comes from held-out queries: each is scored by a pipeline bred without it.
    """

    source: Source
    queries: int
    tried: int  # pipelines
    pipeline: Pipeline
    before: float  # the index's own pipeline
    after: float
    p: float  # one-sided
    is_saved: bool = False
    probability_error: float | None = None

    @property
    def gain(self) -> float:
        return self.after / self.before - 1 if self.before else float(self.after > 0)

    @property
    def is_clearly_better(self) -> bool:
        return self.gain >= MIN_GAIN and self.p <= MAX_P

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {
            "measure": MEASURE,
            "gain": self.gain,
            "pipeline": self.pipeline.to_toml(),
        }

    def __str__(self) -> str:
        if self.is_saved:
            verdict = "It is now the index's own pipeline. `findry tune --undo` takes that back."
        elif self.gain <= 0:
            verdict = "Nothing better was found, so the index keeps its pipeline."
        elif self.source == "generated queries":
            verdict = (
                "Generated queries can't show what a change would harm, so this is only a "
                "proposal. Give judgments, or collect feedback, to have one saved."
            )
        elif self.is_clearly_better:
            verdict = "That is clearly better, but it wasn't saved."
        else:
            verdict = "That isn't clearly better, so the index keeps its pipeline."
        lines = [
            f"Tried {self.tried:,} pipelines on {self.queries:,} queries, from {self.source}.",
            f"{MEASURE} on held-out queries: {self.before:.4f} before, {self.after:.4f} after "
            f"({self.gain:+.1%}, p = {self.p:.2g}).",
            verdict,
        ]
        if self.probability_error is not None:
            lines.append(
                f"Hits now have a probability, with a mean error of {self.probability_error:.3f}."
            )
        return "\n".join(lines)

    __repr__ = __str__
