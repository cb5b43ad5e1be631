"""Sees that a form came from one of the site's own pages, and shows it again if it is refused."""

import hmac
import secrets
from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, Request, Response
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException

from findry.errors import AccountError, UsageError
from findry.server.app_state import AppState
from findry.server.failures import failure_of
from findry.server.limits import Name, Password
from findry.server.operator_key import same
from findry.server.request_context import (
    OPERATOR_COOKIE,
    SESSION_COOKIE,
    CurrentRequest,
    RequestContext,
)

FORM_COOKIE = "findry_form"
BACK = "findry.back"  # in the scope of a form's request: the page that it says it came from

Back = Annotated[str, Form(max_length=20_000)]  # the page to go to afterwards
NameField = Annotated[Name, Form()]
PasswordField = Annotated[Password, Form()]


class FormTokens:
    """A token derives from cookies that no other site can read, and ends with the session."""

    def __init__(self, context: RequestContext) -> None:
        self._cookies = context.request.cookies
        self.new_nonce = ""  # a page with no form sets no cookie

    def issue(self) -> str:
        if not (nonce := self._cookies.get(FORM_COOKIE, self.new_nonce)):
            nonce = self.new_nonce = secrets.token_hex(16)
        sessions = " ".join(
            self._cookies.get(name, "") for name in (SESSION_COOKIE, OPERATOR_COOKIE)
        )
        return hmac.digest(nonce.encode(), sessions.encode(), "sha256").hex()


class _PageRoute(APIRoute):
    """A route that acts once on a form that is sent twice."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_once(request: Request) -> Response:
            if request.method != "POST" or not (nonce := request.cookies.get(FORM_COOKIE)):
                return await handle(request)
            form = self.path.encode() + b"?" + await request.body()
            state: AppState = request.app.state.findry
            return await state.repeated_forms.answer(nonce, form, lambda: handle(request))

        return handle_once


def page_router() -> APIRouter:
    checks = [Depends(_require_own_form)]
    return APIRouter(include_in_schema=False, dependencies=checks, route_class=_PageRoute)


def attempt(action: Callable[[], Response], retry: Callable[[int, str], Response]) -> Response:
    """Shows the form again, with the reason, if what was typed is refused."""
    try:
        return action()
    except (AccountError, UsageError, HTTPException) as error:
        failure = failure_of(error)
        response = retry(failure.status, failure.message)
        response.headers.update(failure.headers or {})
        return response


async def _require_own_form(context: CurrentRequest) -> None:
    request = context.request
    if request.method in ("GET", "HEAD"):
        return
    form = await request.form()
    request.scope[BACK] = str(form.get("back", "/"))
    # Another port of the same host can set cookies, but the browser says where a form came from.
    is_own = request.headers.get("sec-fetch-site", "same-origin") == "same-origin"
    if not (is_own and same(str(form.get("token")), FormTokens(context).issue())):
        raise HTTPException(403, "That form has run out. Go back, reload the page, and try again.")
