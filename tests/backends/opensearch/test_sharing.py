"""What several folders and processes share: one index, and a node's room for points in time."""

import shutil
from contextlib import contextmanager

import httpx
import pytest

import findry
from findry.cli import main

pytestmark = pytest.mark.cluster

TEXTS = ["solar panel roof", "solar panel grid", "bread flour oven", "bread flour yeast"]


def test_a_copy_of_the_folder_reads_but_cannot_write(make, tmp_path):
    index = make(*TEXTS)
    index.train("lsi")
    copy = findry.open(shutil.copytree(index.path, tmp_path / "copy"))
    for write in (lambda: copy.train("lsi", size=1), lambda: copy.delete(["a"]), copy.compact):
        with pytest.raises(findry.LockedError, match="is a copy of"):
            write()
    index.add([{"id": "e", "text": "roof"}])
    assert copy.search("oven").ids == index.search("oven", pipeline="lsi").ids[:1] == ["c"]


def test_a_folder_may_be_renamed_or_restored(make, tmp_path):
    index = make(*TEXTS)
    index.train("lsi")
    shutil.copytree(index.path, tmp_path / "saved")
    moved = findry.open(index.path.rename(tmp_path / "moved"))
    moved.train("lsi", size=1)
    shutil.rmtree(moved.path)
    restored = findry.open(tmp_path / "saved")
    restored.add([{"id": "e", "text": "roof"}])
    assert restored.search("oven", pipeline="lsi").ids[0] == "c"


def test_a_copy_can_take_over_and_the_first_folder_is_then_refused(make, tmp_path):
    index = make(*TEXTS)
    copy = shutil.copytree(index.path, tmp_path / "copy")
    assert main(["index", "--take-over", "--index", str(copy)]) == 0
    assert findry.open(copy).delete(["a"]) == 1
    with pytest.raises(findry.LockedError, match="is a copy of"):
        index.delete(["b"])


@contextmanager
def room_for(url, shards):
    def allow(count):
        body = {"transient": {"search.max_open_pit_context": count}}
        httpx.put(f"{url}/_cluster/settings", json=body, timeout=60).raise_for_status()

    allow(shards)
    try:
        yield
    finally:
        allow(None)


def test_many_shards_stay_within_a_nodes_points_in_time(cluster, tmp_path):
    index, results = findry.create(tmp_path / "index", "en", cluster=cluster(shards=40)), []
    for number in range(10):
        index.add([{"id": number, "text": "solar"}])
        results.append(index.search("solar", pipeline="bm25"))
    assert [len(found) for found in results] == list(range(1, 11))
    points = httpx.get(f"{cluster.url}/_search/point_in_time/_all", timeout=60).json()["pits"]
    assert sum(len(point["pit_id"]) > 2000 for point in points) <= 2  # an id lists its shards


def test_a_node_with_no_room_for_a_point_in_time_still_answers(make, cluster):
    index = make(*TEXTS)
    with room_for(cluster.url, 0):
        index.add([{"id": "e", "text": "oven"}])
        assert [hit.snippet.text for hit in index.search("oven")] == ["oven", TEXTS[2]]
