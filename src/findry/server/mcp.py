"""Search and fetch as tools for a language model, by the Model Context Protocol."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from findry import __version__
from findry.api.view import View
from findry.errors import FindryError
from findry.server.authorized_search import AuthorizedSearch, harmless_url
from findry.server.limits import Id, Text

_PASSAGE_WORDS, _FETCHED_CHARACTERS = 120, 20_000
_FILTER_HELP = "Tests on fields, such as: year:>2020 lang:de"


def mcp_server(view: View) -> MCPServer:
    server = MCPServer("findry", version=__version__, log_level="CRITICAL")
    tool = server.tool(annotations=ToolAnnotations(read_only_hint=True, open_world_hint=False))

    @tool
    def search(
        query: Text,
        limit: Annotated[int, Field(ge=1, le=50)] = 10,
        filter: Annotated[Text | None, Field(description=_FILTER_HELP)] = None,
    ) -> dict[str, Any]:
        """Search the documents with plain words or a question. Gives each one's best passage."""
        with _tool_errors():
            results = view.search(query, limit, syntax=False, filter=filter or None)
            found = [
                {
                    "id": hit.id,
                    "title": hit.title.text or hit.id,
                    "url": harmless_url(passage.url),
                    "heading": passage.heading,
                    "page": passage.page,
                    "text": passage.text,
                }
                for hit in results
                for passage in hit.passages(1, _PASSAGE_WORDS)
            ]
            return {"total": results.total, "results": found}

    @tool
    def fetch(id: Id, offset: Annotated[int, Field(ge=0)] = 0) -> dict[str, Any]:
        """Read a document by its id. For more of a long one, call again with `next_offset`."""
        with _tool_errors():
            hit, end = AuthorizedSearch(view).open(id), offset + _FETCHED_CHARACTERS
            text, fields = hit.marked_text().text, hit.document.items()
            return {
                "id": id,
                "title": hit.title.text or id,
                "url": harmless_url(hit.url),
                "text": text[offset:end],
                "next_offset": end if end < len(text) else None,
                "metadata": {
                    name: value for name, value in fields if value != text and name != "sections"
                },
            }

    return server


@contextmanager
def _tool_errors() -> Iterator[None]:
    try:
        yield
    except FindryError as error:
        raise ToolError(str(error)) from None
