"""How the server is doing."""

from typing import Any

from fastapi import Response
from prometheus_client import CONTENT_TYPE_LATEST

from findry.server.api.replies import api_router, json_reply
from findry.server.visit import ThisVisit

router = api_router("Status", prefix="")


@router.get("/api/health")
def health(visit: ThisVisit) -> dict[str, str]:
    """Whether the index can be read."""
    visit.index.snapshot().find("any id")  # which a cluster has to answer, unlike a count
    return {"status": "ok"}


@router.get("/api/info", response_model=dict[str, Any])
def info(visit: ThisVisit) -> Response:
    """What `findry info` prints. Needs the key."""
    visit.require_operator()
    return json_reply(visit.index.info())


@router.get("/metrics", response_class=Response)
def metrics(visit: ThisVisit) -> Response:
    """For Prometheus. Needs the key if other machines can reach the server."""
    if visit.is_exposed:
        visit.require_operator()
    return Response(visit.site.metrics.text(len(visit.reader.view)), media_type=CONTENT_TYPE_LATEST)
