"""Requests a second beside Meilisearch, and memory while documents are added, under wrk.

    python benchmarks/server.py CORPUS_FOLDER MEILISEARCH_PROGRAM

Both servers give the top ten with highlighted snippets and a total, for each query in turn.
"""

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote
from urllib.request import Request, urlopen

from engines import read_corpus, read_queries

import findry

KEY, ROUNDS, SECONDS, SOAK_SECONDS = "a-key-for-the-benchmark", 3, 10, 120
OURS, THEIRS = "http://127.0.0.1:8751", "http://127.0.0.1:8752"
SNIPPETS = "limit=10&attributesToRetrieve=id&attributesToCrop=text:32&attributesToHighlight=text"
SCRIPT = """
paths, at = {%s}, 0
function request() at = at %% #paths + 1; return wrk.format("GET", paths[at]) end
"""


def call(url: str, body=None):
    headers = {"Authorization": f"Bearer {KEY}", "Content-Type": "application/json"}
    with urlopen(Request(url, body and json.dumps(body).encode(), headers)) as reply:
        return json.load(reply)


@contextmanager
def serving(command: list, health: str, folder: Path) -> Iterator[subprocess.Popen]:
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(
        command, cwd=folder, env=os.environ | {"FINDRY_KEY": KEY}, **quiet
    ) as process:
        try:
            while process.poll() is None:
                with suppress(OSError):
                    call(health)
                    break
                time.sleep(0.2)
            yield process
        finally:
            process.terminate()


def load(url: str, script: Path, clients: int, seconds: int) -> subprocess.Popen:
    command = ["wrk", "-t1", f"-c{clients}", f"-d{seconds}s", "--timeout", "10s", "-s", script, url]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def rate(process: subprocess.Popen) -> float:
    output = process.communicate()[0]
    if "Non-2xx" in output or "Socket errors" in output:
        raise SystemExit(f"Some requests failed:\n{output}")
    return float(re.search(r"Requests/sec:\s*([\d.]+)", output)[1])


def megabytes(process: subprocess.Popen) -> int:
    """Of the server and its workers together, less mapped files."""
    workers = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    statuses = (Path(f"/proc/{pid}/status").read_text() for pid in (process.pid, *workers))
    return sum(int(re.search(r"RssAnon:\s*(\d+)", status)[1]) for status in statuses) // 1000


def race(folder: Path, program: str, documents: list[dict], scripts: dict[str, Path]) -> None:
    command = [program, "--no-analytics", "--http-addr", THEIRS[7:], "--log-level", "OFF"]
    with serving([*command, "--http-payload-size-limit", "1GB"], f"{THEIRS}/health", folder):
        task = call(f"{THEIRS}/indexes/corpus/documents?primaryKey=id", documents)["taskUid"]
        while (status := call(f"{THEIRS}/tasks/{task}")["status"]) in ("enqueued", "processing"):
            time.sleep(1)
        if status != "succeeded":
            raise SystemExit("Meilisearch didn't index the corpus.")
        rounds = [
            [rate(load(url, scripts[url], 8, SECONDS)) for url in (OURS, THEIRS)]
            for _ in range(ROUNDS + 1)
        ]
        ours, theirs = sorted(rounds[1:], key=lambda pair: pair[0] / pair[1])[ROUNDS // 2]
        version = call(f"{THEIRS}/version")["pkgVersion"]
    print(
        f"Findry {ours:,.0f} a second, Meilisearch {version} {theirs:,.0f}: {ours / theirs:.2f}×",
        flush=True,
    )


def soak(server: subprocess.Popen, documents: list[dict], script: Path) -> None:
    clients, added, memory = load(OURS, script, 32, SOAK_SECONDS), 0, []
    while clients.poll() is None:
        batch = [one | {"id": f"new{one['id']}"} for one in documents[added : added + 20]]
        added += call(f"{OURS}/api/documents", batch)["count"]
        memory.append(megabytes(server))
        time.sleep(0.2)
    quarters = [
        statistics.median(memory[at * len(memory) // 4 :][: len(memory) // 4]) for at in range(4)
    ]
    print(f"32 clients: {rate(clients):,.0f} a second, and none failed")
    print(f"Meanwhile {added:,} documents were added, in {len(memory)} writes")
    print("Megabytes in each quarter of the run:", *quarters)


def main(corpus: Path, program: str, folder: Path) -> None:
    documents = [
        {"id": str(at), "text": one["text"]} for at, one in enumerate(read_corpus(corpus, "text"))
    ]
    findry.create(folder / ".findry", "en").add(documents)
    scripts = {OURS: folder / "ours.lua", THEIRS: folder / "theirs.lua"}
    for url, path in {OURS: "/api/search?", THEIRS: f"/indexes/corpus/search?{SNIPPETS}&"}.items():
        scripts[url].write_text(
            SCRIPT % ",".join(f'"{path}q={quote(text)}"' for text in read_queries(corpus))
        )
    command = [
        sys.executable,
        "-m",
        "findry",
        "serve",
        "--open-documents",
        "--port",
        OURS.rpartition(":")[2],
    ]
    with serving(command, f"{OURS}/api/health", folder) as server:
        race(folder, program, documents, scripts)
        soak(server, documents, scripts[OURS])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), sys.argv[2], Path(scratch))
