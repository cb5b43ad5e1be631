"""The shapes of the API's answers, for its OpenAPI description."""

from collections.abc import Mapping
from typing import Any

from fastapi import APIRouter, Response
from pydantic import BaseModel
from starlette.convertors import PathConvertor, register_url_convertor

from findry.results.schema import HitJson
from findry.support.json_bytes import dump_json


class Error(BaseModel):
    error: str


class Hits(BaseModel):
    hits: list[HitJson]


class Count(BaseModel):
    count: int


class _IdConvertor(PathConvertor):
    regex = "(?s:.*)"  # a plain path would lose a final newline, and so name another document


register_url_convertor("id", _IdConvertor())


def api_router(tag: str, prefix: str = "/api") -> APIRouter:
    failures: dict[int | str, dict[str, Any]] = {"4XX": {"model": Error}, "5XX": {"model": Error}}
    return APIRouter(prefix=prefix, tags=[tag], responses=failures)


def json_reply(body: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    """A JSON response, made directly.

    FastAPI would check and copy the body first, which takes as long as a search.
    """
    return Response(dump_json(body), status, headers, "application/json")
