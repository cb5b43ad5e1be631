"""How the server is doing."""

from typing import Any

from fastapi import Response
from prometheus_client import CONTENT_TYPE_LATEST

from findry.server.api.schemas import api_router, json_reply
from findry.server.request_context import CurrentRequest

router = api_router("Status", prefix="")

_OUT_OF_STEP = "A source is out of step, and is being tried again. The server's log says why."


@router.get("/api/health", response_model=dict[str, str])
def health(context: CurrentRequest) -> Response:
    """Whether the index can be read, and every followed source is in step. If not, 503."""
    context.index.snapshot().find("any id")  # which a cluster has to answer, unlike a count
    if not (failures := context.state.sync_failures):
        return json_reply({"status": "ok"})
    # The causes name folders and files.
    cause = " ".join(failures) if context.is_operator else _OUT_OF_STEP
    return json_reply({"status": "out of step", "error": cause}, 503)


@router.get("/api/info", response_model=dict[str, Any])
def info(context: CurrentRequest) -> Response:
    """What `findry info` prints. Needs the key."""
    context.require_operator()
    return json_reply(context.index.info())


@router.get("/metrics", response_class=Response)
def metrics(context: CurrentRequest) -> Response:
    """Metrics for Prometheus. Needs the key, or the token of the printed address."""
    if not context.has_token:
        context.require_operator()
    return Response(
        context.state.metrics.text(len(context.authorized.view)), media_type=CONTENT_TYPE_LATEST
    )
