"""The shapes in the two charts: why a result ranks where it does, and the map of clusters."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from findry.models.overview import Group
from findry.query.explanation import Explanation

MAP_WIDTH, MAP_HEIGHT = 960, 600

_MAX_BARS = 8
_COVERED, _GAP = 0.42, 6  # of the map's area, by its bubbles; and between two of them


class Bar(NamedTuple):
    label: str
    detail: str
    percent: float  # of the score
    width: float  # as a percentage of the widest


class Bubble(NamedTuple):
    group: Group
    x: float
    y: float
    radius: float


def bars(explanation: Explanation) -> list[Bar]:
    parts = sorted(
        (leaf for leaf in _leaves(explanation, 1) if leaf[0]), key=lambda leaf: -abs(leaf[0])
    )
    if len(parts) > _MAX_BARS:
        rest = parts[_MAX_BARS - 1 :]
        parts[_MAX_BARS - 1 :] = [(sum(value for value, _ in rest), f"{len(rest)} smaller parts")]
    sizes = [abs(value) for value, _ in parts]
    return [
        Bar(_label(text), text, 100 * value / sum(sizes), 100 * abs(value) / max(sizes))
        for value, text in parts
    ]


def bubbles(groups: Sequence[Group]) -> list[Bubble]:
    """Lay out a bubble for each cluster.

    Each starts at its cluster's place, and is pushed out of the way of the others.
    """
    size = np.array([MAP_WIDTH, MAP_HEIGHT])
    areas = np.sqrt([group.size for group in groups])  # so that a small one can still be read
    radii = np.sqrt(areas / areas.sum() * _COVERED * size.prod() / math.pi).clip(max=180)
    places = np.array([group.place for group in groups]) * size
    places += np.random.default_rng(0).normal(size=places.shape)
    for _ in range(200):
        apart = places[:, None] - places
        distances = np.linalg.norm(apart, axis=2) + 1e-9
        overlaps = np.maximum(radii[:, None] + radii + _GAP - distances, 0)
        places += (apart * (overlaps / distances)[..., None]).sum(axis=1) / 2
        places = places.clip(radii[:, None] + _GAP, size - radii[:, None] - _GAP)
    shapes = np.column_stack([places, radii]).round(1).tolist()
    return [Bubble(group, *shape) for group, shape in zip(groups, shapes, strict=True)]


def _leaves(node: Explanation, scale: float) -> Iterator[tuple[float, str]]:
    """The smallest parts that still add up to the score."""
    total = sum(part.value for part in node.parts)
    if total and (len(node.parts) == 1 or math.isclose(total, node.value, rel_tol=1e-3)):
        for part in node.parts:
            yield from _leaves(part, scale * node.value / total)
    else:
        yield scale * node.value, node.description


def _label(description: str) -> str:
    name = description.removeprefix("personal: ").partition(": ")[0]
    return f"The word {name.rstrip(',')}" if name.startswith('"') else name[:1].upper() + name[1:]
