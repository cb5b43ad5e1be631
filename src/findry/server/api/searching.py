"""Searches, completions and related documents."""

from typing import Annotated

from fastapi import Query, Response
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool

from findry.results.results import listed_facets
from findry.server.api import schemas
from findry.server.api.schemas import api_router, json_reply
from findry.server.authorized_search import Question
from findry.server.limits import Id, Limit, Name, Offset, Text
from findry.server.request_context import CurrentRequest, RequestContext

router = api_router("Searching")


class SearchParameters(BaseModel):
    q: Text = Field("", description="The query.")
    limit: Limit = 10
    offset: Offset = 0
    filter: list[Text] = Field([], max_length=10, description="Such as year:>2020. All must hold.")
    facet: list[Name] = Field([], max_length=10, description="A field to count the matches by.")
    sort: list[Name] = Field([], max_length=3, description="A field; -year is descending.")
    syntax: bool = Field(True, description="With false, the query is plain words.")
    explain: bool = False
    record: bool = Field(True, description="Whether it joins a member's history.")
    pipeline: Name | None = Field(None, description="default or bm25; with the key, any preset.")


class Completions(BaseModel):
    completions: list[str]


@router.get("/search", response_model=schemas.Results)
async def search(context: CurrentRequest, given: Annotated[SearchParameters, Query()]) -> Response:
    """Find documents. A member's profile reorders them."""
    if context.state.is_worker:  # the hop to a thread and back is a seventh of a search
        return _searched(context, given)
    return await run_in_threadpool(_searched, context, given)


def _searched(context: RequestContext, given: SearchParameters) -> Response:
    question = Question(
        given.q,
        given.limit,
        given.offset,
        [text for text in given.filter if text],
        given.facet,
        given.sort,
        context.pipeline(given.pipeline),
        given.syntax,
        given.explain,
        given.record,
    )
    answer = context.authorized.ask(question)
    hits = [context.authorized.summary(hit) for hit in answer.results]
    for hit in hits:
        if explanation := answer.explanations.get(hit["id"]):
            hit["explanation"] = explanation.to_dict()
    return json_reply(
        {
            "query": given.q,
            "total": answer.results.total,
            "suggestion": answer.suggestion,
            "hits": hits,
            "facets": listed_facets(answer.facets),
        }
    )


@router.get("/suggest")
def suggest(context: CurrentRequest, q: Text = "", limit: Limit = 10) -> Completions:
    """Ways to finish a query."""
    return Completions(completions=context.authorized.view.complete(q, limit))


@router.get("/related/{id:id}", response_model=schemas.Hits)
def related(context: CurrentRequest, id: Id, limit: Limit = 10) -> Response:
    """The documents that go with one."""
    return json_reply(
        {"hits": list(map(context.authorized.summary, context.authorized.related(id, limit)))}
    )
