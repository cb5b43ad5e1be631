"""The search page, the map, and feedback on results."""

import math
from typing import Annotated, Any, Literal

from fastapi import Form, Query, Response
from pydantic import BaseModel, Field

from findry.errors import LimitError, QueryError, TimeLimitError
from findry.models.overview import Group
from findry.query.tree import Word
from findry.query.words import compounds
from findry.server.authorized_search import Reader
from findry.server.limits import DEEPEST_OFFSET, Id, Name, Position, Text
from findry.server.pages import charts
from findry.server.pages.forms import Back, page_router
from findry.server.pages.refining import Choice, choices_among, label_of, refinements_of, topic_of
from findry.server.pages.rendering import page, redirect
from findry.server.pages.sessions import admitted
from findry.server.question import Question
from findry.server.request_context import ThisVisit, Visit

PAGE_SIZE = 10
_LAST_PAGE = DEEPEST_OFFSET // PAGE_SIZE
_COMPLETIONS, _FACET_VALUES, _MAPPED = 5, 30, 40

router = page_router()


class Asked(BaseModel):
    q: Text = ""
    f: list[Text] = Field([], max_length=10)  # the chosen values of facets
    sort: Name = ""
    page: int = Field(1, ge=1, le=_LAST_PAGE)
    token: Name = ""  # in the address that `findry serve` prints


@router.get("/")
def search_page(visit: ThisVisit, asked: Annotated[Asked, Query()]) -> Response:
    if asked.token:
        return admitted(visit, asked.token)
    if not (asked.q.strip() or asked.f):
        count, groups = visit.reader.findable_count, _clusters(visit.reader)
        return page(visit, "home", count=count, groups=groups[:8])
    try:
        return page(visit, "results", q=asked.q, asked=asked, **_results(visit, asked))
    except (QueryError, LimitError, TimeLimitError) as error:
        status = 503 if isinstance(error, TimeLimitError) else 400
        return page(visit, "failure", status, q=asked.q, title="Can't search", message=str(error))


@router.get("/map")
def map_page(visit: ThisVisit) -> Response:
    groups = _clusters(visit.reader)
    bubbles = charts.bubbles(groups[:_MAPPED]) if groups else []
    size = charts.MAP_WIDTH, charts.MAP_HEIGHT
    return page(visit, "map", groups=groups, bubbles=bubbles, size=size)


@router.post("/feedback")
def feedback_form(
    visit: ThisVisit,
    id: Annotated[Id, Form()],
    kind: Annotated[Literal["like", "dislike", "save"], Form()],
    q: Annotated[Text, Form()] = "",
    at: Annotated[Position | None, Form()] = None,
    back: Back = "/",
) -> Response:
    """Pressing a button again takes its mark back."""
    member = visit.require_member()
    if kind in (marks_of(visit) or {}).get(id, ()):
        visit.index.people.erase_history(member, id=id, kind=kind)
    else:
        visit.give_feedback([id], kind, q, at)
    return redirect(visit, back)


def marks_of(visit: Visit) -> dict[str, set[str]] | None:
    return visit.index.people.marks(visit.member) if visit.member else {}


def _results(visit: Visit, asked: Asked) -> dict[str, Any]:
    reader, is_live = visit.reader, "x-live" in visit.request.headers
    refinements, chosen = refinements_of(reader.view.snapshot()), list(map(Choice.read, asked.f))
    completions = reader.view.complete(asked.q, _COMPLETIONS)
    text = asked.q
    if completions and _is_half_typed(reader, text, is_live):
        text = completions[0]
    answer = reader.ask(
        Question(
            text,
            PAGE_SIZE,
            (asked.page - 1) * PAGE_SIZE,
            [{choice.field: choice.value} for choice in chosen],
            refinements.facets,
            [asked.sort] if asked.sort else [],
            explains=not asked.sort and bool(text.strip()),
            record=not is_live,
        )
    )
    names = {topic_of(group): group.name for group in _clusters(reader)}
    names[Choice("folder", ".")] = "(top level)"
    facets = {
        label_of(field): rows
        for field, counts in answer.facets.items()
        if field not in dict(chosen) and len(counts) > 1 and (rows := choices_among(field, counts))
    }
    return {
        "text": text,
        "answer": answer,
        "completions": [one for one in completions if one != text] if is_live else [],
        "first": (asked.page - 1) * PAGE_SIZE + 1,
        "pages": min(math.ceil(answer.results.total / PAGE_SIZE), _LAST_PAGE),
        "sorts": refinements.sorts,
        "chosen": [
            (label_of(one.field), one, raw) for one, raw in zip(chosen, asked.f, strict=True)
        ],
        "facets": {label: rows[:_FACET_VALUES] for label, rows in facets.items()},
        "name_of": lambda choice: names.get(choice, choice.value),
        "bars": {id: charts.bars(one) for id, one in answer.explanations.items()},
        "marks": marks_of(visit),
    }


def _is_half_typed(reader: Reader, text: str, is_live: bool) -> bool:
    """If no document has its last word. Once it is sent, only if it finds nothing as it stands."""
    last = max(compounds(text), default=None)
    if not last or last.end < len(text):
        return False
    if reader.has_match(Word(last.readings[0][0])):
        return False
    return is_live or not reader.ask(Question(text, 1, record=False)).results


def _clusters(reader: Reader) -> list[Group]:
    return reader.view.clusters() if "clusters" in reader.view.snapshot().models else []
