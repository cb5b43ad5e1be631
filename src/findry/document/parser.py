"""Reads documents under one index's names for the fields that have a meaning."""

from collections.abc import Mapping
from functools import lru_cache, partial

from findry.document._records import Contents, Layout, Record, checked_name
from findry.document.codec import is_missing, vector_line
from findry.document.field_roles import usual_roles
from findry.document.model import Document
from findry.document.vectors import checked_vector
from findry.errors import DocumentError
from findry.settings import Schema


class DocumentParser:
    def __init__(self, schema: Schema, dimensions: int = 0) -> None:
        self.dimensions = dimensions  # of the documents' own vectors, which the first one settles
        self._vector_field = schema.vector_field
        self.id_name = dict(schema.fields).get("id", "id")
        self._roles = {name: role for role, name in schema.fields}
        self._layout = lru_cache(maxsize=256)(partial(_layout, schema, self._roles, self.id_name))

    def has_id(self, document: Document) -> bool:
        return any(document[name] not in (None, "") for name in self.id_names(document))

    def id_names(self, document: Document) -> tuple[str, ...]:
        """Those of a document's fields that may hold its id."""
        return self._layout(*document).id_names

    def role_of(self, name: str) -> str:
        """The name under which a field is indexed."""
        return self._roles.get(name, name)

    def record(self, document: object, origin: str | None = None, id: str | None = None) -> Record:
        """Check a document. One that is already in the index brings its `id` along."""
        if type(document) is not dict:
            if not isinstance(document, Mapping):
                kind = f"{document!r:.40}"
                raise DocumentError(f'a document is an object like {{"id": …}}, not {kind}.')
            document = dict(document)
        layout, field = self._layout(*document), self._vector_field
        if field is None or is_missing(given := document.get(field)):
            return layout.record(document, origin, id)
        try:
            vector = checked_vector(given, self.dimensions)
        except DocumentError as error:
            id = id or layout.id_of(document)
            raise DocumentError(f'the vector of "{id:.100}" {error}') from None
        record = layout.record(document | {field: None}, origin, id, vector_line(field, vector))
        record.contents.values.append((field, len(vector)))  # by which a filter finds who has one
        self.dimensions = len(vector)
        return record

    def id_of(self, document: Document) -> str:
        return self._layout(*document).id_of(document)

    def contents(self, document: Document) -> Contents:
        return self._layout(*document).contents(document)


def _layout(schema: Schema, mapped: dict[str, str], id_name: str, *names: str) -> Layout:
    names = tuple(name for name in names if checked_name(name) != schema.vector_field)
    aliases = {
        name: role
        for name, role in usual_roles(tuple(mapped.get(name, name) for name in names)).items()
        if name not in schema.unsearched or role not in ("title", "text")
    }
    fields = {name: aliases.get(name) or mapped.get(name, name) for name in names}
    ids = [name for name in names if fields[name] in ("id", "_id")]
    ids.sort(key=lambda name: (name not in mapped, name != "id"))
    others = tuple(pair for pair in fields.items() if pair[0] not in ids)
    unsearched = frozenset(fields.get(name, name) for name in schema.unsearched)
    return Layout(tuple(ids), others, aliases, id_name, unsearched)
