"""Counts a search's matches by a field's values, as choosing each value would find them."""

from collections.abc import Mapping
from typing import Any

from findry.api.view import View
from findry.backends.snapshot import Snapshot
from findry.document.model import DUPLICATE_FIELD, Value
from findry.query.parser import parse_filter
from findry.query.tree import EVERYTHING, Equals
from findry.ranking.search import Search


class Matches:
    def __init__(
        self, view: View, search: Search, filters: Mapping[str, dict[str, Any]], collapses: bool
    ) -> None:
        """`filters` are the search's, by field. `collapses` is whether it hides older versions."""
        self._whole, self._query, self._filters = view.snapshot(), search.query, filters
        self._collapses = collapses and bool(self._whole.field(DUPLICATE_FIELD)[1])
        self.all = search.snapshot.filtered(search.query)

    def counts(self, field: str, indexed: str) -> list[tuple[Value, int]]:
        """The counts of a field's values, under every filter but its own."""
        has_versions = self._collapses and field == "file_type"
        if not (has_versions or field in self._filters):
            return self.all.facet(EVERYTHING, indexed)
        others = [wanted for name, wanted in self._filters.items() if name != field]
        wider = self._whole.filtered(parse_filter(others, self._whole))
        counts = dict(self._shown(wider).facet(self._query, indexed))
        # A version that another hides is shown once a choice leaves that other out.
        if has_versions:
            for value, count in wider.facet(self._query, indexed):
                if count != counts.get(value):
                    counts[value] = self._shown(wider.filtered(Equals(indexed, value))).count(
                        self._query
                    )
        return list(counts.items())

    def _shown(self, snapshot: Snapshot) -> Snapshot:
        return snapshot.collapsed(self._query) if self._collapses else snapshot
