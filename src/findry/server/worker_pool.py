"""Hands searches to other processes when several come at once, so that all cores answer them.

Only this process listens, writes documents, limits callers and counts requests. A worker runs the
same routes on the same index folder, one request at a time, and keeps nothing of its own.
"""

import asyncio
import os
import subprocess
import sys
from contextlib import suppress
from multiprocessing import Pipe
from typing import Any

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from findry.server.admission import ON_DISCONNECT
from findry.server.app_state import AppState
from findry.server.metrics import ROUTE_NAME
from findry.server.request_context import OPERATOR_COOKIE

Reply = tuple[str, list[Message]]  # the route's name, and what the application sent

_SEARCHES = {"/", "/api/search", "/api/passages", "/api/suggest"}
_WORTH_STARTING = 3  # searches at once; one person's typing makes two
_PATIENCE = 0.25  # seconds in the queue, so that a few slow searches can't hold up all the others
_LOCAL_KEYS = ("app", ON_DISCONNECT)  # of a scope, which mean nothing in another process


class WorkerPool:
    """Up to `size` workers, which start when the server first gets busy."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._searches = 0
        self._started: list[_Worker] = []
        self._idle: asyncio.LifoQueue[_Worker] = asyncio.LifoQueue()  # the warmest first

    def middleware(self, app: ASGIApp, state: AppState) -> ASGIApp:
        """Send searches to the workers. What none answers, for whatever reason, `app` does."""

        async def dispatch(scope: Scope, receive: Receive, send: Send) -> None:
            if not _is_for_workers(scope, state.options.prefix):
                await app(scope, receive, send)
                return
            self._searches += 1
            try:
                if self._searches >= _WORTH_STARTING and len(self._started) < self.size:
                    self._start(state)
                if reply := await self._ask(scope):
                    scope[ROUTE_NAME], messages = reply
                    for message in messages:
                        await send(message)
                else:
                    await app(scope, receive, send)
            finally:
                self._searches -= 1

        return dispatch

    def stop(self) -> None:
        for worker in self._started:
            worker.stop()

    def _start(self, state: AppState) -> None:
        """Start a worker.

        One that fails to start keeps its place, or else it would be tried without end.
        """

        def put_to_work(greeting: asyncio.Future[Any]) -> None:
            worker.is_ready = bool(greeting.result())
            if worker.is_ready:
                self._idle.put_nowait(worker)

        self._started.append(worker := _Worker())
        worker.call((state.index.path, state.options)).add_done_callback(put_to_work)

    async def _ask(self, scope: Scope) -> Reply | None:
        if not any(worker.is_ready for worker in self._started):
            return None
        is_abandoned = asyncio.Event()
        scope[ON_DISCONNECT].append(is_abandoned.set)
        try:
            async with asyncio.timeout(_PATIENCE):
                worker = await self._idle.get()
        except TimeoutError:
            return None
        if is_abandoned.is_set():
            self._idle.put_nowait(worker)
            return None
        scope[ON_DISCONNECT].append(worker.cancel)
        request = {key: value for key, value in scope.items() if key not in _LOCAL_KEYS}
        reply: Reply | None = await worker.call(request)
        scope[ON_DISCONNECT].remove(worker.cancel)
        if reply:
            self._idle.put_nowait(worker)
        else:
            worker.stop()
            self._started.remove(worker)
        return reply


def _is_for_workers(scope: Scope, prefix: str) -> bool:
    """Whether a request is a search, and not from the operator's browser, known only here."""
    if scope.get("method") != "GET" or scope["path"].removeprefix(prefix) not in _SEARCHES:
        return False
    cookies = (value for name, value in scope["headers"] if name == b"cookie")
    return not any(OPERATOR_COOKIE.encode() in value for value in cookies)


class _Worker:
    """A worker's process, with a pipe for requests and one for the numbers of cancelled ones."""

    def __init__(self) -> None:
        self.is_ready = False
        self._calls = 0
        self._connection, requests = Pipe()
        cancellations, self._cancellations = Pipe(duplex=False)
        with requests, cancellations:
            self._process = subprocess.Popen(
                (sys.executable, "-P", "-m", "findry.server.worker", str(cancellations.fileno())),
                stdin=requests.fileno(),
                pass_fds=[cancellations.fileno()],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                start_new_session=True,  # so that Ctrl-C doesn't cut its last answer short
            )

    def call(self, message: object) -> asyncio.Future[Any]:
        """Send a message. The future gives the answer, or None if the worker has died."""
        loop = asyncio.get_running_loop()
        answer = loop.create_future()

        def take() -> None:
            loop.remove_reader(self._connection)
            try:
                answer.set_result(self._connection.recv())
            except (EOFError, OSError):
                answer.set_result(None)

        self._calls += 1
        with suppress(OSError):
            self._connection.send((self._calls, message))
        loop.add_reader(self._connection, take)
        return answer

    def cancel(self) -> None:
        """Cut the latest call short."""
        with suppress(OSError):
            self._cancellations.send(self._calls)

    def stop(self) -> None:
        self._connection.close()
        self._cancellations.close()
        self._process.kill()
        self._process.wait()
