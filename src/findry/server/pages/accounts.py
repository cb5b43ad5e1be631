"""Signing up and in, and the page of one's own interests and history."""

import json
from collections.abc import Callable
from typing import Annotated, Any

from fastapi import Form, Query, Response
from starlette.exceptions import HTTPException

from findry.errors import AccountError, UsageError
from findry.people.vault import Member
from findry.server.failures import failure_of
from findry.server.limits import Id, Name, Password, Text
from findry.server.pages.forms import Back, page_router
from findry.server.pages.rendering import page, redirect, set_cookie
from findry.server.visit import OPERATOR_COOKIE, SESSION_COOKIE, SESSION_SECONDS, ThisVisit, Visit

_LISTED = 50
_NEWS = {
    "interests": "Your interests are saved.",
    "history": "Erased.",
    "password": "Your password is changed, and your other sessions have ended.",
    "privacy": "Saved. Your other sessions have ended.",
}

NameField = Annotated[Name, Form()]
PasswordField = Annotated[Password, Form()]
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
        lambda: _signed_in(visit, visit.sign_in(name, password), back),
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
        lambda: _signed_in(visit, visit.register(name, password, email, invitation), back),
        lambda status, error: page(visit, "register", status, error=error, **typed),
    )


@router.post("/sign-out")
def sign_out_form(visit: ThisVisit) -> Response:
    if visit.member:
        visit.accounts.close_session(visit.session)
    return _signed_out(visit, redirect(visit, "/"))


@router.get("/account")
def account_page(visit: ThisVisit, saved: Name = "") -> Response:
    if not visit.member:
        return redirect(visit, "/sign-in?back=/account")
    return _account(visit, 200, news=_NEWS.get(saved))


@router.get("/account/export")
def account_export(visit: ThisVisit) -> Response:
    member = visit.require_member()
    text = json.dumps(visit.index.people.export(member), indent=1)
    headers = {"Content-Disposition": 'attachment; filename="my-search-data.json"'}
    return Response(text, 200, headers, "application/json")


@router.post("/account/interests")
def interests_form(visit: ThisVisit, interests: Annotated[Text, Form()] = "") -> Response:
    member = visit.require_member()
    visit.index.people.edit(member, interests=interests.split(","))
    return redirect(visit, "/account?saved=interests")


@router.post("/account/pause")
def pause_form(visit: ThisVisit, paused: Annotated[bool, Form()]) -> Response:
    member = visit.require_member()
    visit.index.people.edit(member, paused=paused)
    return redirect(visit, "/account")


@router.post("/account/history")
def history_form(
    visit: ThisVisit,
    id: Annotated[Id | None, Form()] = None,
    query: Annotated[Text | None, Form()] = None,
) -> Response:
    member = visit.require_member()
    visit.index.people.erase_history(member, id=id, query=query)
    return redirect(visit, "/account?saved=history")


@router.post("/account/password")
def password_form(
    visit: ThisVisit, password: PasswordField = "", new_password: PasswordField = ""
) -> Response:
    return _renewed(
        visit, "password", lambda name: visit.accounts.change_password(name, password, new_password)
    )


@router.post("/account/privacy")
def privacy_form(
    visit: ThisVisit, private: Annotated[bool, Form()], password: PasswordField = ""
) -> Response:
    return _renewed(
        visit, "privacy", lambda name: visit.accounts.set_private(name, password, private)
    )


@router.post("/account/erase")
def erase_form(visit: ThisVisit, password: PasswordField = "") -> Response:
    def erase() -> Response:
        visit.erase_account(password)
        return _signed_out(visit, redirect(visit, "/goodbye"))

    visit.require_member()
    return attempt(erase, lambda status, error: _account(visit, status, error=error))


@router.get("/goodbye")
def goodbye_page(visit: ThisVisit) -> Response:
    message = "Your account and your history are erased."
    return page(visit, "failure", title="Goodbye", message=message)


def attempt(action: Callable[[], Response], retry: Callable[[int, str], Response]) -> Response:
    """Shows the form again, with the reason, if what was typed is refused."""
    try:
        return action()
    except (AccountError, UsageError, HTTPException) as error:
        failure = failure_of(error)
        response = retry(failure.status, failure.message)
        response.headers.update(failure.headers or {})
        return response


def _renewed(visit: Visit, news: str, renew: Callable[[str], Member]) -> Response:
    name = visit.require_member().name

    def action() -> Response:
        with visit.guessing(name):
            return _signed_in(visit, renew(name), f"/account?saved={news}")

    return attempt(action, lambda status, error: _account(visit, status, error=error))


def _signed_in(visit: Visit, member: Member, back: str) -> Response:
    response, token = redirect(visit, back), visit.accounts.open_session(member, SESSION_SECONDS)
    set_cookie(visit, response, SESSION_COOKIE, token, SESSION_SECONDS)
    return response


def _signed_out(visit: Visit, response: Response) -> Response:
    for name in (SESSION_COOKIE, OPERATOR_COOKIE):
        set_cookie(visit, response, name, "", 0)
    return response


def _account(visit: Visit, status: int, **values: Any) -> Response:
    held = visit.index.people.export(visit.require_member())
    latest = {mark["id"]: mark for mark in held["feedback"]}
    saved = [mark for mark in reversed(held["feedback"]) if mark["kind"] == "save"]
    others = sorted(latest.values(), key=lambda mark: mark["time"], reverse=True)[:_LISTED]
    titles = visit.reader.titles([mark["id"] for mark in saved + others])
    lists = {"saved": saved, "feedback": others, "searches": held["searches"][::-1][:_LISTED]}
    return page(visit, "account", status, held=held, titles=titles, **lists, **values)
