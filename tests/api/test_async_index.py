"""`AsyncIndex`."""

import asyncio
import threading

import pytest

import findry
from findry.backends.local.snapshot import LocalSnapshot
from findry.backends.opensearch.connection import Connection
from findry.backends.segment.doc_store import DocStore

pytestmark = pytest.mark.contract


async def test_nothing_is_read_on_the_loop(make, monkeypatch):
    index, threads = (
        findry.AsyncIndex(make({"title": "Sun", "text": "solar", "shop": "north"})),
        set(),
    )

    def watched(real):
        return lambda *given, **options: (
            threads.add(threading.current_thread()) or real(*given, **options)
        )

    for owner, name in ((DocStore, "read"), (LocalSnapshot, "_planner"), (Connection, "send")):
        monkeypatch.setattr(owner, name, watched(getattr(owner, name)))
    for results in (
        await index.search("solarr", facets=["shop"]),
        *await index.search_many(["solar"]),
    ):
        (hit,) = results
        assert (hit.document["shop"], hit.snippet.text, hit.title.text) == ("north", "solar", "Sun")
        assert (hit.url, hit.duplicates, hit.labels, results.ids) == (None, [], {}, ["a"])
        assert results.to_dict()["total"] == 1
    assert (await index.passages("solar"))[0].fields["shop"] == "north"
    assert threads and threading.current_thread() not in threads


async def test_it_writes_and_has_views(tmp_path):
    async with await findry.AsyncIndex.open(tmp_path / "index", create=True) as index:
        await asyncio.gather(*(index.add([{"id": at, "text": "solar"}]) for at in range(3)))
        await index.update([{"id": 0, "access": "board"}])
        view = index.view()
        assert (await index.count(), await view.count(), await view.get(0)) == (3, 2, None)
        assert sorted([document["id"] async for document in view]) == [1, 2]
        with pytest.raises(findry.UsageError, match="only reads"):
            await view.delete([1])
    with pytest.raises(findry.UsageError, match="closed"):
        await index.search("solar")


def test_it_has_every_call_of_an_index():
    calls = {
        name
        for name in dir(findry.Index)
        if name[0] != "_" and callable(getattr(findry.Index, name))
    }
    assert calls - set(dir(findry.AsyncIndex)) == {"run", "run_for_passages", "snapshot"}
