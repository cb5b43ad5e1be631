"""Tests, facets and sorting on field values, which all lie in the one field `keys`."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from findry.backends.derived import Labelling, SavedModel
from findry.backends.opensearch.connection import Json
from findry.backends.opensearch.mapping import digest, key_of, keyword, literal
from findry.backends.opensearch.statistics import CollectionStatistics
from findry.backends.segment import value_keys
from findry.backends.segment.field_tables import labelled_fields
from findry.backends.segment.value_keys import TYPES, field_prefix, key_range, keys_of, value_of
from findry.backends.snapshot import SortKey
from findry.document.model import Value
from findry.errors import QueryError
from findry.query.fields import Kind
from findry.query.tree import Equals, Exists, Range, Test

_MAX_VALUES = 10_000
_TYPE_LETTERS = b"".join(TYPES.values()).decode()
# A document's place in an order: the first of the types that it has, and its first value of that.
_SORT_SCRIPT = """
String best = params.descending ? '' : '~';
for (String key : doc['keys']) {
  if (key.startsWith(params.prefix)) {
    int type = params.types.indexOf(key.substring(params.size, params.size + 1));
    String own = (params.descending ? 9 - type : type) + key.substring(params.size);
    if ((own.compareTo(best) > 0) == params.descending) { best = own; }
  }
}
return best;
"""


class OpenSearchFieldValues:
    """A model's label stands in for a field where a document has no value of its own."""

    def __init__(self, statistics: CollectionStatistics, models: Mapping[str, SavedModel]) -> None:
        self._statistics = statistics
        self._models = models
        self.labelled = labelled_fields(models)

    def kinds(self, field: str) -> Kind:
        kinds = self._statistics.kinds(field)
        if field not in self.labelled:
            return kinds
        size = len(field_prefix(field))
        letters = {
            key[size : size + 1]
            for value in self._shown(field).values()
            for key in keys_of(field, value)
        }
        for kind, letter in TYPES.items():
            kinds |= kind if letter in letters and self._statistics.totals.doc_count else Kind(0)
        return kinds and kinds | Kind.MODELLED

    def passing(self, tests: Sequence[Test]) -> Json:
        """A query for the documents that pass any of some tests on one field."""
        if (field := tests[0].field) == "id":
            return _by_id(tests)
        ranges = [key_range(test) for test in tests if not isinstance(test, Exists)]
        # Single values share one clause, of which OpenSearch allows only 1,024.
        exact = {range: value_keys.keys_between(*range) for range in ranges}
        single = [keyword(key) for keys in exact.values() for key in keys or ()]
        ways: list[Json] = [{"terms": {"keys": single}}] if single else []
        ways += [_between(low, high) for (low, high), keys in exact.items() if keys is None]
        if len(ranges) < len(tests):
            facts = [f"{name}:{field}" for name in (*_TYPE_LETTERS, "words", "text as")]
            nested = keyword(field_prefix(field)[:-1] + b".")
            ways += [{"terms": {"facts": facts}}, {"prefix": {"keys": nested}}]
        if field not in self.labelled:
            return any_of(ways)
        wanted = [
            label
            for label, value in self._shown(field).items()
            if len(ranges) < len(tests)
            or any(low <= key < high for key in keys_of(field, value) for low, high in ranges)
        ]
        stands_in = self._stands_in(field)
        labelled = {"bool": {"filter": [any_of(ways)], "must_not": [stands_in]}}
        return any_of([labelled, {"bool": {"filter": [stands_in, {"terms": {"labels": wanted}}]}}])

    def facet(self, query: Json, field: str) -> list[tuple[Value, int]]:
        """How many matches have each value of a field. It is exact up to 10,000 values."""
        stored, shown = _values_of(field), self._shown(field) if field in self.labelled else {}
        stands_in = self._stands_in(field) if shown else {"match_none": {}}
        labels = {"terms": {"field": "labels", "include": list(shown), "size": _MAX_VALUES}}
        counted = {
            "own": {"filter": {"bool": {"must_not": [stands_in]}}, "aggs": {"found": stored}}
        }
        counted |= {"labels": {"filter": stands_in, "aggs": {"found": labels}}} if shown else {}
        found = self._statistics.point_in_time.search({"query": query, "size": 0, "aggs": counted})
        counts: Counter[bytes] = Counter()
        for name, part in found["aggregations"].items():
            for bucket in part["found"]["buckets"]:
                key = (
                    key_of(bucket["key"])
                    if name == "own"
                    else keys_of(field, shown[bucket["key"]])[0]
                )
                counts[key] += bucket["doc_count"]
        values = ((value_of(key), count) for key, count in sorted(counts.items()))
        return [(value, count) for value, count in values if value is not None]

    def highest(self, field: str, are_dates: bool) -> float:
        prefix = field_prefix(field) + TYPES[Kind.DATE if are_dates else Kind.NUMBER]
        last = {
            "field": "keys",
            "include": literal(keyword(prefix)) + ".*",
            "order": {"_key": "desc"},
        }
        body = {"query": self._statistics.among(), "size": 0, "aggs": {"found": {"terms": last}}}
        for bucket in self._statistics.point_in_time.search(body)["aggregations"]["found"][
            "buckets"
        ]:
            head = np.frombuffer(key_of(bucket["key"]), np.uint8, 8, len(prefix))
            return float(value_keys.nearest_floats(head)[0]) / (86_400e6 if are_dates else 1)
        return -np.inf

    def sorting(self, key: SortKey) -> Json:
        order = "desc" if key.descending else "asc"
        if key.field == "id":
            return {"id": order}
        if key.field in self.labelled:
            raise QueryError(
                f'A cluster can\'t sort by "{key.field}", which a model fills in. '
                f"`findry train --drop {self.labelled[key.field][0]}` removes the model."
            )
        prefix = keyword(field_prefix(key.field))
        parameters = {"prefix": prefix, "size": len(prefix), "descending": key.descending}
        script = {"source": _SORT_SCRIPT, "params": parameters | {"types": _TYPE_LETTERS}}
        return {"_script": {"type": "string", "order": order, "script": script}}

    def _shown(self, field: str) -> dict[str, Value]:
        """The values of a modelled field that this audience may see, by their stored labels."""
        name, labelling = self.labelled[field]
        taught = self._given(labelling)
        return {
            label_for(self._models[name].version, number): value
            for number, value in enumerate(labelling.values)
            if taught is None or value in taught
        }

    def _given(self, labelling: Labelling) -> set[Value | None] | None:
        if labelling.taught_by is None:
            return None
        remembered, key = self._statistics.remembered, ("given", labelling.taught_by)
        if not isinstance(known := remembered.get(key), set):
            body = {"query": self._statistics.among(), "size": 0}
            found = self._statistics.point_in_time.search(
                body | {"aggs": {"found": _values_of(key[1])}}
            )
            buckets = found["aggregations"]["found"]["buckets"]
            known = remembered[key] = {value_of(key_of(bucket["key"])) for bucket in buckets}
        return known

    def _stands_in(self, field: str) -> Json:
        """A query for the documents in which a model's label stands in for the field.

        Every document has a `lang`, if only a detected one, and a model knows better.
        """
        has_own_value = (
            []
            if field == "lang"
            else [{"terms": {"facts": [f"{letter}:{field}" for letter in _TYPE_LETTERS]}}]
        )
        return {
            "bool": {
                "filter": [{"terms": {"labels": list(self._shown(field))}}],
                "must_not": has_own_value,
            }
        }


def label_for(version: str, number: int) -> str:
    return f"{version}:{number}"


def any_of(ways: Sequence[Json]) -> Json:
    if len(ways) == 1:
        return ways[0]
    return {"bool": {"should": ways, "minimum_should_match": 1}} if ways else {"match_none": {}}


def with_ids(ids: Sequence[str]) -> Json:
    return {"ids": {"values": list(map(digest, ids))}}


def _values_of(field: str) -> Json:
    include = literal(keyword(field_prefix(field))) + ".*"
    return {"terms": {"field": "keys", "include": include, "size": _MAX_VALUES}}


def _between(low: bytes, high: bytes) -> Json:
    return {"range": {"keys": {"gte": keyword(low), "lt": keyword(high)}}}


def _by_id(tests: Sequence[Test]) -> Json:
    ways = [with_ids([str(test.value) for test in tests if isinstance(test, Equals)])]
    for test in tests:
        if isinstance(test, Exists):
            return {"match_all": {}}
        if isinstance(test, Range):
            ends = {
                "gte" if test.includes_low else "gt": test.low,
                "lte" if test.includes_high else "lt": test.high,
            }
            ways.append(
                {"range": {"id": {name: str(end) for name, end in ends.items() if end is not None}}}
            )
    return any_of(ways)
