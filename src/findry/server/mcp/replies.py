"""What the tools answer, in a size that a language model's context can hold."""

from typing import Any

from findry.api.request import SearchRequest
from findry.backends.snapshot import Snapshot
from findry.document.model import BLOCKS_FIELD, DERIVED_TEXT_FIELDS, Document
from findry.query.fields import Kind
from findry.query.tree import EVERYTHING
from findry.results.hit import Hit
from findry.server.authorized_search import AuthorizedSearch, harmless_url
from findry.support.json_bytes import dump_json

MAX_REPLY_BYTES = 48_000  # of JSON

_PASSAGE_WORDS, _FETCHED_CHARACTERS = 120, 20_000
_MAX_TEXT, _MAX_ITEMS, _MAX_FIELDS_BYTES = 2000, 20, 2000
_MAX_FILTERS, _SHOWN_VALUES = 60, 8
_LAYOUT = ("sections", BLOCKS_FIELD, "links", *DERIVED_TEXT_FIELDS)
_KINDS = {Kind.STRING: "text", Kind.NUMBER: "number", Kind.DATE: "date", Kind.BOOLEAN: "boolean"}


def search_reply(reader: AuthorizedSearch, request: SearchRequest) -> dict[str, Any]:
    """A page of results, which ends early if it would be too large."""
    answer = reader.search(request)
    page: dict[str, Any] = dict(reader.answer_json(request.query, answer))
    hits = page.pop("hits")
    facets = {name: _cut(counts, 100) for name, counts in page["facets"].items()}
    reply: dict[str, Any] = page | {
        "facets": _within(facets, MAX_REPLY_BYTES // 4),
        "hits": [],
        "results": [],
    }
    room = MAX_REPLY_BYTES - len(dump_json(reply))
    for hit, shown in zip(answer.results, hits, strict=True):
        if "fields" in shown:
            shown["fields"] = _brief(shown["fields"])
        brief, result = _cut(shown), _result(reader, hit, shown)
        if (room := room - len(dump_json([brief, result]))) < 0 and reply["hits"]:
            break
        reply["hits"].append(brief | {"id": hit.id})
        reply["results"].append(result)
    end = request.offset + len(reply["hits"])
    return reply | {"next_offset": end if reply["hits"] and end < reply["total"] else None}


def document_reply(reader: AuthorizedSearch, id: str, offset: int) -> dict[str, Any]:
    hit = reader.open(id)
    if teaser := reader.teaser(hit):
        return {"id": id, "title": teaser.title or id, "text": teaser.extract, "locked": True}
    text, vector_field = hit.marked_text().text, reader.view.snapshot().schema.vector_field
    fields = {name: value for name, value in hit.document.items() if value != text}
    fields.pop(vector_field or "", None)
    part = text[offset : offset + _FETCHED_CHARACTERS]
    while len(dump_json(part)) > MAX_REPLY_BYTES // 2:  # in a script whose letters take more bytes
        part = part[: len(part) * 3 // 4]
    return {
        "id": id,
        "title": _cut(hit.title.text or id),
        "url": _cut(harmless_url(hit.url)),
        "text": part,
        "next_offset": end if (end := offset + len(part)) < len(text) else None,
        "metadata": _brief(fields, MAX_REPLY_BYTES // 4),
    }


def filters_reply(snapshot: Snapshot) -> dict[str, Any]:
    """The fields that have short values, each with its types and its commonest values."""
    fields: dict[str, Any] = {}
    for name in sorted(
        set(snapshot.field_names()) - {"id", *_LAYOUT, snapshot.schema.vector_field}
    ):
        field, kinds = snapshot.field(name)
        if len(fields) < _MAX_FILTERS and (
            types := [_KINDS[kind] for kind in _KINDS if kind in kinds]
        ):
            counts = sorted(snapshot.facet(EVERYTHING, field), key=lambda pair: -pair[1])
            values = [{"value": value, "count": count} for value, count in counts[:_SHOWN_VALUES]]
            fields[name] = {"types": types, "distinct": len(counts), "commonest": _cut(values, 100)}
    return {"documents": snapshot.doc_count, "fields": _within(fields, MAX_REPLY_BYTES - 100)}


def _result(reader: AuthorizedSearch, hit: Hit, shown: dict[str, Any]) -> dict[str, Any]:
    result = {"title": shown["title"] or hit.id, "url": shown.get("url"), "text": ""}
    if reader.teaser(hit):
        result |= {"text": shown["snippet"]["text"], "locked": True}
    else:
        for passage in hit.passages(1, _PASSAGE_WORDS):
            result |= {"url": harmless_url(passage.url), "text": passage.text}
            result |= {"heading": passage.heading, "page": passage.page}
            result["fields"] = _brief(passage.fields)
    return {"id": hit.id, **_cut(result)}


def _brief(fields: Document, size: int = _MAX_FIELDS_BYTES) -> Document:
    """A document's fields without its layout, with long values cut, and as many as fit."""
    kept = {name: _cut(value, size // 6) for name, value in fields.items() if name not in _LAYOUT}
    return _within(kept, size)


def _within(fields: dict[str, Any], size: int) -> dict[str, Any]:
    kept = {}
    for name, value in fields.items():
        if (needed := len(dump_json({name: value}))) <= size:
            kept[name], size = value, size - needed
    return kept


def _cut(value: Any, length: int = _MAX_TEXT) -> Any:
    """A value whose texts and lists are short."""
    if isinstance(value, str):
        return value if len(value) <= length else f"{value[:length]}…"
    if isinstance(value, list):
        return [_cut(item, length) for item in value[:_MAX_ITEMS]]
    return (
        {name: _cut(item, length) for name, item in value.items()}
        if isinstance(value, dict)
        else value
    )
