"""Three real nodes, of which one is killed."""

import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from threading import Event

import httpx
import pytest

import findry

pytestmark = pytest.mark.cluster

SCRIPT = Path(__file__).parents[3] / "scripts/cluster.sh"


@pytest.fixture
def control(cluster):
    folder = os.environ.get("FINDRY_TEST_CLUSTER_FOLDER")
    if not folder or os.environ["FINDRY_TEST_CLUSTER"].count(",") != 2:
        pytest.skip("It needs three nodes that it may kill. `make cluster-test` starts them.")

    def control(action, number):
        subprocess.run([SCRIPT, action, folder, str(number)], check=True, stdout=subprocess.DEVNULL)

    yield control
    control("start", 3)


@pytest.mark.parametrize("is_manager", [False, True])
def test_no_acknowledged_document_is_lost_and_no_result_is_short(
    cluster, control, tmp_path, is_manager
):
    index = findry.create(tmp_path / "index", "en", cluster=cluster(shards=3))
    index.add({"id": f"old{at}", "text": "solar"} for at in range(300))
    httpx.get(f"{cluster.url}/_cluster/health?wait_for_status=green", timeout=60).raise_for_status()
    nodes = httpx.get(f"{cluster.url}/_cat/nodes?format=json").json()
    victim = next(one["name"] for one in nodes if (one["cluster_manager"] == "*") == is_manager)
    acknowledged, totals, errors, stop = [], [], [], Event()

    def write():
        for batch in count():
            ids = {f"new{batch}-{at}" for at in range(200)}
            try:
                index.add({"id": id, "text": "wind"} for id in ids)
            except findry.PartialWriteError as error:
                ids -= error.failed.keys()
            except findry.ClusterError:
                ids = ()
            acknowledged.extend(ids)
            if stop.is_set():
                return

    def search():
        while not stop.is_set():
            try:
                results = index.search("solar", 1000, pipeline="bm25")
                totals.append((len(results), results.total))
            except findry.ClusterError as error:
                errors.append(error)

    def wait_for_more():
        written, searched, deadline = len(acknowledged), len(totals), time.monotonic() + 120
        while len(acknowledged) < written + 1000 or len(totals) < searched + 10:
            assert time.monotonic() < deadline, errors
            time.sleep(0.05)

    with ThreadPoolExecutor() as pool:
        running = [pool.submit(write), pool.submit(search)]
        try:
            wait_for_more()
            control("kill", victim.removeprefix("node"))
            wait_for_more()
        finally:
            stop.set()
    for one in running:
        one.result()
    print(f"{len(acknowledged)} acknowledged, {len(totals)} searches, {len(errors)} errors")
    assert set(totals) == {(300, 300)}
    assert set(acknowledged) <= {one["id"] for one in findry.open(index.path)}
