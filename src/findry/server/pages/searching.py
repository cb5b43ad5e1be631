"""The search page, the map, and feedback on results."""

import math
from typing import Annotated, Any, Literal

from fastapi import Form, Query, Response
from pydantic import BaseModel, Field

from findry.api.request import SearchRequest
from findry.errors import LimitError, QueryError, TimeLimitError
from findry.models.overview import Group
from findry.query._words import compounds
from findry.query.tree import Word
from findry.server.authorized_search import AuthorizedSearch
from findry.server.limits import MAX_OFFSET, Id, Name, Position, Text
from findry.server.pages import charts
from findry.server.pages.forms import Back, page_router
from findry.server.pages.refining import Choice, choices_among, label_of, refinements_of, topic_of
from findry.server.pages.rendering import page, redirect
from findry.server.pages.sessions import admitted
from findry.server.request_context import CurrentRequest, RequestContext

PAGE_SIZE = 10
_LAST_PAGE = MAX_OFFSET // PAGE_SIZE
_COMPLETIONS, _FACET_VALUES, _MAPPED = 5, 30, 40

router = page_router()


class Asked(BaseModel):
    q: Text = ""
    f: list[Text] = Field([], max_length=10)  # the chosen values of facets
    sort: Name = ""
    page: int = Field(1, ge=1, le=_LAST_PAGE)
    token: Name = ""  # in the address that `findry serve` prints


@router.get("/")
def search_page(context: CurrentRequest, asked: Annotated[Asked, Query()]) -> Response:
    if asked.token:
        return admitted(context, asked.token)
    if not (asked.q.strip() or asked.f):
        count, groups = context.authorized.findable_count, _clusters(context.authorized)
        return page(context, "home", count=count, groups=groups[:8])
    try:
        return page(context, "results", q=asked.q, asked=asked, **_results(context, asked))
    except (QueryError, LimitError, TimeLimitError) as error:
        status = 503 if isinstance(error, TimeLimitError) else 400
        return page(context, "failure", status, q=asked.q, title="Can't search", message=str(error))


@router.get("/map")
def map_page(context: CurrentRequest) -> Response:
    groups = _clusters(context.authorized)
    bubbles = charts.bubbles(groups[:_MAPPED]) if groups else []
    size = charts.MAP_WIDTH, charts.MAP_HEIGHT
    return page(context, "map", groups=groups, bubbles=bubbles, size=size)


@router.post("/feedback")
def feedback_form(
    context: CurrentRequest,
    id: Annotated[Id, Form()],
    kind: Annotated[Literal["like", "dislike", "save"], Form()],
    q: Annotated[Text, Form()] = "",
    at: Annotated[Position | None, Form()] = None,
    back: Back = "/",
) -> Response:
    """Record a like, a dislike or a save. Pressing a button again takes its mark back."""
    member = context.require_member()
    if kind in (marks_of(context) or {}).get(id, ()):
        context.index.people.erase_history(member, id=id, kind=kind)
    else:
        context.give_feedback([id], kind, q, at)
    return redirect(context, back)


def marks_of(context: RequestContext) -> dict[str, set[str]] | None:
    return context.index.people.marks(context.member) if context.member else {}


def _results(context: RequestContext, asked: Asked) -> dict[str, Any]:
    authorized, is_live = context.authorized, "x-live" in context.request.headers
    refinements, chosen = (
        refinements_of(authorized.view.snapshot()),
        list(map(Choice.read, asked.f)),
    )
    completions = authorized.view.complete(asked.q, _COMPLETIONS)
    text = asked.q
    if completions and _is_half_typed(authorized, text, is_live):
        text = completions[0]
    request = SearchRequest(
        text,
        PAGE_SIZE,
        (asked.page - 1) * PAGE_SIZE,
        filter=[{choice.field: choice.value} for choice in chosen] or None,
        facets=refinements.facets,
        sort=asked.sort or None,
        pipeline=authorized.view.pipeline.quick() if is_live else None,
        record=not is_live,
    )
    answer = authorized.search(request, explains=not asked.sort and bool(text.strip()))
    names = {topic_of(group): group.name for group in _clusters(authorized)}
    names[Choice("folder", ".")] = "(top level)"
    facets = {
        label_of(field): rows
        for field, counts in answer.facets.items()
        if field not in dict(chosen) and len(counts) > 1 and (rows := choices_among(field, counts))
    }
    return {
        "text": text,
        "answer": answer,
        "completions": [completion for completion in completions if completion != text]
        if is_live
        else [],
        "first": (asked.page - 1) * PAGE_SIZE + 1,
        "pages": min(math.ceil(answer.results.total / PAGE_SIZE), _LAST_PAGE),
        "sorts": refinements.sorts,
        "chosen": [
            (label_of(choice.field), choice, raw)
            for choice, raw in zip(chosen, asked.f, strict=True)
        ],
        "facets": {label: rows[:_FACET_VALUES] for label, rows in facets.items()},
        "name_of": lambda choice: names.get(choice, choice.value),
        "bars": {id: charts.bars(explanation) for id, explanation in answer.explanations.items()},
        "marks": marks_of(context),
    }


def _is_half_typed(authorized: AuthorizedSearch, text: str, is_live: bool) -> bool:
    """Whether a query's last word is unfinished, because no document has it.

    A submitted query must also find nothing as it stands.
    """
    last = next(reversed(compounds(text)), None)
    if not last or last.end < len(text):
        return False
    if authorized.has_match(Word(last.readings[0][0])):
        return False
    return is_live or not authorized.search(SearchRequest(text, 1, record=False)).results


def _clusters(authorized: AuthorizedSearch) -> list[Group]:
    return authorized.view.clusters() if "clusters" in authorized.view.snapshot().models else []
