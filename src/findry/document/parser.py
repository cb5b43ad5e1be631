"""Checks a document, and flattens it into the texts, values and audience that are indexed."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from operator import itemgetter
from typing import NamedTuple

from findry.document import files
from findry.document.access import groups_in, narrower
from findry.document.codec import MAX_BYTES, encode, plain
from findry.document.field_roles import usual_roles
from findry.document.model import (
    BLOCKS_FIELD,
    DUPLICATE_FIELD,
    HEADING_FIELD,
    MAX_FIELDS,
    MAX_FLOAT_LIST_LENGTH,
    MAX_ID_LENGTH,
    MAX_NESTING,
    MAX_VALUE_LENGTH,
    MAX_VALUES,
    PLACE_FIELD,
    Contents,
    Document,
    Record,
    Section,
    Value,
)
from findry.errors import DocumentError, LimitError
from findry.settings import Schema

_UNSEARCHED = frozenset(
    {"id", "_id", "url", "lang", "date", "links", "access", "folder", "file_type", DUPLICATE_FIELD}
)
_new = tuple.__new__  # for named tuples that are made for every document, in half the time


class _Layout(NamedTuple):
    """The roles of a document's fields, which are the same for all documents with the same names in
    the same order.
    """

    id_names: tuple[str, ...]
    fields: tuple[
        tuple[str, str], ...
    ]  # each name but an id's, and the field that it is indexed as
    aliases: Mapping[str, str]


class DocumentParser:
    """Reads documents under one index's names for the fields that have a meaning."""

    def __init__(self, schema: Schema) -> None:
        self._roles = {name: role for role, name in schema.fields}
        self._layout = lru_cache(maxsize=256)(partial(_layout, self._roles))
        self.id_name = dict(schema.fields).get("id", "id")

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
        layout = self._layout(*document)
        contents = _contents(document, layout)
        if origin and "file_type" not in document:
            text, values = files.record_facts(origin, "folder" in document)
            contents.values.extend(values)
            if text:  # it comes last, so that the texts before it are those of `contents`
                contents.texts.append((PLACE_FIELD, text))
        return _new(Record, (id or self._id(document, layout), encode(document), contents, origin))

    def id_of(self, document: Document) -> str:
        return self._id(document, self._layout(*document))

    def contents(self, document: Document) -> Contents:
        return _contents(document, self._layout(*document))

    def _id(self, document: Document, layout: _Layout) -> str:
        for name in layout.id_names:
            if (id := document[name]) is not None:
                return checked_id(id)
        raise DocumentError(f'the document has no id. Give it a field "{self.id_name}".')


def _layout(mapped: dict[str, str], *names: str) -> _Layout:
    aliases = usual_roles(tuple(mapped.get(_checked_name(name), name) for name in names))
    fields = {name: aliases.get(name) or mapped.get(name, name) for name in names}
    ids = [name for name in names if fields[name] in ("id", "_id")]
    ids.sort(key=lambda name: (name not in mapped, name != "id"))
    return _Layout(
        tuple(ids), tuple(pair for pair in fields.items() if pair[0] not in ids), aliases
    )


def _contents(document: Document, layout: _Layout) -> Contents:
    texts: list[tuple[str, str]] = []
    values: list[tuple[str, Value]] = []
    sections: Sequence[Section] = ()
    language = groups = None
    is_file = "ext" in document and files.is_file(document)
    for name, field in layout.fields:
        value = document[name]
        if field == "text" and type(value) is str:
            texts.append((field, value))
        elif field == "sections" and (sections := _sections(value)):
            texts += [(HEADING_FIELD, section.heading) for section in sections if section.heading]
        elif field == "lang" and isinstance(value, str):
            language = value.strip() or None
        elif is_file and field in files.UNSEARCHED_FILE_FIELDS:
            _flatten(field, value, [], values, 1)
        elif not (is_file and field == BLOCKS_FIELD):
            if field == "access":
                groups = narrower(groups, groups_in(value))
            _flatten(field, value, texts, values, 1)
    for name in layout.aliases:  # each can still be filtered by its own name
        _flatten(name, document[name], [], values, 1)
    if is_file:
        texts += files.file_texts(document)
        values += files.file_values(document, has_date=any(pair[0] == "date" for pair in values))
    if len(texts) > 1 or values or sections:
        texts.sort(key=itemgetter(0))
        if len(texts) + len(values) + len(sections) > 2 * MAX_VALUES:
            raise LimitError(f"the document has more than {MAX_VALUES:,} values.")
        if len(texts) > MAX_FIELDS and len(dict(texts)) > MAX_FIELDS:
            raise LimitError(f"the document has more than {MAX_FIELDS:,} text fields.")
    return _new(Contents, (texts, values, sections, language, groups, layout.aliases))


def checked_id(value: object) -> str:
    """An id as the string that it stands for."""
    if isinstance(value, str):
        if 0 < len(value) <= MAX_ID_LENGTH:
            return value
        raise DocumentError(f"an id has 1 to {MAX_ID_LENGTH:,} characters, not {len(value):,}.")
    if hasattr(value, "__index__") and not isinstance(value, bool):
        return str(value)
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:  # as pandas has 17
        return str(int(value))
    if isinstance(value, dict) and value.keys() == {"$oid"}:  # as MongoDB exports one
        return checked_id(value["$oid"])
    raise DocumentError(f"an id is a string or an integer, not {value!r:.60}.")


def _flatten(
    field: str,
    value: object,
    texts: list[tuple[str, str]],
    values: list[tuple[str, Value]],
    depth: int,
) -> None:
    if isinstance(value, str):
        if field in _UNSEARCHED:
            longest = MAX_ID_LENGTH
        else:
            texts.append((field, value))
            longest = 0 if field == "text" else MAX_VALUE_LENGTH
        if 0 < len(value) <= longest:
            values.append((field, value))
    elif isinstance(value, int | float):
        if isinstance(value, float) and not math.isfinite(value):
            raise DocumentError(f'field "{field}" is {value}, which JSON lacks. Use None for it.')
        values.append((field, value))
    elif value is None:
        pass
    elif depth >= MAX_NESTING:
        raise LimitError(f'field "{field:.60}" is nested more than {MAX_NESTING} deep.')
    elif isinstance(value, dict):
        for name, item in value.items():
            _flatten(f"{field}.{_checked_name(name)}", item, texts, values, depth + 1)
    elif isinstance(value, list | tuple):
        is_vector = len(value) > MAX_FLOAT_LIST_LENGTH and all(
            type(item) is float and math.isfinite(item) for item in value
        )
        for item in () if is_vector else value:
            _flatten(field, item, texts, values, depth + 1)
    else:
        try:
            counterpart = plain(value)
        except DocumentError as error:
            raise DocumentError(f'field "{field}": {error}') from None
        _flatten(field, counterpart, texts, values, depth + 1)


def _checked_name(name: object) -> str:
    if not isinstance(name, str) or "\0" in name:
        raise DocumentError(f"a field's name is a string with no zero byte, not {name!r:.60}.")
    return name


def _sections(value: object) -> list[Section]:
    """The sections, or none if the field is just a namesake with another shape."""
    sections = []
    for item in value if isinstance(value, list) else ():
        if not isinstance(item, dict) or not item.keys() <= set(Section._fields):
            return []
        section = Section(**item)
        if not (
            type(item.get("start")) is int
            and 0 <= section.start <= MAX_BYTES
            and isinstance(section.heading, str | None)
            and isinstance(section.anchor, str | None)
            and isinstance(section.page, int | None)
        ):
            return []
        sections.append(section)
    return sorted(sections, key=itemgetter(0))
