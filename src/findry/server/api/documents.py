"""Reading and writing documents."""

import json
from typing import Any

from fastapi import Response
from starlette.concurrency import run_in_threadpool

from findry.api.index import Index
from findry.errors import UsageError
from findry.server.api.description import DOCUMENT
from findry.server.api.schemas import Count, api_router, json_reply
from findry.server.authorized_search import NotFoundError
from findry.server.downloads import download
from findry.server.limits import Id
from findry.server.request_context import CurrentRequest

router = api_router("Documents")

_DOCUMENTS = {"schema": {"type": "array", "items": DOCUMENT}}
_ONE_DOCUMENT: dict[int | str, Any] = {200: {"content": {"application/json": {"schema": DOCUMENT}}}}


@router.get("/documents/{id:id}", responses=_ONE_DOCUMENT)
def get_document(context: CurrentRequest, id: Id) -> Response:
    """A document as it was given. Of one for members, a visitor gets a title and an extract."""
    hit = context.authorized.open(id)
    if teaser := context.authorized.teaser(hit):
        return json_reply({"id": id, "locked": True, **teaser._asdict()})
    return json_reply(hit.document)


@router.get("/files/{id:id}", response_class=Response)
def get_file(context: CurrentRequest, id: Id) -> Response:
    """The file or attachment that holds a document, if all of it is for the same readers."""
    return download(context.require_original(id))


@router.post(
    "/documents",
    openapi_extra={"requestBody": {"required": True, "content": {"application/json": _DOCUMENTS}}},
)
async def add_documents(context: CurrentRequest) -> Count:
    """Insert or replace an array of documents: all, or none. Needs the key."""
    await run_in_threadpool(context.require_operator)  # before a large body is read
    body = await context.request.body()
    return Count(count=await run_in_threadpool(_add, context.index, body))


@router.delete("/documents/{id:id}", status_code=204)
def delete_document(context: CurrentRequest, id: Id) -> None:
    """Delete a document. Needs the key."""
    context.require_operator()
    if not context.index.delete([id]):
        raise NotFoundError


def _add(index: Index, body: bytes) -> int:
    try:
        documents = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"The body is not a JSON array of documents: {error}.") from None
    return index.add(documents if isinstance(documents, list) else [documents])
