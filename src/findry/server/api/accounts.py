"""Accounts, sessions, profiles and feedback."""

from typing import Any

from fastapi import Response
from pydantic import BaseModel, Field

from findry.people.history import KINDS
from findry.people.history_store import Member
from findry.people.people import MOST_INTERESTS
from findry.server.api.schemas import Count, api_router, json_reply
from findry.server.limits import MOST_HITS, Id, Name, Password, Position, Text
from findry.server.request_context import SESSION_SECONDS, ThisVisit, Visit

router = api_router("People")


class Credentials(BaseModel, extra="forbid"):
    name: Name
    password: Password


class Registration(Credentials):
    email: Name | None = None
    invitation: Name | None = None


class Session(BaseModel):
    token: str = Field(description="Send it as: Authorization: Bearer TOKEN")
    expires_in: int
    name: str
    groups: list[str]


class Feedback(BaseModel, extra="forbid"):
    ids: list[Id] = Field(max_length=MOST_HITS)
    kind: Name = Field("click", json_schema_extra={"enum": list(KINDS)})
    query: Text | None = None
    position: Position | None = None


class ProfileChanges(BaseModel, extra="forbid"):
    interests: list[Name] | None = Field(None, max_length=MOST_INTERESTS)
    domain: Name | None = None
    language: Name | None = None
    paused: bool | None = None


class Confirmation(BaseModel, extra="forbid"):
    password: Password


@router.post("/feedback")
def give_feedback(visit: ThisVisit, given: Feedback) -> Count:
    """Record what the member did with some documents."""
    return Count(count=visit.give_feedback(given.ids, given.kind, given.query, given.position))


@router.post("/accounts", status_code=201)
def add_account(visit: ThisVisit, given: Registration) -> Session:
    """Register, and sign in."""
    return _session(visit, visit.register(**given.model_dump()))


@router.post("/sessions", status_code=201)
def open_session(visit: ThisVisit, given: Credentials) -> Session:
    """Sign in."""
    return _session(visit, visit.sign_in(given.name, given.password))


@router.delete("/sessions", status_code=204)
def close_session(visit: ThisVisit) -> None:
    """Sign out."""
    visit.require_member()
    visit.accounts.close_session(visit.session)


@router.get("/account", response_model=dict[str, Any])
def get_account(visit: ThisVisit) -> Response:
    """All that is held about the member."""
    member = visit.require_member()
    return json_reply(visit.index.people.export(member))


@router.patch("/account", status_code=204)
def edit_account(visit: ThisVisit, given: ProfileChanges) -> None:
    """Change the member's profile, or pause it."""
    member = visit.require_member()
    visit.index.people.edit(member, **given.model_dump())


@router.delete("/account/history", status_code=204)
def delete_history(visit: ThisVisit) -> None:
    """Erase the member's searches and feedback."""
    member = visit.require_member()
    visit.index.people.erase_history(member)


@router.post("/account/erase", status_code=204)
def delete_account(visit: ThisVisit, given: Confirmation) -> None:
    """Erase the account, its history, and what it taught."""
    visit.erase_account(given.password)


def _session(visit: Visit, member: Member) -> Session:
    token = visit.accounts.open_session(member, SESSION_SECONDS)
    return Session(
        token=token, expires_in=SESSION_SECONDS, name=member.name, groups=list(member.groups)
    )
