"""The shapes of the API's answers, for its OpenAPI description."""

import json
from collections.abc import Mapping
from typing import Any

import orjson
from fastapi import APIRouter, Response
from pydantic import BaseModel, Field
from starlette.convertors import PathConvertor, register_url_convertor

from findry.document.model import Value


class Error(BaseModel):
    error: str


class Snippet(BaseModel):
    text: str
    highlights: list[tuple[int, int]] = Field(description="Start and end, in code points.")


class Hit(BaseModel):
    id: str
    score: float
    title: str | None
    snippet: Snippet
    locked: bool = Field(False, description="For members: the snippet is a fixed extract.")
    keywords: list[str] = Field([], description="Of a locked document.")
    url: str | None = None
    heading: str | None = None
    page: int | None = None
    duplicates: list[str] = []
    probability: float | None = None
    explanation: dict[str, Any] | None = None


class FacetCount(BaseModel):
    value: Value
    count: int


class Hits(BaseModel):
    hits: list[Hit]


class Results(Hits):
    query: str
    total: int
    suggestion: str | None
    facets: dict[str, list[FacetCount]]


class Count(BaseModel):
    count: int


class _IdConvertor(PathConvertor):
    regex = "(?s:.*)"  # a plain path would lose a final newline, and so name another document


register_url_convertor("id", _IdConvertor())


def api_router(tag: str, prefix: str = "/api") -> APIRouter:
    failures: dict[int | str, dict[str, Any]] = {"4XX": {"model": Error}, "5XX": {"model": Error}}
    return APIRouter(prefix=prefix, tags=[tag], responses=failures)


def json_reply(body: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    """FastAPI would check and copy the body first, which takes as long as a search."""
    try:
        text = orjson.dumps(body)
    except TypeError:  # an integer past 64 bits, or half of a character
        text = json.dumps(body).encode()
    return Response(text, status, headers, "application/json")
