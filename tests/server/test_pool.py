"""A busy `findry serve` hands searches to workers, and nobody can tell."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
from serving import KEY, PASSWORD, eventually, running_server


def workers_of(server):
    return Path(f"/proc/{server.pid}/task/{server.pid}/children").read_text().split()


def bytes_written(pid):
    return int(Path(f"/proc/{pid}/io").read_text().split()[3])


def has_ended(pid):
    try:
        return ") Z " in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return True


def test_workers_give_the_same_answers_and_may_die(index, tmp_path):
    accounts = index.people.accounts
    token = accounts.open_session(accounts.add("ada", PASSWORD, groups=["board"]), 3600)
    callers = [{}, {"Authorization": f"Bearer {token}"}, {"Host": "evil.example"}]
    operator = {"Authorization": f"Bearer {KEY}"}
    with (
        running_server("--index", index.path, "--workers", 1, cwd=tmp_path) as server,
        httpx.Client(base_url=server.url, timeout=60) as web,
        ThreadPoolExecutor(8) as threads,
    ):

        def ask(headers):
            reply = web.get("/api/search?q=solar&record=false", headers=headers)
            return reply.status_code, reply.headers["content-security-policy"], reply.text

        def a_worker_answers():
            assert list(threads.map(ask, callers * 4)) == expected * 4
            before = [(pid, bytes_written(pid)) for pid in workers_of(server)]
            body = ask({})[2]
            return any(bytes_written(pid) >= count + len(body) for pid, count in before)

        def searches_counted():
            lines = web.get("/metrics", headers=operator).text.splitlines()
            counts = (line for line in lines if "_count{" in line)
            return sum(float(line.split()[-1]) for line in counts if '"search"' in line)

        callers.append({"Authorization": f"Bearer {server.token}"})
        expected = list(map(ask, callers))
        assert len(set(expected)) == len(callers) and not workers_of(server)
        eventually(a_worker_answers)
        os.kill(int(workers_of(server)[0]), signal.SIGKILL)
        assert ask({}) == expected[0]
        eventually(a_worker_answers)

        counted = searches_counted()
        new = {"id": "new", "text": "heliostat", "access": "public"}
        web.post("/api/documents", json=[new], headers=operator)
        assert web.get("/api/search?q=heliostat").json()["total"] == 1
        assert searches_counted() == counted + 1

        (worker,) = workers_of(server)
        server.kill()
        eventually(lambda: has_ended(worker))
