"""Reads documents under one index's names for the fields that have a meaning."""

from collections.abc import Mapping
from functools import lru_cache, partial

from findry.document._records import Contents, Layout, Record, checked_name
from findry.document.field_roles import usual_roles
from findry.document.model import Document
from findry.errors import DocumentError
from findry.settings import Schema


class DocumentParser:
    def __init__(self, schema: Schema) -> None:
        self.id_name = dict(schema.fields).get("id", "id")
        self._roles = {name: role for role, name in schema.fields}
        self._layout = lru_cache(maxsize=256)(partial(_layout, self._roles, self.id_name))

    def has_id(self, document: Document) -> bool:
        return any(document[name] not in (None, "") for name in self._layout(*document).id_names)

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
        return self._layout(*document).record(document, origin, id)

    def id_of(self, document: Document) -> str:
        return self._layout(*document).id_of(document)

    def contents(self, document: Document) -> Contents:
        return self._layout(*document).contents(document)


def _layout(mapped: dict[str, str], id_name: str, *names: str) -> Layout:
    aliases = usual_roles(tuple(mapped.get(checked_name(name), name) for name in names))
    fields = {name: aliases.get(name) or mapped.get(name, name) for name in names}
    ids = [name for name in names if fields[name] in ("id", "_id")]
    ids.sort(key=lambda name: (name not in mapped, name != "id"))
    others = tuple(pair for pair in fields.items() if pair[0] not in ids)
    return Layout(tuple(ids), others, dict(aliases), id_name)
