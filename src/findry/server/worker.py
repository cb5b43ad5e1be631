"""The process that `WorkerPool` starts. It answers requests, until its input closes."""

import sys
from collections import deque
from contextlib import suppress
from multiprocessing.connection import Connection
from threading import Thread

import uvloop
from starlette.types import ASGIApp, Message, Scope

import findry
from findry.server.app import routes_app
from findry.server.app_state import AppState
from findry.server.metrics import route_of
from findry.server.worker_pool import MAX_PENDING, Reply
from findry.support._deadline import Deadline


class Deadlines:
    """Makes each request's deadline, and cancels it when the request's number comes down a pipe."""

    def __init__(self, seconds: float, cancellations: Connection) -> None:
        self._seconds = seconds
        self._current = 0, Deadline(seconds)
        self._cancelled = deque[int](maxlen=MAX_PENDING)  # which may not have been read yet
        Thread(target=self._listen, args=(cancellations,), daemon=True).start()

    def for_request(self, number: int) -> Deadline:
        self._current = number, Deadline(self._seconds)
        self._cancel_if_due()
        return self._current[1]

    def _listen(self, cancellations: Connection) -> None:
        with suppress(EOFError, OSError):
            while True:
                self._cancelled.append(cancellations.recv())
                self._cancel_if_due()

    def _cancel_if_due(self) -> None:
        number, deadline = self._current
        if number in self._cancelled.copy():
            deadline.cancel()


async def answer(app: ASGIApp, scope: Scope) -> Reply:
    messages: list[Message] = []

    async def receive() -> Message:
        return {"type": "http.request"}

    async def send(message: Message) -> None:
        messages.append(message)

    await app(scope, receive, send)
    return route_of(scope), messages


async def main(requests: Connection, cancellations: Connection) -> None:
    _, (path, options) = requests.recv()
    state = AppState(findry.open(path), options)
    state.is_worker = True
    app, deadlines = routes_app(state), Deadlines(options.time_limit, cancellations)
    requests.send("ready")
    while True:
        number, scope = requests.recv()
        with deadlines.for_request(number):
            requests.send(await answer(app, scope))


if __name__ == "__main__":
    with suppress(EOFError, ConnectionError):
        uvloop.run(main(Connection(0), Connection(int(sys.argv[1]))))
