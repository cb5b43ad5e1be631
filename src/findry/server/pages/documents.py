"""One document, its original file, and the API's description."""

import json
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated, Any, NamedTuple

from fastapi import Query, Response

from findry.document.model import DERIVED_TEXT_FIELDS, DUPLICATE_FIELD, LINK_LIST_FIELD, Section
from findry.results.hit import Hit
from findry.results.snippets import BETWEEN_ITEMS, Snippet
from findry.server.limits import Id, Position, Text
from findry.server.pages.forms import page_router
from findry.server.pages.refining import label_of
from findry.server.pages.rendering import page
from findry.server.pages.searching import marks_of
from findry.server.request_context import CurrentRequest, RequestContext

_PART = 60_000  # characters to a page, so that a book doesn't stall the browser
_RELATED = 5
_UNSHOWN = {"id", "_id", "sections", "links", "url", "access", DUPLICATE_FIELD}
_UNSHOWN |= {LINK_LIST_FIELD, *DERIVED_TEXT_FIELDS}

router = page_router()


class Block(NamedTuple):
    snippet: Snippet
    is_heading: bool
    page: int | None  # that starts here


@router.get("/document")
def document_page(
    context: CurrentRequest,
    id: Id,
    q: Text = "",
    at: Position | None = None,
    part: Annotated[int | None, Query(ge=1, le=10**6)] = None,
) -> Response:
    hit, related = context.authorized.open(id, q), context.authorized.related(id, _RELATED)
    if teaser := context.authorized.teaser(hit):
        return page(context, "teaser", q=q, hit=hit, teaser=teaser, related=related)
    if at:
        _record_click(context, id, q, at)
    text = hit.marked_text()
    match = _place_of(hit.snippet, text) if q and hit.snippet.field == "text" else None
    parts = len(text.text) // _PART + 1
    part = min(part or (match or 0) // _PART + 1, parts)
    return page(
        context,
        "document",
        q=q,
        hit=hit,
        fields=list(_fields(hit, text.text)),
        blocks=list(_blocks(hit, text, part)),
        match=match,
        part=part,
        part_count=parts,
        has_original=context.original(id) is not None,
        related=related,
        marks=marks_of(context),
    )


@router.get("/file")
def file_download(context: CurrentRequest, id: Id) -> Response:
    return context.download(id)


@router.get("/api/docs")
def api_page(context: CurrentRequest) -> Response:
    return page(context, "api", spec=context.request.app.openapi())


def _place_of(snippet: Snippet, whole: Snippet) -> int:
    """The position of a snippet's first match in the whole text.

    In a list of texts, its own `start` counts only from its item.
    """
    return whole.text.find(snippet.text, snippet.start) + (snippet.highlights or [(0, 0)])[0][0]


def _record_click(context: RequestContext, id: str, query: str, position: int) -> None:
    """Record a member's click on a result, unless another site made the link."""
    is_own = context.request.headers.get("sec-fetch-site", "same-origin") == "same-origin"
    if context.member and is_own and context.give_feedback([id], "click", query, position):
        context.index.people.record_search(context.member, query, has_results=True)


def _fields(hit: Hit, text: str) -> Iterator[tuple[str, str]]:
    def written(value: Any) -> str:
        if isinstance(value, list) and all(isinstance(item, str) for item in value):
            return "" if BETWEEN_ITEMS.join(value) == text else ", ".join(value)
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

    for name, value in hit.document.items():
        is_new = name not in _UNSHOWN and value not in (None, ".", text, hit.title.text)
        if is_new and (shown := written(value)):
            yield label_of(name), shown[:_PART]


def _blocks(hit: Hit, whole: Snippet, part: int) -> Iterator[Block]:
    """One part of the text, cut at its sections and after their headings."""
    text, marks = whole.text, whole.highlights
    low, high = (part - 1) * _PART, min(part * _PART, len(text))
    sections = {section.start: section for section in hit.contents.sections}
    headings = {
        start: start + len(section.heading)
        for start, section in sections.items()
        if section.heading and text.startswith(section.heading, start)
    }
    cuts = sorted(cut for cut in {low, high, *sections, *headings.values()} if low <= cut <= high)
    for start, end in pairwise(cuts):
        first = end - len(text[start:end].lstrip("\n"))
        inside = marks[bisect_left(marks, (first,)) : bisect_left(marks, (end,))]
        highlights = [(begin - first, min(other, end) - first) for begin, other in inside]
        snippet = Snippet(text[first:end].rstrip("\n"), highlights, start=first)
        yield Block(snippet, start in headings, sections.get(start, Section()).page)
