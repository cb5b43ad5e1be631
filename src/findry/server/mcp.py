"""Search and fetch as tools for a language model, by the Model Context Protocol."""

from collections.abc import Iterator
from contextlib import contextmanager
from inspect import Parameter, Signature
from typing import Annotated, Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import BeforeValidator, Field

from findry import __version__
from findry.api.request import SearchRequest, options_in, require_known
from findry.api.view import View
from findry.errors import FindryError
from findry.server.authorized_search import AuthorizedSearch, harmless_url
from findry.server.limits import Id, Text
from findry.server.parameters import search_parameters

_PASSAGE_WORDS, _FETCHED_CHARACTERS = 120, 20_000
_NOT_OFFERED = ("pipeline", "quick", "record")


class _StrictServer(MCPServer):
    """Refuses an unknown argument, which the SDK would drop."""

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        for tool in await self.list_tools():
            if tool.name == name:
                with _tool_errors():
                    require_known(arguments, tool.input_schema["properties"])
        return await super().call_tool(name, arguments, context)


def mcp_server(view: View) -> MCPServer:
    server = _StrictServer("findry", version=__version__, log_level="CRITICAL")
    tool = server.tool(annotations=ToolAnnotations(read_only_hint=True, open_world_hint=False))

    def search(query: str, **options: Any) -> dict[str, Any]:
        """Search with plain words or a question. `results` has the best passage of each hit."""
        with _tool_errors():
            authorized = AuthorizedSearch(view)
            answer = authorized.search(SearchRequest(query, **options_in(options)))
            passages = [
                {
                    "id": hit.id,
                    "title": hit.title.text or hit.id,
                    "url": harmless_url(passage.url),
                    "heading": passage.heading,
                    "page": passage.page,
                    "text": passage.text,
                }
                for hit in answer.results
                for passage in hit.passages(1, _PASSAGE_WORDS)
            ]
            return {**authorized.answer_json(query, answer), "results": passages}

    vars(search)["__signature__"] = _search_signature()
    tool(search)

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


def _search_signature() -> Signature:
    """The parameters of the search tool.

    A language model doesn't write Findry's syntax, and may give one value for a list.
    """
    parameters = [Parameter("query", Parameter.KEYWORD_ONLY, annotation=Text)]
    for name, (kind, default) in search_parameters().items():
        if name not in _NOT_OFFERED:
            parameters.append(
                Parameter(
                    name,
                    Parameter.KEYWORD_ONLY,
                    default=False if name == "syntax" else default,
                    annotation=Annotated[kind, BeforeValidator(_listed)] if default == [] else kind,
                )
            )
    return Signature(parameters, return_annotation=dict[str, Any])


def _listed(value: object) -> object:
    return value if isinstance(value, list) else [value] if value else []


@contextmanager
def _tool_errors() -> Iterator[None]:
    try:
        yield
    except FindryError as error:
        raise ToolError(str(error)) from None
