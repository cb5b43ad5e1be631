"""The queries that enough members have tried, and the operator's synonyms and pins for them."""

from typing import Annotated

from fastapi import Form, Response

from findry.errors import SecretError
from findry.people.people import QueryCount
from findry.ranking.curation import Curation, pin_key
from findry.server.authorized_search import NotFoundError
from findry.server.limits import Id, Text
from findry.server.pages.cards import titles_of
from findry.server.pages.forms import Back, page_router
from findry.server.pages.operator.status import key_page
from findry.server.pages.rendering import page, redirect
from findry.server.request_context import CurrentRequest

_LISTED, _CANDIDATES = 50, 5

router = page_router()


@router.get("/operator/queries")
def queries_page(context: CurrentRequest, q: Text = "", find: Text = "") -> Response:
    """`q` is the query to mend, and `find` searches for a document to pin to it."""
    if not context.is_operator:
        return key_page(context)
    index, error = context.index, None
    queries, curation = list[QueryCount](), Curation()
    try:
        if index.has_people:
            queries, curation = index.people.popular_queries(), index.people.curation.current()
    except SecretError as refusal:
        error = str(refusal)
    pinned = list({id for ids in curation.pins.values() for id in ids})
    fruitless = sorted(queries, key=lambda query: -query.without_results)[:_LISTED]
    return page(
        context,
        "operator/queries",
        error=error,
        query=q.strip(),
        find=find,
        total=index.search(q, 0).total,
        candidates=index.search(find or q, _CANDIDATES),
        own_pins=curation.pins.get(pin_key(q), ()),
        popular=queries[:_LISTED],
        fruitless=[
            (query, index.search(query.query, 0, quick=True).total)
            for query in fruitless
            if query.without_results
        ],
        curation=curation,
        titles=titles_of(context.authorized.readable(pinned)),
    )


@router.post("/operator/synonyms")
def synonyms_form(
    context: CurrentRequest,
    word: Annotated[list[Text], Form(max_length=50)],
    remove: Annotated[bool, Form()] = False,
    back: Back = "/operator/queries",
) -> Response:
    context.require_operator()
    curation = context.index.people.curation
    (curation.remove_synonyms if remove else curation.add_synonyms)(word)
    return redirect(context, back)


@router.post("/operator/pins")
def pins_form(
    context: CurrentRequest,
    q: Annotated[Text, Form()],
    id: Annotated[Id, Form()],
    remove: Annotated[bool, Form()] = False,
    back: Back = "/operator/queries",
) -> Response:
    context.require_operator()
    if not remove and id not in context.index:
        raise NotFoundError
    curation = context.index.people.curation
    (curation.unpin if remove else curation.pin)(q, id)
    return redirect(context, back)
