"""Chooses the facets and sort orders that suit a collection, so that nobody has to."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from findry.backends.snapshot import Searching, Snapshot, Statistics
from findry.document.model import DERIVED_TEXT_FIELDS, DUPLICATE_FIELD, KIND_FIELD, Value
from findry.errors import UsageError
from findry.models.clusters import CLUSTER_FIELD
from findry.models.overview import Group
from findry.query.fields import FieldInfos, Kind
from findry.query.tree import EVERYTHING

_FIRST = ["category", "label", "tags", "folder", "file_type", "year", "author"]
_FIRST += [CLUSTER_FIELD, "lang"]
_NEVER = {"id", "title", "text", "url", "links", "access", "date", "votes", "views"}
_NEVER |= {DUPLICATE_FIELD, *DERIVED_TEXT_FIELDS}
_OF_FILES = {"ext", "size", "modified", KIND_FIELD}
_LABELS = {"lang": "Language", "file_type": "Type", CLUSTER_FIELD: "Topic"}
_TOPIC = ".cluster"  # the map's clusters in an address, since documents may have a `cluster` too
_SORTS = {
    "date": {"-date": "Newest", "date": "Oldest"},
    "year": {"-year": "Latest year", "year": "Earliest year"},
    "votes": {"-votes": "Most votes"},
    "views": {"-views": "Most views"},
    "title": {"title": "Title, A to Z"},
}
_SAMPLE, _MAX_TRIED, _MAX_FACETS, _MAX_VALUE_LENGTH = 300, 60, 8, 60


@dataclass(frozen=True)
class Refinements:
    facets: list[str]
    sorts: dict[str, str]  # the name of each in words


class Choice(NamedTuple):
    """One value of a facet. In an address it is JSON, so that 2024 and "2024" stay apart."""

    field: str
    value: Value

    @staticmethod
    def read(text: str) -> "Choice":
        field, _, written = text.partition("=")
        with suppress(ValueError, RecursionError):
            if isinstance(value := json.loads(written), Value):
                return Choice(CLUSTER_FIELD if field == _TOPIC else field, value)
        raise UsageError("That address has a filter that can't be read.")

    def __str__(self) -> str:
        field = _TOPIC if self.field == CLUSTER_FIELD else self.field
        return f"{field}={json.dumps(self.value, ensure_ascii=False)}"


def topic_of(group: Group) -> Choice:
    return Choice(CLUSTER_FIELD, group.value)


def refinements_of(snapshot: Statistics) -> Refinements:
    return snapshot.remembered(_refinements)


def choices_among(field: str, counts: dict[Value, int]) -> list[tuple[Choice, int]]:
    """A facet's values and counts.

    Clusters that stand in as categories are left out, since they are listed as topics.
    """
    return [
        (Choice(field, value), count)
        for value, count in counts.items()
        if not (field == "category" and str(value).startswith("cluster-"))
    ]


def label_of(field: str) -> str:
    return _LABELS.get(field) or field.replace("_", " ").replace(".", " ").capitalize()


def _refinements(snapshot: Snapshot) -> Refinements:
    names = set(snapshot.field_names())
    if snapshot.field(CLUSTER_FIELD)[1]:
        names.add(CLUSTER_FIELD)
        if snapshot.facet(EVERYTHING, "cluster") == snapshot.facet(EVERYTHING, CLUSTER_FIELD):
            names.discard("cluster")  # no document has its own
    names -= _OF_FILES if KIND_FIELD in names else set()
    others = sorted(name for name in names - _NEVER - set(_FIRST) if "=" not in name)
    tried = [name for name in _FIRST if name in names] + others[:_MAX_TRIED]
    sample = snapshot.within(snapshot.sample(_SAMPLE))
    facets = [name for name in tried if _divides(snapshot, sample, name)]
    sortable = Kind.STRING | Kind.NUMBER | Kind.DATE
    sorts = [orders for name, orders in _SORTS.items() if snapshot.field(name)[1] & sortable]
    return Refinements(facets[:_MAX_FACETS], dict(pair for sort in sorts for pair in sort.items()))


def _divides(snapshot: FieldInfos, sample: Searching, field: str) -> bool:
    """Whether a field makes a useful facet: it has short values, which documents share."""
    counts = sample.facet(EVERYTHING, snapshot.field(field)[0])
    if field in _FIRST:
        return bool(counts)
    is_short = all(len(str(value)) <= _MAX_VALUE_LENGTH for value, _ in counts)
    return is_short and 1 < len(counts) <= min(sum(count for _, count in counts) / 2, 50)
