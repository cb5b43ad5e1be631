"""The values that a stage's parameters may take."""

from dataclasses import dataclass, fields
from functools import cache
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

from findry.errors import UsageError, did_you_mean


@dataclass(frozen=True)
class Range:
    """The ends of a numeric parameter, as in `b: Annotated[float, Range(0, 1)]`."""

    low: float
    high: float


def check_parameters(stage: Any) -> None:
    for name, hint in hints_of(type(stage)).items():  # type: ignore[arg-type]
        value, place = getattr(stage, name), f"{type(stage).__name__}'s {name}"
        if get_origin(hint) is Literal and value not in get_args(hint):
            raise UsageError(f"{place} can't be {value!r}. {did_you_mean(value, get_args(hint))}")
        if get_origin(hint) is not Annotated:
            continue
        kind, limits = get_args(hint)[:2]
        is_number = isinstance(value, int | kind) and not isinstance(value, bool)
        if isinstance(limits, Range) and not (is_number and limits.low <= value <= limits.high):
            noun = "whole number" if kind is int else "number"
            raise UsageError(
                f"{place} must be a {noun} from {limits.low:g} to {limits.high:g}, not {value!r}."
            )


@cache
def hints_of(stage_type: type) -> dict[str, Any]:
    hints = get_type_hints(stage_type, include_extras=True)
    is_dataclass = hasattr(stage_type, "__dataclass_fields__")
    return {field.name: hints[field.name] for field in fields(stage_type)} if is_dataclass else {}
