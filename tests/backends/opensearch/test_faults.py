"""What OpenSearch does when things go wrong, played by a proxy before the real one."""

import json

import httpx
import pytest
from serving import Client

import findry
from findry.backends.opensearch import bulk, point_in_time
from findry.backends.opensearch.mapping import digest
from findry.cli import main
from findry.server.app import create_app

pytestmark = pytest.mark.cluster

DOCUMENTS = [{"id": id, "text": "solar"} for id in "abc"]


@pytest.fixture
def index(proxy, tmp_path, monkeypatch):
    monkeypatch.setattr(bulk, "PATIENCE_SECONDS", 1)
    return findry.create(tmp_path / "index", "en", cluster=proxy.address)


def refusing(ids, status, times=100):
    """Answers 200 to a bulk request, in which these documents fail the first few times."""
    refusals = iter(range(times))

    def meddle(path, body, forward):
        if not path.endswith("_bulk") or next(refusals, None) is None:
            return forward(body)
        lines = body.splitlines()
        pairs = list(zip(lines[::2], lines[1::2], strict=True))
        is_refused = [json.loads(action)["index"]["_id"] in map(digest, ids) for action, _ in pairs]
        passed = b"".join(
            b"%s\n%s\n" % pair for pair, no in zip(pairs, is_refused, strict=True) if not no
        )
        items = iter(forward(passed)[1]["items"] if passed else ())
        failure = {
            "index": {"status": status, "error": {"type": "trouble", "reason": "for a test"}}
        }
        return 200, {"items": [failure if no else next(items) for no in is_refused]}

    return meddle


@pytest.mark.parametrize("status", [400, 429])
def test_a_partial_write_names_exactly_the_ids_that_failed(index, proxy, status):
    passing, proxy.meddle = proxy.meddle, refusing("b", status)
    with pytest.raises(findry.PartialWriteError, match="for a test") as caught:
        index.add(DOCUMENTS)
    assert (list(caught.value.failed), index.search("solar").ids) == (["b"], ["a", "c"])
    proxy.meddle = passing
    index.add(DOCUMENTS)
    assert index.search("solar").ids == ["a", "b", "c"]


def test_a_sync_tries_a_failed_file_again(index, proxy, folder):
    folder.write("a.md", "solar")
    index.sync(folder)
    folder.write("a.md", "wind")
    proxy.meddle = refusing(["a.md"], 400, times=1)
    with pytest.raises(findry.PartialWriteError):
        index.sync(folder)
    assert index.search("solar").ids == ["a.md"]
    assert index.sync(folder).updated == 1 and index.search("wind").ids == ["a.md"]


def test_a_busy_cluster_is_asked_again(index, proxy, monkeypatch):
    monkeypatch.setattr(bulk, "PATIENCE_SECONDS", 30)
    some_items, statuses = refusing("ab", 429, times=2), iter([429, 200] * 100)
    proxy.meddle = lambda *request: some_items(*request) if next(statuses) == 200 else (429, {})
    index.add(DOCUMENTS[:1])
    assert index.search("solar", pipeline="bm25").ids == ["a"]


def test_a_document_too_large_for_the_cluster_fails_alone(index, proxy):
    proxy.meddle = lambda path, body, forward: (413, {}) if len(body) > 50_000 else forward(body)
    with pytest.raises(findry.PartialWriteError, match="so large") as caught:
        index.add([*DOCUMENTS, {"id": "book", "text": "solar " * 10_000}])
    assert (list(caught.value.failed), len(index)) == (["book"], 3)


@pytest.mark.parametrize(
    "harm",
    [
        {"timed_out": True},
        {"_shards": {"total": 2, "successful": 1, "failed": 1}},
        {"_shards": {"total": 2, "successful": 1, "failed": 0}},
        {"_shards": {"total": 1, "successful": 1, "failed": 0}},
    ],
)
@pytest.mark.parametrize("ending", ["/_search", "/_msearch"])
def test_a_short_answer_is_an_error(index, proxy, monkeypatch, harm, ending):
    def meddle(path, body, forward):
        status, reply = forward(body)
        if path == ending:
            reply.get("responses", [reply])[0].update(harm)
        return status, reply

    index.add(DOCUMENTS)
    monkeypatch.setattr(point_in_time, "READ_SECONDS", 1)
    proxy.meddle = meddle
    with pytest.raises(findry.ClusterError, match=r"part of an answer|left out a shard"):
        index.search("solar")


def test_round_trips_do_not_grow_with_words_or_hits(index, proxy):
    words = [f"word{first}{second}" for first in "abcdef" for second in "ghijklm"]
    index.add({"id": at, "text": " ".join(words[at % 20 :])} for at in range(120))
    len(index)
    trips = []
    for query, limit in [
        ("wordag", 1),
        (" ".join(words[1:]), 50),
        ("wrodag wordbhh", 10),
        ("wordag", 1),
    ]:
        proxy.paths.clear()
        for hit in (results := index.search(query, limit)):
            hit.to_dict(explains=True)
        assert results.total
        trips.append(len(proxy.paths))
    assert trips[1] <= trips[0] <= 8 and trips[2] <= 8 and trips[3] == 3


def test_an_index_that_findry_did_not_make_is_never_touched(make, cluster, tmp_path):
    index = make("solar")
    url = f"{cluster.url}/{index.info()['cluster'].rpartition('/')[2]}"
    httpx.delete(url, timeout=60)
    httpx.put(f"{url}/_doc/1?refresh", json={"text": "somebody else's"}, timeout=60)
    for call in (
        lambda: index.add(DOCUMENTS),
        lambda: index.delete(filter="id:*"),
        lambda: len(findry.open(index.path)),
    ):
        with pytest.raises(findry.ClusterError, match="no longer has the index"):
            call()
    with pytest.raises(findry.IndexExistsError):
        findry.create(tmp_path / "new", cluster=url)
    assert httpx.get(f"{url}/_count").json()["count"] == 1 and not (tmp_path / "new").exists()


def test_results_outlive_their_point_in_time(make, cluster):
    results = make("solar power").search("solar", pipeline="bm25")
    httpx.delete(f"{cluster.url}/_search/point_in_time/_all")
    assert results[0].snippet.text == "solar power"


def test_what_an_interrupted_write_had_sent_shows_at_once(index, monkeypatch):
    def send_and_stop(self, batches):
        real(self, batches)
        raise KeyboardInterrupt

    real = bulk.Bulk.send
    monkeypatch.setattr(bulk.Bulk, "send", send_and_stop)
    with pytest.raises(KeyboardInterrupt):
        index.add(DOCUMENTS)
    assert len(index) == 3


def test_health_follows_the_cluster(index, proxy, monkeypatch):
    monkeypatch.setattr(point_in_time, "READ_SECONDS", 1)
    client = Client(create_app(index))
    assert client.get("/api/health").status_code == 200
    proxy.meddle = lambda *_: (503, {})
    assert client.get("/api/health").status_code == 503


def test_the_nodes_can_change_but_only_to_those_with_the_index(
    index, proxy, cluster, listen, folder
):
    def index_with(address):
        return main(["index", str(folder), "--index", str(index.path), "--cluster", address])

    folder.write("a.md", "solar")
    name = proxy.address.rpartition("/")[2]
    with listen(lambda *_: (404, {"error": {"type": "index_not_found_exception"}})) as other:
        assert (index_with(f"{other}/{name}"), index_with(f"{cluster.url}/other")) == (1, 2)
    assert index_with(f"{cluster.url}/{name}") == 0
    proxy.paths.clear()
    assert (findry.open(index.path).search("solar").ids, proxy.paths) == (["a.md"], [])
