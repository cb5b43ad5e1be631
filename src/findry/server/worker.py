"""The process that `pool` starts. It answers requests, until its input closes."""

from contextlib import suppress
from multiprocessing.connection import Connection

import uvloop
from starlette.types import ASGIApp, Message, Scope

import findry
from findry.server.app import create_app
from findry.server.metrics import route_of


async def answer(app: ASGIApp, scope: Scope) -> tuple[str, list[Message]]:
    """The route's name, and what the application sent."""
    messages: list[Message] = []

    async def receive() -> Message:
        return {"type": "http.request"}

    async def send(message: Message) -> None:
        messages.append(message)

    await app(scope, receive, send)
    return route_of(scope), messages


async def main(connection: Connection) -> None:
    path, options = connection.recv()
    app = create_app(findry.open(path), options)
    app.state.site.is_worker = True
    connection.send("ready")
    while True:
        connection.send(await answer(app, connection.recv()))


if __name__ == "__main__":
    with suppress(EOFError, ConnectionError):
        uvloop.run(main(Connection(0)))
