"""Signing up, in and out."""

from typing import Annotated

from fastapi import Query, Response
from starlette.exceptions import HTTPException

from findry.people.history_store import Member
from findry.server.limits import Name
from findry.server.pages.forms import Back, NameField, PasswordField, attempt, page_router
from findry.server.pages.rendering import page, redirect, set_cookie
from findry.server.request_context import (
    OPERATOR_COOKIE,
    SESSION_COOKIE,
    SESSION_SECONDS,
    ThisVisit,
    Visit,
)

BackParameter = Annotated[str, Query(max_length=20_000)]

router = page_router()


@router.get("/sign-in")
def sign_in_page(visit: ThisVisit, back: BackParameter = "/") -> Response:
    return page(visit, "sign_in", back=back)


@router.post("/sign-in")
def sign_in_form(
    visit: ThisVisit, name: NameField = "", password: PasswordField = "", back: Back = "/"
) -> Response:
    return attempt(
        lambda: signed_in(visit, visit.sign_in(name, password), back),
        lambda status, error: page(visit, "sign_in", status, back=back, name=name, error=error),
    )


@router.get("/register")
def register_page(visit: ThisVisit, back: BackParameter = "/", invitation: Name = "") -> Response:
    return page(visit, "register", back=back, invitation=invitation)


@router.post("/register")
def register_form(
    visit: ThisVisit,
    name: NameField = "",
    password: PasswordField = "",
    email: NameField = "",
    invitation: NameField = "",
    back: Back = "/",
) -> Response:
    typed = {"back": back, "name": name, "email": email, "invitation": invitation}
    return attempt(
        lambda: signed_in(visit, visit.register(name, password, email, invitation), back),
        lambda status, error: page(visit, "register", status, error=error, **typed),
    )


@router.post("/sign-out")
def sign_out_form(visit: ThisVisit) -> Response:
    visit.sign_out()
    return signed_out(visit, redirect(visit, "/"))


def admitted(visit: Visit, token: str) -> Response:
    """Trade the token in an address for a cookie, and take it out of the address bar."""
    query = visit.request.url.remove_query_params("token").query
    response = redirect(visit, f"/?{query}" if query else "/")
    if visit.is_token(token):
        set_cookie(visit, response, visit.token_cookie, token, None)
    elif not (visit.has_token or visit.member or visit.is_operator):
        raise HTTPException(
            403, "That address has run out. Open the one that findry serve printed last."
        )
    return response


def signed_in(visit: Visit, member: Member, back: str) -> Response:
    response, token = redirect(visit, back), visit.accounts.open_session(member, SESSION_SECONDS)
    set_cookie(visit, response, SESSION_COOKIE, token, SESSION_SECONDS)
    return response


def signed_out(visit: Visit, response: Response) -> Response:
    for name in (SESSION_COOKIE, OPERATOR_COOKIE):
        set_cookie(visit, response, name, "", 0)
    return response
