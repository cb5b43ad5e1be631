"""The operator's first page: the sources, their problems, and who can see what."""

from typing import Annotated, NamedTuple

from fastapi import Form, Query, Response

from findry.api.request import SearchRequest
from findry.document.access import MEMBERS, PUBLIC
from findry.errors import AccountError
from findry.models.registry import EMBEDDINGS
from findry.query.tree import EVERYTHING
from findry.server import operator_key
from findry.server.authorized_search import AuthorizedSearch
from findry.server.limits import Password, Text
from findry.server.pages.forms import attempt, page_router
from findry.server.pages.rendering import address, page, redirect, set_cookie
from findry.server.pages.topics import draw_map
from findry.server.request_context import OPERATOR_COOKIE, CurrentRequest, RequestContext

_PROBLEMS_PER_PAGE, _MAX_GROUPS, _VISITORS_HITS = 100, 30, 5

router = page_router()


class Audience(NamedTuple):
    name: str
    readable: int  # documents
    teasers: int = 0


@router.get("/operator")
def operator_page(context: CurrentRequest, q: Text = "") -> Response:
    if not context.is_operator:
        return key_page(context)
    index, options, snapshot = context.index, context.options, context.index.snapshot()
    visitor = AuthorizedSearch.of_visitor(index, options.open_documents)
    own_address = f"http://{context.request.headers['host']}{address(context, '/')}"
    return page(
        context,
        "operator/status",
        sources=index.overview(),
        facts=index.info(),
        unembedded=snapshot.waiting_count(EMBEDDINGS) if EMBEDDINGS in snapshot.models else None,
        audiences=_audiences(context),
        query=q,
        visitor=visitor,
        found=visitor.search(SearchRequest(q.strip() or "*", _VISITORS_HITS)).results,
        public_address=options.url.rstrip("/") + "/" if options.url else own_address,
    )


@router.get("/operator/problems")
def problems_page(
    context: CurrentRequest, q: Text = "", n: Annotated[int, Query(ge=1, le=10**6)] = 1
) -> Response:
    if not context.is_operator:
        return key_page(context)
    problems = [p for p in context.index.problems() if q.lower() in f"{p.id} {p.cause}".lower()]
    shown = problems[(n - 1) * _PROBLEMS_PER_PAGE : n * _PROBLEMS_PER_PAGE]
    pages = (len(problems) - 1) // _PROBLEMS_PER_PAGE + 1
    values = {"problems": shown, "total": len(problems), "number": n, "pages": pages}
    return page(context, "operator/problems", query=q, **values)


@router.post("/operator/key")
def key_form(context: CurrentRequest, key: Annotated[Password, Form()] = "") -> Response:
    def enter() -> Response:
        with context.guessing(""):
            if not operator_key.is_key(context.index, key):
                raise AccountError("That is not the key.")
        response, value = redirect(context, "/operator"), context.state.operator_sessions.open()
        set_cookie(context, response, OPERATOR_COOKIE, value, operator_key.OPERATOR_SESSION_SECONDS)
        return response

    return attempt(enter, lambda status, error: page(context, "operator/key", status, error=error))


@router.post("/operator/clusters")
def clusters_form(context: CurrentRequest) -> Response:
    context.require_operator()
    draw_map(context.index)
    return redirect(context, "/map")


def key_page(context: RequestContext) -> Response:
    return page(context, "operator/key", 401)


def _audiences(context: RequestContext) -> list[Audience]:
    index, options = context.index, context.options
    visitors = {"A visitor": options.open_documents}
    if options.token and not options.open_documents:
        visitors["A visitor who has opened the printed address"] = True
    audiences = []
    for name, sees_unmarked in visitors.items():
        visitor = AuthorizedSearch.of_visitor(index, sees_unmarked)
        audiences.append(
            Audience(name, len(visitor.view), visitor.findable_count - len(visitor.view))
        )
    audiences.append(Audience("Every member", len(index.view([MEMBERS]))))
    counts = sorted(index.snapshot().facet(EVERYTHING, "access"), key=lambda pair: -pair[1])
    groups = [str(name) for name, _ in counts if name not in (PUBLIC, MEMBERS)][:_MAX_GROUPS]
    audiences += [Audience(f"A member in {g}", len(index.view([MEMBERS, g]))) for g in groups]
    return [*audiences, Audience("The operator", len(index))]
