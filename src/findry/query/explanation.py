"""Why a document got its score."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Explanation:
    """A score, what it stands for, and the parts that add up to it."""

    value: float
    description: str
    parts: tuple["Explanation", ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """The same tree, ready for JSON."""
        parts = [part.to_dict() for part in self.parts]
        return {"value": self.value, "description": self.description, "parts": parts}

    def __str__(self) -> str:
        lines = [f"{self.value:.4f}  {self.description}"]
        lines += [f"  {line}" for part in self.parts for line in str(part).splitlines()]
        return "\n".join(lines)
