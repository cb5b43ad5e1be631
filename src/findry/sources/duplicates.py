"""Finds pages that are nearly the same, by MinHash over runs of three words (Broder 1997)."""

import posixpath
import re
from collections.abc import Mapping, Sequence

import numpy as np
from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

_HASHES = 64
_BAND = 4
_ALIKE = 0.8
_ALIKE_BY_NAME = 0.25  # a page and its source differ by all their markup, but share a name
_FEW_WORDS = 30  # in a shorter text, each word that differs matters
_MOST_COMPARED = 20
_WORD = re.compile(r"[\u2e80-\u9fff]|[^\W_\u2e80-\u9fff]+")


def sketch_of(text: str) -> str:
    """The least hash in each of 64 bins (Li, Owen and Zhang 2012), or for a short text one hash."""
    words = _WORD.findall(text[:2_000_000].lower())
    if len(words) < _FEW_WORDS:
        return xxh3_64_hexdigest(" ".join(words).encode()) if len(words) > 2 else ""
    hashes = np.fromiter(map(xxh3_64_intdigest, map(str.encode, words)), np.uint64, len(words))
    runs = (hashes[:-2] * 3 + hashes[1:-1] * 5 + hashes[2:]) * np.uint64(0x9E3779B97F4A7C15)
    least = np.full(_HASHES, 2**64 - 1, np.uint64)
    np.minimum.at(least, (runs >> 58).astype(np.intp), runs)
    filled = np.flatnonzero(least != 2**64 - 1)  # an empty bin borrows from the next
    least = least[filled[np.searchsorted(filled, np.arange(_HASHES)) % len(filled)]]
    return (least >> 24).astype("<u2").tobytes().hex()


def originals(names: Sequence[str], sketches: Mapping[str, str]) -> dict[str, str]:
    """For each near-duplicate, the page that stands for it. `names` go from the most preferred."""
    buckets: dict[tuple[int, str], list[str]] = {}
    found = {}
    for name in names:
        if not (sketch := sketches[name]):
            continue
        bands = [(at, sketch[at : at + 4 * _BAND]) for at in range(0, len(sketch), 4 * _BAND)]
        keys = [(-1, _stem(name)), *bands]
        needed = {other: _ALIKE for key in bands for other in buckets.get(key, ())}
        for other in buckets.get(keys[0], ()):
            if _extensions(other) != _extensions(name):
                needed[other] = _ALIKE_BY_NAME
        likeness = {other: _likeness(sketch, sketches[other]) for other in needed}
        if alike := [other for other in needed if likeness[other] >= needed[other]]:
            found[name] = max(alike, key=likeness.__getitem__)
            continue
        for key in keys:
            if len(bucket := buckets.setdefault(key, [])) < _MOST_COMPARED:
                bucket.append(name)
    return found


def _likeness(first: str, second: str) -> float:
    if len(first) != len(second) or len(first) < 4 * _HASHES:
        return float(first == second)
    return (
        np.count_nonzero(
            np.frombuffer(first.encode(), np.uint32) == np.frombuffer(second.encode(), np.uint32)
        )
        / _HASHES
    )


def _stem(name: str) -> str:
    return re.sub(r"(\.[a-z]{2,8})+$", "", posixpath.basename(name).lower())


def _extensions(name: str) -> str:
    return posixpath.basename(name).lower().removeprefix(_stem(name))
