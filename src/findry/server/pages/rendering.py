"""Templates, addresses and cookies."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from http import HTTPStatus
from itertools import pairwise
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.exceptions import HTTPException
from starlette.responses import HTMLResponse, RedirectResponse, Response

from findry.people.history_store import Member
from findry.results.snippets import Snippet
from findry.server.failures import Failure
from findry.server.pages.forms import FORM_COOKIE, FormTokens
from findry.server.pages.refining import topic_of
from findry.server.request_context import RequestContext

_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")
_LINK = re.compile(r"(?i)https?://|/(?![/\\\s])")


def page(context: RequestContext, template: str, status: int = 200, /, **values: Any) -> Response:
    tokens = FormTokens(context)
    values |= {
        "context": context,
        "member": _member(context),
        "here": _here(context),
        "to": partial(address, context),
        "token": tokens.issue,
    }
    text = _TEMPLATES.get_template(f"{template}.html").render(values)
    response = HTMLResponse(text.encode(errors="replace"), status)
    if tokens.new_nonce:
        set_cookie(context, response, FORM_COOKIE, tokens.new_nonce, None)
    return response


def failure_page(context: RequestContext, failure: Failure) -> Response:
    title = HTTPStatus(400 if failure.status == 422 else failure.status).phrase.capitalize()
    response = page(context, "failure", failure.status, title=title, message=failure.message)
    response.headers.update(failure.headers or {})
    return response


def address(context: RequestContext, path: str, /, **parameters: Any) -> str:
    """The address of one of the site's own pages, without the parameters that are empty."""
    query = urlencode(
        {name: value for name, value in parameters.items() if value}, True, errors="replace"
    )
    return f"{context.options.prefix}{path}{'?' if query else ''}{query}"


def redirect(context: RequestContext, path: str) -> Response:
    """Redirect to one of the site's own pages, and never to another site, whatever a form says."""
    return RedirectResponse(address(context, path if _OWN_PATH.fullmatch(path) else "/"), 303)


def set_cookie(
    context: RequestContext, response: Response, name: str, value: str, seconds: int | None
) -> None:
    is_secure = context.options.is_https(context.request.scope)
    path = context.options.prefix or "/"
    response.set_cookie(
        name, value, seconds, path=path, secure=is_secure, httponly=True, samesite="lax"
    )


def _member(context: RequestContext) -> Member | None:
    try:
        return context.member
    except HTTPException:  # which may be the very failure that the page reports
        return None


def _here(context: RequestContext) -> str:
    """The page to come back to, after a form."""
    scope = context.request.scope
    path = scope["path"].removeprefix(context.options.prefix) if scope["method"] == "GET" else "/"
    query = scope["query_string"].decode(errors="replace")
    return f"{path}?{query}" if query else str(path)


def _pieces(snippet: Snippet, match: int | None = None) -> Iterator[tuple[str, bool, bool]]:
    """A snippet's text in runs, each with whether it is highlighted, and whether it starts at
    `match`.
    """
    target = -1 if match is None else match - snippet.start
    starts = {start for start, _ in snippet.highlights}
    cuts = {0, len(snippet.text), target, *starts, *(end for _, end in snippet.highlights)}
    for start, end in pairwise(sorted(cut for cut in cuts if 0 <= cut <= len(snippet.text))):
        yield snippet.text[start:end], start in starts, start == target


def _below_heading(snippet: Snippet) -> Snippet:
    """A snippet without its section's heading, which a result shows anyway."""
    rest = snippet.text.removeprefix(f"{snippet.section.heading}\n").lstrip()
    cut = len(snippet.text) - len(rest)
    highlights = [(start - cut, end - cut) for start, end in snippet.highlights if start >= cut]
    return replace(snippet, text=rest, highlights=highlights)


_TEMPLATES = Environment(
    loader=PackageLoader("findry.server"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters |= {
    "pieces": _pieces,
    "below_heading": _below_heading,
    "number": "{:,}".format,
    "topic": topic_of,
}
_TEMPLATES.tests["link"] = lambda url: bool(url and _LINK.match(url))
