"""Scales of words, such as low, medium and high, for fuzzy weights and scores."""

from collections.abc import Mapping
from typing import Any

from findry.errors import QueryError, UsageError, did_you_mean

_FIVE = ("very low", "low", "medium", "high", "very high")
_BUILT_IN = {3: _FIVE[1:4], 5: _FIVE, 7: ("negligible", *_FIVE, "essential")}


class Scale:
    """3, 5 or 7 evenly spaced labels, or any labels with their values from 0 to 1."""

    def __init__(self, declared: Any) -> None:
        if isinstance(declared, int) and declared in _BUILT_IN:
            declared = {
                label: place / declared for place, label in enumerate(_BUILT_IN[declared], 1)
            }
        try:
            pairs = declared.items() if isinstance(declared, Mapping) else declared
            self._values: dict[str, float] = {
                label.lower().replace("_", " "): float(value) for label, value in pairs
            }
        except (TypeError, ValueError, AttributeError):
            self._values = {}
        if not self._values or not all(0 <= value <= 1 for value in self._values.values()):
            raise UsageError(
                f"A scale is 3, 5 or 7, or a table of labels and values from 0 to 1, "
                f"not {declared!r:.60}."
            )

    def value(self, label: str) -> float:
        if label.lower() not in self._values:
            raise QueryError(f'"{label}" is not a weight. {did_you_mean(label, self._values)}')
        return self._values[label.lower()]

    def label(self, value: float) -> str:
        return min(self._values, key=lambda label: abs(self._values[label] - value))
