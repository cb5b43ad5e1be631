"""Accounts, sessions, profiles and feedback."""

from typing import Any

from fastapi import Response
from pydantic import BaseModel, Field

from findry.people.history import KINDS
from findry.people.history_store import Member
from findry.people.people import MAX_INTERESTS
from findry.server.api.schemas import Count, api_router, json_reply
from findry.server.limits import MAX_HITS, Id, Name, Password, Position, Text
from findry.server.request_context import SESSION_SECONDS, CurrentRequest, RequestContext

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
    ids: list[Id] = Field(max_length=MAX_HITS)
    kind: Name = Field("click", json_schema_extra={"enum": list(KINDS)})
    query: Text | None = None
    position: Position | None = None


class ProfileChanges(BaseModel, extra="forbid"):
    interests: list[Name] | None = Field(None, max_length=MAX_INTERESTS)
    domain: Name | None = None
    language: Name | None = None
    paused: bool | None = None


class Invitation(BaseModel, extra="forbid"):
    invitation: Name


class Confirmation(BaseModel, extra="forbid"):
    password: Password


@router.post("/feedback")
def give_feedback(context: CurrentRequest, feedback: Feedback) -> Count:
    """Record what the member did with some documents."""
    return Count(
        count=context.give_feedback(feedback.ids, feedback.kind, feedback.query, feedback.position)
    )


@router.post("/accounts", status_code=201)
def add_account(context: CurrentRequest, registration: Registration) -> Session:
    """Register, and sign in."""
    return _session(context, context.register(**registration.model_dump()))


@router.post("/sessions", status_code=201)
def open_session(context: CurrentRequest, credentials: Credentials) -> Session:
    """Sign in."""
    return _session(context, context.sign_in(credentials.name, credentials.password))


@router.delete("/sessions", status_code=204)
def close_session(context: CurrentRequest) -> None:
    """Sign out."""
    context.require_member()
    context.accounts.close_session(context.session)


@router.get("/account", response_model=dict[str, Any])
def get_account(context: CurrentRequest) -> Response:
    """All that is held about the member."""
    member = context.require_member()
    return json_reply(context.index.people.export(member))


@router.patch("/account", status_code=204)
def edit_account(context: CurrentRequest, changes: ProfileChanges) -> None:
    """Change the member's profile, or pause it."""
    member = context.require_member()
    context.index.people.edit(member, **changes.model_dump())


@router.post("/account/invitations", status_code=204)
def accept_invitation(context: CurrentRequest, invitation: Invitation) -> None:
    """Join an invitation's groups."""
    context.accept_invitation(invitation.invitation)


@router.delete("/account/history", status_code=204)
def delete_history(context: CurrentRequest) -> None:
    """Erase the member's searches and feedback."""
    member = context.require_member()
    context.index.people.erase_history(member)


@router.post("/account/erase", status_code=204)
def delete_account(context: CurrentRequest, confirmation: Confirmation) -> None:
    """Erase the account, its history, and what it taught."""
    context.erase_account(confirmation.password)


def _session(context: RequestContext, member: Member) -> Session:
    token = context.accounts.open_session(member, SESSION_SECONDS)
    return Session(
        token=token, expires_in=SESSION_SECONDS, name=member.name, groups=list(member.groups)
    )
