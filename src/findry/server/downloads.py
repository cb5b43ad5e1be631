"""Sends a document's original file."""

from collections.abc import Iterator
from functools import partial
from typing import IO, TYPE_CHECKING
from urllib.parse import quote

from starlette.responses import FileResponse, Response, StreamingResponse

from findry.server.authorized_search import NotFoundError
from findry.server.previews.drawing import is_pdf

if TYPE_CHECKING:
    from findry.ingest.sync.originals import Original

_SANDBOX = "sandbox; default-src 'none'"
# A browser's PDF viewer has an origin of its own, and won't start in a sandbox.
_VIEWER = "default-src 'none'; object-src 'self'; style-src 'unsafe-inline'; frame-ancestors 'none'"
_BLOCK = 2**16


def download(original: "Original", shows_pdf: bool = False) -> Response:
    """An original, under a type and a policy that no browser will run.

    With `shows_pdf`, a PDF is for the browser's own viewer instead.
    """
    if not (stream := original.open()):
        raise NotFoundError
    is_shown = shows_pdf and is_pdf(stream.read(_BLOCK))
    media_type = "application/pdf" if is_shown else "application/octet-stream"
    disposition = "inline" if is_shown else "attachment"
    headers = {"Content-Security-Policy": _VIEWER if is_shown else _SANDBOX}
    if original.path:
        stream.close()
        return FileResponse(
            original.path,
            headers=headers,
            media_type=media_type,
            filename=original.name,
            content_disposition_type=disposition,
        )
    stream.seek(0)
    headers["Content-Disposition"] = f"{disposition}; filename*=utf-8''{quote(original.name)}"
    return StreamingResponse(_blocks_of(stream), 200, headers, media_type)


def _blocks_of(stream: IO[bytes]) -> Iterator[bytes]:
    with stream:
        yield from iter(partial(stream.read, _BLOCK), b"")
