"""MCP, with the official client, on standard input and over HTTP."""

import asyncio
import json
import sys

import httpx2
import mcp
from mcp.client.streamable_http import streamable_http_client
from serving import KEY, PASSWORD, running_server

from findry.server.authorized_search import AuthorizedSearch
from findry.server.mcp.replies import MAX_REPLY_BYTES
from findry.server.mcp.tools import mcp_server


def test_mcp_searches_and_fetches_for_an_audience(index):
    index.add([{"id": "long", "text": "wind " * 5000}])
    arguments = ["-m", "findry", "mcp", "--index", str(index.path), "--group", "members"]

    async def talk():
        async with mcp.Client(
            mcp.StdioServerParameters(command=sys.executable, args=arguments)
        ) as client:
            names = [tool.name for tool in (await client.list_tools()).tools]
            calls = [
                ("search", {"query": "What about solar?"}),
                ("fetch", {"id": "open"}),
                ("fetch", {"id": "long", "offset": 20_000}),
                ("fetch", {"id": "boardid"}),
                ("search", {"query": "solar", "filter": "colour:red"}),
                ("search", {"query": "solar", "limt": 1}),
            ]
            return names, [await client.call_tool(*call) for call in calls]

    names, (found, short, long, hidden, wrong, unknown) = asyncio.run(talk())
    assert names == ["search", "fetch", "filters"]
    assert {one["id"] for one in found.structured_content["results"]} == {"open", "plain", "club"}
    assert short.structured_content["text"] == "solar power on roofs"
    assert (len(long.structured_content["text"]), long.structured_content["next_offset"]) == (
        5000,
        None,
    )
    assert hidden.is_error and "no such document" in hidden.content[0].text
    assert wrong.is_error and "colour" in wrong.content[0].text
    assert unknown.is_error and 'Did you mean "limit"' in unknown.content[0].text
    expected = index.view(["members"]).search("What about solar?", syntax=False).to_dict()
    assert found.structured_content.items() >= json.loads(json.dumps(expected)).items()


async def test_over_http_each_caller_reads_what_the_api_would_give_them(index, tmp_path):
    accounts = index.people.accounts
    member = accounts.open_session(accounts.add("ada", PASSWORD), 3600)

    async def talk(url, token):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        async with (
            httpx2.AsyncClient(headers=headers) as web,
            mcp.Client(streamable_http_client(f"{url}/mcp", http_client=web)) as client,
        ):
            found = await client.call_tool("search", {"query": "solar"})
            expected = (await web.get(f"{url}/api/search?q=solar")).json()["hits"]
            assert [hit["id"] for hit in found.structured_content["hits"]] == [
                hit["id"] for hit in expected
            ]
            replies = [found, await client.call_tool("filters", {})]
            replies += [await client.call_tool("fetch", {"id": id}) for id in ("club", "boardid")]
            return json.dumps([reply.model_dump(mode="json") for reply in replies])

    with running_server("--index", index.path, cwd=tmp_path) as server:
        callers = [talk(server.url, token) for token in ("", member, KEY)]
        visitor, signed_in, operator = await asyncio.gather(*callers)
        async with httpx2.AsyncClient() as web:
            refused = await web.post(
                f"{server.url}/mcp", headers={"Authorization": "Bearer no"}, json={}
            )
    assert refused.status_code == 401
    for id, may_read in (("club", [False, True, True]), ("boardid", [False, False, True])):
        text = index.get(id)["text"]
        assert [text in replies for replies in (visitor, signed_in, operator)] == may_read


async def test_replies_have_fields_and_a_bounded_size(make):
    wide = {f"field {at}": "é" * 250 for at in range(300)}
    index = make(
        *(
            {"id": at, "year": 2020 + at % 2, "text": "solar " + "太陽光 " * 9000, "v": [1] * 500}
            | wide
            for at in range(40)
        ),
        vector_field="v",
    )
    async with mcp.Client(mcp_server(lambda: AuthorizedSearch(index))) as client:
        calls = [
            ("search", {"query": "solar", "limit": 100, "fields": "*"}),
            ("fetch", {"id": "0"}),
            ("filters", {}),
        ]
        found, fetched, filters = [
            (await client.call_tool(*call)).structured_content for call in calls
        ]
    for reply in (found, fetched, filters):
        assert (
            len(json.dumps(reply, ensure_ascii=False, separators=",:").encode()) <= MAX_REPLY_BYTES
        )
    assert 0 < found["next_offset"] == len(found["results"]) < 40
    assert found["results"][0]["fields"]["year"] == 2020 and "v" not in fetched["metadata"]
    assert fetched["next_offset"] == len(fetched["text"])


async def test_filters_lists_what_the_caller_can_filter_by(make):
    index = make(
        {"year": 2020, "text": "solar"}, {"year": 2020}, {"merger": "acme", "access": "board"}
    )
    async with mcp.Client(mcp_server(lambda: AuthorizedSearch(index.view()))) as client:
        fields = (await client.call_tool("filters", {})).structured_content["fields"]
    assert list(fields) == ["lang", "year"]
    assert fields["year"] == {
        "types": ["number"],
        "distinct": 1,
        "commonest": [{"value": 2020, "count": 2}],
    }
