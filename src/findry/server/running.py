"""Listens, and stops cleanly."""

import signal
import socket
from collections.abc import Callable

import uvicorn
from fastapi import FastAPI

from findry.errors import FindryError


def listening_socket(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, OverflowError) as error:
        raise FindryError(
            f"Can't listen on {host}, port {port}: {getattr(error, 'strerror', error)}. "
            "Choose another with --host or --port."
        ) from None


def run(app: FastAPI, listener: socket.socket, announce: Callable[[], None]) -> None:
    """Serve until SIGTERM or Ctrl-C, and then finish every open request."""
    config = uvicorn.Config(
        app,
        access_log=False,
        log_config=None,
        log_level="error",
        server_header=False,
        proxy_headers=False,  # uvicorn would believe any program on this machine
        ws="none",
    )
    server = uvicorn.Server(config)
    # uvicorn raises the signal again when it has stopped, which would cut the caller short.
    before = {
        number: signal.signal(number, server.handle_exit)
        for number in (signal.SIGTERM, signal.SIGINT)
    }
    try:
        announce()
        server.run([listener])
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
