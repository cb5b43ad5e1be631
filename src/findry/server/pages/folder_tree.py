"""The folders of some matches, as a tree."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterable
from itertools import accumulate, chain, repeat
from typing import NamedTuple

from findry.document.model import Value

_MAX_CHILDREN, _MAX_UNOPENED, _MAX_DEPTH = 30, 7, 12


class Folder(NamedTuple):
    path: str
    doc_count: int  # with those in the folders inside it
    children: list["Folder"]
    is_open: bool  # because it, or one inside it, is chosen


def folder_tree(counts: Iterable[tuple[Value, int]], chosen: Collection[str]) -> list[Folder]:
    """The fullest folders: two levels of them, and one further below each that is open."""
    # With a slash after each, the paths inside a folder stand together.
    by_path = {f"{path}/": count for path, count in chain(zip(chosen, repeat(0)), counts)}
    paths = sorted(by_path)
    sums = [0, *accumulate(map(by_path.__getitem__, paths))]

    def children(parent: str, most: int) -> list[Folder]:
        totals, start = Counter[str](), bisect_left(paths, parent)
        while start < len(paths) and paths[start].startswith(parent):
            name = paths[start][len(parent) :].partition("/")[0]
            end = bisect_left(paths, f"{parent}{name}0", start) if name else start + 1
            if name:
                totals[parent + name] = sums[end] - sums[start]
            start = end
        opened = [path for path in totals if any(f"{c}/".startswith(f"{path}/") for c in chosen)]
        folders = []
        for path in dict.fromkeys([*dict(totals.most_common(most)), *opened]):
            is_open = path in opened or len(totals) == 1
            room = _MAX_CHILDREN if is_open else 0 if parent else _MAX_UNOPENED
            below = children(f"{path}/", room) if room and path.count("/") < _MAX_DEPTH else []
            folders.append(Folder(path, totals[path], below, is_open))
        return folders

    return children("", _MAX_CHILDREN)
