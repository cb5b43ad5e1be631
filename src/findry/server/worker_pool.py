"""Hands searches to other processes when several come at once, so that all cores answer them.

Only this process listens, writes documents, limits callers and counts requests. A worker runs the
same routes on the same index folder, one request at a time, and keeps nothing of its own. It is
sent its next request early, or it would be idle while this process handles its reply.
"""

import asyncio
import os
import subprocess
import sys
from collections import deque
from contextlib import suppress
from functools import partial
from multiprocessing import Pipe
from typing import Any

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from findry.server.admission import ON_DISCONNECT
from findry.server.app_state import AppState
from findry.server.metrics import ROUTE_NAME
from findry.server.request_context import OPERATOR_COOKIE

Reply = tuple[str, list[Message]]  # the route's name, and what the application sent

MAX_PENDING = 2  # requests of one worker: the one that it is answering, and its next

_SEARCHES = {"/", "/api/search", "/api/passages", "/api/suggest"}
_WORTH_STARTING = 3  # searches at once; one person's typing makes two
_PATIENCE = 0.25  # seconds in the queue, so that a few slow searches can't hold up all the others
_LOCAL_KEYS = {"app", ON_DISCONNECT}  # of a scope, which mean nothing in another process


class WorkerPool:
    """Up to `size` workers, which start when the server first gets busy."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._searches = 0
        self._started: list[_Worker] = []
        # One for each further request that the workers can take, named after its contributor.
        self._tickets: asyncio.Queue[_Worker] = asyncio.Queue()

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
            for _ in range(MAX_PENDING if worker.is_ready else 0):
                self._tickets.put_nowait(worker)

        self._started.append(worker := _Worker())
        worker.call((state.index.path, state.options)).add_done_callback(put_to_work)

    async def _ask(self, scope: Scope) -> Reply | None:
        if not any(worker.is_ready for worker in self._started):
            return None
        is_abandoned, cancel = asyncio.Event(), None
        scope[ON_DISCONNECT].append(is_abandoned.set)
        try:
            async with asyncio.timeout(_PATIENCE):
                while not (ticket := await self._tickets.get()).is_ready:
                    pass
                if is_abandoned.is_set():
                    self._tickets.put_nowait(ticket)
                    return None
                ready = (worker for worker in self._started if worker.is_ready)
                worker = min(ready, key=lambda worker: len(worker.pending))
                reply = worker.call({key: scope[key] for key in scope.keys() - _LOCAL_KEYS})
                reply.add_done_callback(lambda _: self._finish(worker, ticket))
                scope[ON_DISCONNECT].append(cancel := partial(worker.cancel, worker.calls))
                if len(worker.pending) > 1:
                    await asyncio.shield(worker.pending[-2])
        except TimeoutError:
            if cancel:
                cancel()
            return None
        answer: Reply | None = await asyncio.shield(reply)
        return answer

    def _finish(self, worker: "_Worker", ticket: "_Worker") -> None:
        self._tickets.put_nowait(ticket)
        if not worker.is_ready and worker in self._started:
            worker.stop()
            self._started.remove(worker)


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
        self.calls = 0
        self.pending: deque[asyncio.Future[Any]] = deque()  # the answers to come, in order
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
        if not self.pending:
            loop.add_reader(self._connection, self._receive, loop)
        self.pending.append(loop.create_future())
        self.calls += 1
        with suppress(OSError):
            self._connection.send((self.calls, message))
        return self.pending[-1]

    def cancel(self, call: int) -> None:
        with suppress(OSError):
            self._cancellations.send(call)

    def stop(self) -> None:
        self._connection.close()
        self._cancellations.close()
        self._process.kill()
        self._process.wait()

    def _receive(self, loop: asyncio.AbstractEventLoop) -> None:
        try:
            answer = self._connection.recv()
            self.pending.popleft().set_result(answer)
        except (EOFError, OSError):
            self.is_ready = False
            while self.pending:
                self.pending.popleft().set_result(None)
        if not self.pending:
            loop.remove_reader(self._connection)
