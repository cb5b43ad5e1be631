"""Two pipelines side by side, whose results the operator can mark."""

from typing import Annotated, Any

from fastapi import Form, Response

from findry.errors import FindryError
from findry.ingest.extractors.page import tidy
from findry.ranking.pipeline_file import preset_names
from findry.server.limits import Id, Name, Text
from findry.server.pages.forms import Back, page_router
from findry.server.pages.operator.status import key_page
from findry.server.pages.rendering import page, redirect
from findry.server.request_context import CurrentRequest, RequestContext

router = page_router()


@router.get("/operator/ranking")
def ranking_page(
    context: CurrentRequest, q: Text = "", left: Name = "", right: Name = "bm25"
) -> Response:
    if not context.is_operator:
        return key_page(context)
    faults: list[str] = []
    try:
        grades, error = context.state.judgments.grades(faults), None
    except FindryError as refusal:
        grades, error = {}, str(refusal)
    return page(
        context,
        "operator/ranking",
        query=q,
        in_use=context.index.pipeline.name,
        presets=preset_names(),
        sides={"left": _side(context, q, left), "right": _side(context, q, right)},
        grades=grades.get(tidy(q), {}),
        judged=sum(map(len, grades.values())),
        faults=faults,
        error=error,
    )


@router.post("/operator/judgments")
def judgment_form(
    context: CurrentRequest,
    q: Annotated[Text, Form(pattern=r"\S")],
    id: Annotated[Id, Form()],
    grade: Annotated[int | None, Form(ge=0, le=2)] = None,
    back: Back = "/operator/ranking",
) -> Response:
    context.require_operator()
    context.state.judgments.mark(q, id, grade)
    return redirect(context, back)


def _side(context: RequestContext, query: str, name: str) -> dict[str, Any]:
    """One pipeline's side of the comparison.

    As in `findry eval`, the query is read as plain words, and nothing is pinned.
    """
    context.require_pipeline(name or None)
    side, index = {"name": name, "hits": (), "error": None}, context.index
    if not query.strip():
        return side
    try:
        return side | {"hits": index.search(query, pipeline=name or index.pipeline, syntax=False)}
    except FindryError as error:
        return side | {"error": str(error)}
