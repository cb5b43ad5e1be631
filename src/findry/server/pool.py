"""Hands searches to other processes when several come at once, so that all cores answer them.

Only this process listens, writes documents, limits guesses and counts requests. A worker runs the
same application on the same index folder, one request at a time, and keeps nothing of its own.
"""

import asyncio
import os
import subprocess
import sys
import time
from contextlib import suppress
from multiprocessing import Pipe
from typing import Any

from fastapi import FastAPI
from starlette.types import Message, Receive, Scope, Send

from findry.server.site import Site

Reply = tuple[str, list[Message]]

_SEARCHES = {"/", "/api/search", "/api/suggest"}
_WORTH_STARTING = 3  # searches at once; one person's typing makes two
_PATIENCE = 0.5  # seconds in the queue, so that a few slow searches can't hold up all the others


class Pool:
    """An ASGI application. What no worker answers, for whatever reason, `app` does."""

    def __init__(self, app: FastAPI, most: int) -> None:
        self._app = app
        self._site: Site = app.state.site
        self._most = most
        self._searches = 0
        self._started: list[_Worker] = []
        self._idle: asyncio.LifoQueue[_Worker] = asyncio.LifoQueue()  # the warmest first

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "").removeprefix(self._site.options.prefix)
        if scope.get("method") != "GET" or path not in _SEARCHES:
            await self._app(scope, receive, send)
            return
        began = time.perf_counter()
        self._searches += 1
        try:
            if self._searches >= _WORTH_STARTING and len(self._started) < self._most:
                self._start()
            if reply := await self._ask(scope):
                route, messages = reply
                for message in messages:
                    await send(message)
                seconds = time.perf_counter() - began
                self._site.metrics.observe(route, messages[0]["status"], seconds)
            else:
                await self._app(scope, receive, send)
        finally:
            self._searches -= 1

    def stop(self) -> None:
        for worker in self._started:
            worker.stop()

    def _start(self) -> None:
        """One that fails to start keeps its place, or else it would be tried without end."""

        def put_to_work(greeting: asyncio.Future[Any]) -> None:
            worker.is_ready = bool(greeting.result())
            if worker.is_ready:
                self._idle.put_nowait(worker)

        self._started.append(worker := _Worker())
        worker.call((self._site.index.path, self._site.options)).add_done_callback(put_to_work)

    async def _ask(self, scope: Scope) -> Reply | None:
        if not any(worker.is_ready for worker in self._started):
            return None
        try:
            async with asyncio.timeout(_PATIENCE):
                worker = await self._idle.get()
        except TimeoutError:
            return None
        reply: Reply | None = await worker.call(scope)
        if reply:
            self._idle.put_nowait(worker)
        else:
            worker.stop()
            self._started.remove(worker)
        return reply


class _Worker:
    def __init__(self) -> None:
        self.is_ready = False
        self._connection, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                (sys.executable, "-P", "-m", "findry.server.worker"),
                stdin=theirs.fileno(),
                env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                start_new_session=True,  # so that Ctrl-C doesn't cut its last answer short
            )

    def call(self, message: object) -> asyncio.Future[Any]:
        """Its answer, or None if it has died."""
        loop = asyncio.get_running_loop()
        answer = loop.create_future()

        def take() -> None:
            loop.remove_reader(self._connection)
            try:
                answer.set_result(self._connection.recv())
            except (EOFError, OSError):
                answer.set_result(None)

        with suppress(OSError):
            self._connection.send(message)
        loop.add_reader(self._connection, take)
        return answer

    def stop(self) -> None:
        self._connection.close()
        self._process.kill()
        self._process.wait()
