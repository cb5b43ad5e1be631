"""One document, its original file, and the API's description."""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Annotated, Any, NamedTuple

from fastapi import Query, Response
from pydantic import Field

from findry.backends.bm25 import Bm25Params
from findry.document.model import BLOCKS_FIELD, LINK_LIST_FIELD
from findry.ingest.item import MEMBER_SEPARATOR
from findry.query.tree import EVERYTHING
from findry.query.values import starting_with
from findry.results.hit import Hit
from findry.results.snippets import BETWEEN_ITEMS, Snippet
from findry.server.api.description import ERRORS
from findry.server.authorized_search import AuthorizedSearch
from findry.server.downloads import download
from findry.server.limits import Id, Position
from findry.server.pages import labels
from findry.server.pages.cards import NOT_KEY_FIELDS, Card, is_hash
from findry.server.pages.feedback import marks_of, record_click
from findry.server.pages.forms import page_router
from findry.server.pages.marked_text import MarkedText
from findry.server.pages.page_view import PageView
from findry.server.pages.refining import Asked
from findry.server.pages.rendering import page
from findry.server.pages.text_view import TextView
from findry.server.request_context import CurrentRequest, RequestContext

_RELATED, _MAX_INSIDE, _MAX_HEADINGS = 5, 50, 300
_MIN_SIMILARITY = 0.18
_MAX_FIELD_LENGTH = 60_000
_UNSHOWN = {*NOT_KEY_FIELDS, "sections", LINK_LIST_FIELD} - {"author", "date"}
_UNSHOWN_OF_FILES = {BLOCKS_FIELD, "ext", "size", "modified", "author", "date"}

router = page_router()


class Opened(Asked):
    """A document, and the search that it was found by."""

    id: Id
    at: Position | None = None  # among the results, if it has just been clicked there
    part: int | None = Field(None, ge=1, le=10**6)
    match: int | None = Field(None, ge=1, le=10**9)
    text: bool = False  # whether to show the text of a document that has pages to draw


class Heading(NamedTuple):
    text: str
    level: int
    part: int
    anchor: str


@router.get("/document")
def document_page(context: CurrentRequest, asked: Annotated[Opened, Query()]) -> Response:
    authorized, id = context.authorized, asked.id
    hit = authorized.open(id, asked.q)
    related = list(islice(_related(authorized, hit), _RELATED))
    if teaser := authorized.teaser(hit):
        return page(context, "teaser", asked=asked, hit=hit, teaser=teaser, related=related)
    if asked.at and asked.q and not asked.sort:
        record_click(context, id, asked.q, asked.at)
    card, whole, original = Card(hit), MarkedText(hit), context.original(id)
    has_pages = bool(card.is_drawn and whole.page_sizes and original)
    current = 0 if asked.part else min(asked.match or whole.best_match(), len(whole.matches))
    is_drawn = has_pages and not asked.text
    view = (PageView if is_drawn else TextView)(whole, asked.part, current)
    return page(
        context,
        "document",
        asked=asked,
        card=card,
        fields=list(_fields(card, whole.text)),
        view=view,
        is_drawn=is_drawn,
        has_pages=has_pages,
        has_text=bool(whole.text.strip()),
        current=current,
        match_count=len(whole.matches),
        contents=_contents(whole, view),
        page_noun=labels.page_noun(card.file_type),
        original=original,
        inside=_inside(context, id) if card.is_file else [],
        related=related,
        marks=marks_of(context),
    )


@router.get("/file")
def file_download(context: CurrentRequest, id: Id) -> Response:
    return download(context.require_original(id))


@router.get("/original")
def original_page(context: CurrentRequest, id: Id) -> Response:
    return download(context.require_original(id), shows_pdf=True)


@router.get("/api/docs")
def api_page(context: CurrentRequest) -> Response:
    return page(context, "api", spec=context.request.app.openapi(), errors=ERRORS)


def _related(authorized: AuthorizedSearch, hit: Hit) -> Iterator[Hit]:
    """The documents about the same thing, each in one version."""
    seen = set(hit.duplicates)
    for other in authorized.related(hit.id, 4 * _RELATED, _MIN_SIMILARITY):
        if other.id not in seen:
            seen.update(other.duplicates)
            yield other


def _fields(card: Card, text: str) -> Iterator[tuple[str, Snippet]]:
    """The fields that no other part of the page shows, with their highlights."""
    hit = card.hit
    unshown = _UNSHOWN | _UNSHOWN_OF_FILES if card.is_file else _UNSHOWN
    for name, value in hit.document.items():
        if name not in unshown and value not in (None, "", [], text, card.title.text):
            marked = hit.marked_text(hit.contents.aliases.get(name, name))
            if not (_is_words(value) and 0 < len(marked.text) <= _MAX_FIELD_LENGTH):
                written = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
                marked = Snippet(written[:_MAX_FIELD_LENGTH], [])
            if marked.text != text and not (is_hash(marked.text) and " " not in marked.text):
                listed = marked.text.replace(BETWEEN_ITEMS, ", ")  # which is as long
                yield (
                    labels.field_label(name),
                    replace(marked, text=listed) if isinstance(value, list) else marked,
                )


def _is_words(value: Any) -> bool:
    return all(isinstance(item, str) for item in (value if isinstance(value, list) else [value]))


def _contents(whole: MarkedText, view: PageView | TextView) -> list[Heading]:
    """The headings. Of too many, those of the upper levels are kept."""
    levels = {block.start: block.level for block in whole.blocks if block.kind == "heading"}
    headed = [section for section in whole.sections if section.heading]
    kept = sorted(headed, key=lambda section: levels.get(section.start, 2))[:_MAX_HEADINGS]
    return [
        Heading(
            heading or "", min(levels.get(start, 2), 4), view.part_of(start), view.anchor_of(start)
        )
        for start, heading, *_ in sorted(kept, key=lambda section: section.start)
    ]


def _inside(context: RequestContext, id: str) -> list[str]:
    """The ids of a mail's attachments, or of an archive's members."""
    snapshot = context.authorized.view.snapshot()
    members = snapshot.filtered(starting_with("id", id + MEMBER_SEPARATOR))
    return snapshot.ids(members.top(EVERYTHING, Bm25Params(), _MAX_INSIDE)[0])
