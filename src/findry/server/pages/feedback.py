"""A member's likes, dislikes, saves and clicks."""

from typing import Annotated, Literal

from fastapi import Form, Response

from findry.server.limits import Id, Position, Text
from findry.server.pages.forms import Back, page_router
from findry.server.pages.rendering import page, redirect
from findry.server.request_context import CurrentRequest, RequestContext

Kind = Literal["like", "dislike", "save", "-like", "-dislike", "-save"]

router = page_router()


@router.post("/feedback")
def feedback_form(
    context: CurrentRequest,
    id: Annotated[Id, Form()],
    kind: Annotated[Kind, Form()],
    q: Annotated[Text, Form()] = "",
    at: Annotated[Position | None, Form()] = None,
    back: Back = "/",
) -> Response:
    """Record a mark, or with a minus take it back. A script gets only the buttons in return."""
    member = context.require_member()
    if kind.startswith("-"):
        context.index.people.erase_history(member, id=id, kind=kind[1:])
    else:
        context.give_feedback([id], kind, q, at)
    if "x-buttons" in context.request.headers:
        return page(context, "buttons", id=id, marks=marks_of(context), q=q, at=at, back=back)
    return redirect(context, back)


def marks_of(context: RequestContext) -> dict[str, set[str]] | None:
    """The caller's kinds of feedback by document, or None while their history is paused."""
    return context.index.people.marks(context.member) if context.member else {}


def record_click(context: RequestContext, id: str, query: str, position: int) -> None:
    """Record a member's click on a result, unless another site made the link."""
    is_own = context.request.headers.get("sec-fetch-site", "same-origin") == "same-origin"
    if context.member and is_own and context.give_feedback([id], "click", query, position):
        context.index.people.record_search(context.member, query, has_results=True)
