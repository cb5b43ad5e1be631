"""Answers a form that is sent twice, as by a double click, with the first one's reply.

The second would otherwise fail, once the first has used its invitation, changed its password or
ended the session that its token is for. A form that was refused is tried again.
"""

import asyncio
import hashlib
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from http import HTTPStatus

from cachetools import TTLCache
from starlette.responses import Response

_SECONDS, _MAX_BROWSERS = 10, 10_000


class RepeatedForms:
    """Remembers each browser's latest form, for a few seconds."""

    def __init__(self) -> None:
        self._latest: TTLCache[str, tuple[bytes, Future[Response | None]]]
        self._latest = TTLCache(_MAX_BROWSERS, _SECONDS)
        self._lock = threading.Lock()

    async def answer(
        self, browser: str, form: bytes, handle: Callable[[], Awaitable[Response]]
    ) -> Response:
        """The reply to a form. `browser` is a secret that only it knows."""
        digest, reply = hashlib.sha256(form).digest(), None
        with self._lock:
            earlier = self._latest.get(browser)
            first = earlier[1] if earlier and earlier[0] == digest else None
            if first is None:
                self._latest[browser] = digest, (own := Future[Response | None]())
        if first:
            return await asyncio.shield(asyncio.wrap_future(first)) or await handle()
        try:
            return (reply := await handle())
        finally:
            own.set_result(reply if reply and reply.status_code == HTTPStatus.SEE_OTHER else None)
