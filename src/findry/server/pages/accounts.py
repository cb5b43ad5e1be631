"""The page of one's own interests, history and account."""

import json
from collections.abc import Callable
from typing import Annotated, Any

from fastapi import Form, Response

from findry.people.history_store import Member
from findry.server.limits import Id, Name, Text
from findry.server.pages.forms import PasswordField, attempt, page_router
from findry.server.pages.rendering import page, redirect
from findry.server.pages.sessions import signed_in, signed_out
from findry.server.request_context import ThisVisit, Visit

_LISTED = 50
_NEWS = {
    "interests": "Your interests are saved.",
    "history": "Erased.",
    "password": "Your password is changed, and your other sessions have ended.",
    "privacy": "Saved. Your other sessions have ended.",
}

router = page_router()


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
    kind: Annotated[Name, Form()] = "click",
    query: Annotated[Text | None, Form()] = None,
) -> Response:
    """Remove one line of the page, or with no fields the whole history."""
    member, people = visit.require_member(), visit.index.people
    if id is not None:
        people.erase_history(member, id=id, kind=kind)
    elif query is not None:
        people.erase_search(member, query)
    else:
        people.erase_history(member)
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
        return signed_out(visit, redirect(visit, "/goodbye"))

    visit.require_member()
    return attempt(erase, lambda status, error: _account(visit, status, error=error))


@router.get("/goodbye")
def goodbye_page(visit: ThisVisit) -> Response:
    message = "Your account and your history are erased."
    return page(visit, "failure", title="Goodbye", message=message)


def _renewed(visit: Visit, news: str, renew: Callable[[str], Member]) -> Response:
    name = visit.require_member().name

    def action() -> Response:
        with visit.guessing(name):
            return signed_in(visit, renew(name), f"/account?saved={news}")

    return attempt(action, lambda status, error: _account(visit, status, error=error))


def _account(visit: Visit, status: int, **values: Any) -> Response:
    held = visit.index.people.export(visit.require_member())
    latest = {(mark["id"], mark["kind"]): mark for mark in held["feedback"]}
    saved = [mark for mark in reversed(held["feedback"]) if mark["kind"] == "save"]
    others = sorted(latest.values(), key=lambda mark: mark["time"], reverse=True)[:_LISTED]
    titles = visit.reader.titles([mark["id"] for mark in saved + others])
    lists = {"saved": saved, "feedback": others, "searches": held["searches"][::-1][:_LISTED]}
    return page(visit, "account", status, held=held, titles=titles, **lists, **values)
