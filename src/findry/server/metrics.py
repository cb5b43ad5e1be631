"""Figures for Prometheus. They name routes, and never a query, a document or a person."""

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector, generate_latest
from starlette.types import Scope

ROUTE_NAME = "findry.route_name"  # in the scope of a request that a worker answered

_BUCKETS = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)


def route_of(scope: Scope) -> str:
    return str(scope.get(ROUTE_NAME) or getattr(scope.get("route"), "name", "other"))


class Metrics:
    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        ProcessCollector(registry=self._registry)
        self._seconds = Histogram(
            "findry_request_seconds",
            "How long requests took.",
            ["route", "status"],
            registry=self._registry,
            buckets=_BUCKETS,
        )

    def observe(self, route: str, status: int, seconds: float) -> None:
        self._seconds.labels(route, status).observe(seconds)

    def text(self, documents: int) -> bytes:
        gauge = (
            "# HELP findry_documents How many documents the caller may read.\n"
            f"# TYPE findry_documents gauge\nfindry_documents {documents}\n"
        )
        return generate_latest(self._registry) + gauge.encode()
