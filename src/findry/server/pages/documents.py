"""One document, its original file, and the API's description."""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated, Any, NamedTuple

from fastapi import Query, Response

from findry.document.model import (
    BLOCKS_FIELD,
    DERIVED_TEXT_FIELDS,
    DUPLICATE_FIELD,
    LINK_LIST_FIELD,
    Section,
)
from findry.results.hit import Hit
from findry.results.snippets import BETWEEN_ITEMS, Snippet
from findry.results.table_rows import TextBlock, text_blocks
from findry.server.limits import Id, Position, Text
from findry.server.pages.forms import page_router
from findry.server.pages.refining import label_of
from findry.server.pages.rendering import page
from findry.server.pages.searching import marks_of
from findry.server.request_context import CurrentRequest, RequestContext

_PART = 60_000  # characters to a page, so that a book doesn't stall the browser
_MAX_LINE_LENGTH = 5000
_RELATED = 5
_UNSHOWN = {"id", "_id", "sections", "links", "url", "access", DUPLICATE_FIELD}
_UNSHOWN |= {LINK_LIST_FIELD, BLOCKS_FIELD, "ext", *DERIVED_TEXT_FIELDS}

router = page_router()


class Block(NamedTuple):
    snippet: Snippet
    is_heading: bool
    page: int | None  # that starts here
    shape: TextBlock | None = None  # the table or the code that it is part of

    @property
    def rows(self) -> list[list[Snippet]]:
        return [_split(line, "\t") for line in _split(self.snippet, "\n")]

    @property
    def opens_with_header(self) -> bool:
        return bool(self.shape and self.shape.has_header and self.shape.start == self.snippet.start)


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
    match = _place_of(hit, text) if q and hit.snippet.field == "text" else None
    parts = max(len(text.text) - 1, 0) // _PART + 1
    starts = [_part_start(text.text, number) for number in range(1, parts + 1)]
    part = min(part or bisect_right(starts, match or 0), parts)
    return page(
        context,
        "document",
        q=q,
        hit=hit,
        fields=list(_fields(hit, text.text)),
        blocks=list(_blocks(hit, text, part)),
        match=match,
        page_noun="Slide" if hit.document.get("file_type") in ("pptx", "ppt", "odp") else "Page",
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


def _place_of(hit: Hit, whole: Snippet) -> int:
    """The position of a hit's first match in the whole text."""
    snippet, items = hit.snippet, [text for field, text in hit.contents.texts if field == "text"]
    start = snippet.start + sum(len(text) + len(BETWEEN_ITEMS) for text in items[: snippet.item])
    following = whole.highlights[bisect_left(whole.highlights, (start,)) :]
    return following[0][0] if snippet.highlights and following else start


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


def _part_start(text: str, part: int) -> int:
    """Where a part begins: with a line, if one begins shortly before, so that rows stay whole."""
    if (start := (part - 1) * _PART) >= len(text):
        return len(text)
    return text.rfind("\n", max(start - _MAX_LINE_LENGTH, 0), start) + 1 or start


def _blocks(hit: Hit, whole: Snippet, part: int) -> Iterator[Block]:
    """One part of the text, cut at its sections and after their headings."""
    text, marks = whole.text, whole.highlights
    low, high = (_part_start(text, number) for number in (part, part + 1))
    sections = {section.start: section for section in hit.contents.sections}
    headings = {
        start: start + len(section.heading)
        for start, section in sections.items()
        if section.heading and text.startswith(section.heading, start)
    }
    shapes = [
        block for block in text_blocks(hit.document) if block.start < high and block.end > low
    ]
    edges = {low, high, *sections, *headings.values(), *(edge for b in shapes for edge in b[:2])}
    cuts = sorted(cut for cut in edges if low <= cut <= high)
    shape_at = {max(block.start, low): block for block in shapes}
    for start, end in pairwise(cuts):
        first = end - len(text[start:end].lstrip("\n"))
        inside = marks[bisect_left(marks, (first,)) : bisect_left(marks, (end,))]
        highlights = [(begin - first, min(other, end) - first) for begin, other in inside]
        snippet = Snippet(text[first:end].rstrip("\n"), highlights, start=first)
        yield Block(
            snippet, start in headings, sections.get(start, Section()).page, shape_at.get(start)
        )


def _split(snippet: Snippet, separator: str) -> list[Snippet]:
    pieces, start, marks = [], 0, snippet.highlights
    for text in snippet.text.split(separator):
        end = start + len(text)
        inside = marks[bisect_left(marks, (start,)) : bisect_left(marks, (end,))]
        highlights = [(begin - start, min(other, end) - start) for begin, other in inside]
        pieces.append(Snippet(text, highlights, start=snippet.start + start))
        start = end + len(separator)
    return pieces
