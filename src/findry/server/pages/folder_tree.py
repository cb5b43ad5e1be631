"""The folders of some matches, as a tree."""

from collections import Counter
from collections.abc import Collection, Iterable
from typing import NamedTuple

from findry.document.model import Value

_MAX_CHILDREN = 30


class Folder(NamedTuple):
    path: str
    doc_count: int  # with those in the folders inside it
    children: list["Folder"]
    is_open: bool  # because it, or one inside it, is chosen


def folder_tree(
    counts: Iterable[tuple[Value, int]], chosen: Collection[str], parent: str = "", levels: int = 2
) -> list[Folder]:
    """The fullest folders, so many levels down, and one further below each that is open."""
    totals: Counter[str] = Counter()
    inner: dict[str, list[tuple[Value, int]]] = {}
    for path, count in counts:
        name, _, rest = str(path).partition("/")
        totals[name] += count
        if rest:
            inner.setdefault(name, []).append((rest, count))
    on_the_way = {p[len(parent) :].partition("/")[0] for p in chosen if p.startswith(parent)}
    shown = dict(totals.most_common(_MAX_CHILDREN)) | {name: totals[name] for name in on_the_way}
    folders = []
    for name, total in shown.items():
        is_open = name in on_the_way or len(shown) == 1
        depth = 1 if is_open else levels - 1
        below = folder_tree(inner.get(name, ()), chosen, f"{parent}{name}/", depth) if depth else []
        folders.append(Folder(parent + name, total, below, is_open))
    return folders
