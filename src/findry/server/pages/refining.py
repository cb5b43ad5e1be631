"""A search as an address holds it: the query, the chosen values of facets, dates and an order."""

import json
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, BeforeValidator, Field

from findry.backends.snapshot import Snapshot
from findry.document.model import Value
from findry.errors import UsageError
from findry.models.clusters import CLUSTER_FIELD
from findry.query.fields import Kind
from findry.server.limits import MAX_OFFSET, Name, Text
from findry.server.pages import labels

PAGE_SIZE = 10
LAST_PAGE = MAX_OFFSET // PAGE_SIZE

_MAX_CHOICES = 50
_TOPIC = ".cluster"  # the map's clusters in an address, since documents may have a `cluster` too
_SORTS = {
    "date": {"-date": "Newest", "date": "Oldest"},
    "year": {"-year": "Latest year", "year": "Earliest year"},
    "votes": {"-votes": "Most votes"},
    "views": {"-views": "Most views"},
    "title": {"title": "Title, A to Z"},
}
_as_json = json.JSONEncoder(ensure_ascii=False).encode

Day = Annotated[date | None, BeforeValidator(lambda text: text or None)]


class Asked(BaseModel):
    q: Text = ""
    f: list[Text] = Field([], max_length=_MAX_CHOICES)  # each a `Choice`
    since: Day = None
    until: Day = None
    sort: Name = ""
    page: int = Field(1, ge=1, le=LAST_PAGE)

    @property
    def is_refined(self) -> bool:
        return bool(self.f or self.since or self.until)

    def parameters(self, **changes: Any) -> dict[str, Any]:
        """The parameters of this search's address, with some changes."""
        values = {name: getattr(self, name) for name in Asked.model_fields} | changes
        return values | {"page": values["page"] > 1 and values["page"]}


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
        return f"{field}={_as_json(self.value)}"


def filter_for(field: str, values: list[Value]) -> dict[str, Any]:
    """The filter for any of a field's chosen values. A folder covers those inside it."""
    if field == "file_type":
        return {field: [type for value in values for type in labels.types_like(str(value))]}
    if field != "folder":
        return {field: values}
    # To choose a folder inside one that is chosen narrows the search.
    inner = [v for v in values if not any(str(other).startswith(f"{v}/") for other in values)]
    return {"$or": [{field: inner}, *({field: {"prefix": f"{value}/"}} for value in inner)]}


def date_filter(asked: Asked) -> dict[str, Any]:
    ends = {sign: day for sign, day in {">=": asked.since, "<=": asked.until}.items() if day}
    return {"date": ends} if ends else {}


def sort_orders(snapshot: Snapshot, is_common: Callable[[str], bool]) -> dict[str, str]:
    """The orders by the fields that most matches have, each with its name."""
    sortable = Kind.STRING | Kind.NUMBER | Kind.DATE
    fields = (field for field in _SORTS if snapshot.field(field)[1] & sortable and is_common(field))
    return {key: name for field in fields for key, name in _SORTS[field].items()}
