"""Puts the web application together."""

from functools import cache
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import Response
from starlette.routing import Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

from findry import __version__
from findry.api.index import Index
from findry.server import api, operator_key, pages
from findry.server.admission import MCP_PATH, Admission
from findry.server.api.description import completed
from findry.server.api.schemas import json_reply
from findry.server.app_state import AppState
from findry.server.failures import failure_of
from findry.server.mcp.http import McpEndpoint
from findry.server.middleware import SafetyMiddleware
from findry.server.options import Options
from findry.server.pages.rendering import failure_page
from findry.server.request_context import RequestContext
from findry.server.worker_pool import MAX_PENDING, WorkerPool


def create_app(
    index: Index, options: Options | None = None, pool: WorkerPool | None = None
) -> FastAPI:
    """The ASGI application, for one process. `options.host` has to say where it will listen."""
    state = AppState(index, options or Options())
    operator_key.given_key()
    app = routes_app(state)
    if pool:
        app.add_middleware(pool.middleware, state)
    app.add_middleware(Admission, state.options, pool.size * MAX_PENDING if pool else 0)
    app.add_middleware(SafetyMiddleware, state)
    return app


def routes_app(state: AppState) -> FastAPI:
    """The pages and the API, without the checks that only the listening process makes."""
    app = FastAPI(
        title=f"{state.options.name} API",
        version=__version__,
        openapi_url="/api/openapi.json",
        docs_url=None,  # FastAPI's own pages load scripts from other hosts
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers=dict.fromkeys((HTTPException, RequestValidationError), _failed),
    )
    app.state.findry = state
    describe_routes = app.openapi
    vars(app)["openapi"] = cache(lambda: completed(describe_routes()))
    for router in (*api.ROUTERS, *pages.ROUTERS):
        app.include_router(router)
    app.router.routes.append(Route(MCP_PATH, McpEndpoint(), methods=["POST"], name="mcp"))
    app.mount("/static", _Assets(directory=Path(__file__).with_name("static")), "static")
    app.add_middleware(_Catching)
    if origins := state.options.origins:
        headers = ["Authorization", "Content-Type"]
        app.add_middleware(CORSMiddleware, origins, allow_methods=["*"], allow_headers=headers)
    return app


class _Assets(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "no-cache"
        return response


class _Catching:
    """Turns any error into a reply.

    Starlette would raise it again, and the server would log its message.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self._app(scope, receive, send)
        except Exception as error:
            if scope["type"] != "http":
                raise
            await (await _failed(Request(scope), error))(scope, receive, send)


async def _failed(request: Request, error: Exception) -> Response:
    return await run_in_threadpool(_failure_reply, RequestContext(request), error)


def _failure_reply(context: RequestContext, error: Exception) -> Response:
    failure = failure_of(error, context.is_operator)
    if not context.is_api and "text/html" in context.request.headers.get("accept", ""):
        return failure_page(context, failure)
    return json_reply({"error": failure.message}, failure.status, failure.headers)
