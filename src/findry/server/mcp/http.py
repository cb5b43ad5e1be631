"""MCP over streamable HTTP, for whoever the request's token says."""

from contextvars import ContextVar
from functools import cache
from typing import TYPE_CHECKING

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from findry.server.authorized_search import AuthorizedSearch
from findry.server.request_context import RequestContext

if TYPE_CHECKING:
    from mcp.server import MCPServer

_reader: ContextVar[AuthorizedSearch] = ContextVar("reader")


class McpEndpoint:
    """An ASGI application. It keeps no session, so each request shows its own right to read."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        context = RequestContext(Request(scope))
        server, reader = await run_in_threadpool(lambda: (_server(), context.authorized))
        from mcp.server.transport_security import TransportSecuritySettings

        # The host was checked on the way in, and the API's rules for other origins hold here too.
        checks = TransportSecuritySettings(enable_dns_rebinding_protection=False)
        server.streamable_http_app(
            stateless_http=True, json_response=True, transport_security=checks
        )
        manager, token = server.session_manager, _reader.set(reader)
        try:
            async with manager.run():
                await manager.handle_request(scope, receive, send)
        finally:
            _reader.reset(token)


@cache
def _server() -> "MCPServer":
    """The tools. The SDK is slow to import, so that waits for the first call."""
    from findry.server.mcp.tools import mcp_server

    return mcp_server(_reader.get)
