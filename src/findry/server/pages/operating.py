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
from findry.server.request_context import OPERATOR_COOKIE, ThisVisit, Visit

_LISTED = 20

router = page_router()


@router.get("/operator")
def operator_page(
    visit: ThisVisit, q: Text = "", left: Name = "", right: Name = "bm25"
) -> Response:
    if not visit.is_operator:
        return page(visit, "operator_key", 401)
    index, grades = visit.index, visit.site.judgments.grades()
    try:
        queries, secret_error = index.people.popular_queries() if index.has_people else [], None
    except SecretError as error:
        queries, secret_error = [], str(error)
    return page(
        visit,
        "operator",
        query=q,
        facts=index.info(),
        presets=preset_names(),
        sides={"left": _side(visit, q, left), "right": _side(visit, q, right)},
        grades=grades.get(tidy(q), {}),
        judged=sum(map(len, grades.values())),
        popular=queries[:_LISTED],
        fruitless=[one for one in queries if one.without_results][:_LISTED],
        error=secret_error,
        public_address=(visit.options.url or "").rstrip("/") + "/"
        if visit.options.url
        else f"http://{visit.request.headers['host']}{address(visit, '/')}",
    )


@router.post("/operator/key")
def key_form(visit: ThisVisit, key: Annotated[Password, Form()] = "") -> Response:
    def enter() -> Response:
        with visit.guessing(""):
            if not operator_key.is_key(visit.index, key):
                raise AccountError("That is not the key.")
        response, value = redirect(visit, "/operator"), visit.site.operator_sessions.open()
        set_cookie(visit, response, OPERATOR_COOKIE, value, operator_key.OPERATOR_SESSION_SECONDS)
        return response

    return attempt(enter, lambda status, error: page(visit, "operator_key", status, error=error))


@router.post("/operator/judgments")
def judgment_form(
    visit: ThisVisit,
    q: Annotated[Text, Form(pattern=r"\S")],
    id: Annotated[Id, Form()],
    grade: Annotated[int | None, Form(ge=0, le=2)] = None,
    back: Back = "/operator",
) -> Response:
    visit.require_operator()
    visit.site.judgments.mark(q, id, grade)
    return redirect(visit, back)


@router.post("/operator/clusters")
def clusters_form(visit: ThisVisit) -> Response:
    visit.require_operator()
    visit.index.train("clusters")
    return redirect(visit, "/map")


def _side(visit: Visit, query: str, name: str) -> dict[str, Any]:
    """With the query as plain words, which is how `findry eval` will read it."""
    pipeline, side = visit.pipeline(name or None), {"name": name, "hits": (), "error": None}
    try:
        return (
            side | {"hits": visit.index.search(query, pipeline=pipeline, syntax=False)}
            if query
            else side
        )
    except FindryError as error:
        return side | {"error": str(error)}
