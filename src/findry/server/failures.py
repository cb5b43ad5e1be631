"""Turns whatever went wrong into a status and a message that the caller may see."""

import logging
import traceback
from collections.abc import Mapping
from typing import NamedTuple

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from findry import errors
from findry.server.authorized_search import NotFoundError

_CALLERS_FAULTS = {
    NotFoundError: 404,
    errors.AccountError: 401,
    errors.LimitError: 413,
    errors.TimeLimitError: 503,
    errors.UsageError: 400,
    errors.QueryError: 400,
    errors.DocumentError: 400,
    errors.SourceError: 400,
    ClientDisconnect: 400,
}
_log = logging.getLogger("findry")


class Failure(NamedTuple):
    status: int
    message: str
    headers: Mapping[str, str] | None = None


def failure_of(error: Exception, is_operator: bool = False) -> Failure:
    if isinstance(error, HTTPException):
        return Failure(error.status_code, str(error.detail), error.headers)
    if isinstance(error, RequestValidationError):  # without the input, which may be a password
        faults = (
            f"{'.'.join(map(str, detail['loc'][1:]))}: {detail['msg']}" for detail in error.errors()
        )
        return Failure(422, "; ".join(fault.removeprefix(": ") for fault in faults)[:500])
    for kind, status in _CALLERS_FAULTS.items():
        if isinstance(error, kind):
            return Failure(status, str(error))
    if isinstance(error, errors.ModelError) and is_operator:
        return Failure(409, str(error))
    if isinstance(error, errors.FindryError):  # these name files, but never a query or a person
        _log.error("%s", error)
        message = (
            str(error) if is_operator else "That can't be done now. The server's log says why."
        )
        return Failure(503, message, {"Retry-After": "10"})
    # Any other message might quote what someone typed.
    _log.error("%s at\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    return Failure(500, "Something went wrong in the server.")
