"""The operator's page."""

from typing import Annotated, Any

from fastapi import Form, Response

from findry.errors import AccountError, FindryError, SecretError
from findry.ingest.extractors.page import tidy
from findry.ranking.pipeline_file import preset_names
from findry.server import operator_key
from findry.server.limits import Id, Name, Password, Text
from findry.server.pages.forms import Back, attempt, page_router
from findry.server.pages.rendering import address, page, redirect, set_cookie
from findry.server.request_context import OPERATOR_COOKIE, CurrentRequest, RequestContext

_LISTED = 20

router = page_router()


@router.get("/operator")
def operator_page(
    context: CurrentRequest, q: Text = "", left: Name = "", right: Name = "bm25"
) -> Response:
    if not context.is_operator:
        return page(context, "operator_key", 401)
    index, grades = context.index, context.state.judgments.grades()
    try:
        queries, secret_error = index.people.popular_queries() if index.has_people else [], None
    except SecretError as error:
        queries, secret_error = [], str(error)
    return page(
        context,
        "operator",
        query=q,
        facts=index.info(),
        presets=preset_names(),
        sides={"left": _side(context, q, left), "right": _side(context, q, right)},
        grades=grades.get(tidy(q), {}),
        judged=sum(map(len, grades.values())),
        popular=queries[:_LISTED],
        fruitless=[query for query in queries if query.without_results][:_LISTED],
        error=secret_error,
        public_address=(context.options.url or "").rstrip("/") + "/"
        if context.options.url
        else f"http://{context.request.headers['host']}{address(context, '/')}",
    )


@router.post("/operator/key")
def key_form(context: CurrentRequest, key: Annotated[Password, Form()] = "") -> Response:
    def enter() -> Response:
        with context.guessing(""):
            if not operator_key.is_key(context.index, key):
                raise AccountError("That is not the key.")
        response, value = redirect(context, "/operator"), context.state.operator_sessions.open()
        set_cookie(context, response, OPERATOR_COOKIE, value, operator_key.OPERATOR_SESSION_SECONDS)
        return response

    return attempt(enter, lambda status, error: page(context, "operator_key", status, error=error))


@router.post("/operator/judgments")
def judgment_form(
    context: CurrentRequest,
    q: Annotated[Text, Form(pattern=r"\S")],
    id: Annotated[Id, Form()],
    grade: Annotated[int | None, Form(ge=0, le=2)] = None,
    back: Back = "/operator",
) -> Response:
    context.require_operator()
    context.state.judgments.mark(q, id, grade)
    return redirect(context, back)


@router.post("/operator/clusters")
def clusters_form(context: CurrentRequest) -> Response:
    context.require_operator()
    context.index.train("clusters")
    return redirect(context, "/map")


def _side(context: RequestContext, query: str, name: str) -> dict[str, Any]:
    """One pipeline's side of the comparison.

    The query is read as plain words, as `findry eval` will read it.
    """
    context.require_pipeline(pipeline := name or None)
    side = {"name": name, "hits": (), "error": None}
    try:
        return (
            side | {"hits": context.index.search(query, pipeline=pipeline, syntax=False)}
            if query
            else side
        )
    except FindryError as error:
        return side | {"error": str(error)}
