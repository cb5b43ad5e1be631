"""`findry serve`, as a real process."""

import json
import shutil
import socket
import subprocess
import sys
import time
from urllib.parse import urlsplit

import httpx
import pytest
from serving import KEY, PASSWORD, eventually, running_server

import findry
from findry.cli import main

OPERATOR = {"Authorization": f"Bearer {KEY}"}


def test_it_indexes_follows_and_logs_nothing_private(folder, tmp_path):
    for at in range(20):
        folder.write(
            f"{at}.md", f"# Note {at}\n\n" + ("solar panel roof", "wind turbine blade")[at % 2]
        )
    with running_server(folder, cwd=tmp_path) as server, httpx.Client(base_url=server.url) as web:
        assert urlsplit(server.url).hostname == "127.0.0.1"
        assert web.get("/api/search?q=turbines").json()["total"] == 0
        assert "Search 20 documents" in web.get(server.address, follow_redirects=True).text
        assert web.get("/api/search?q=turbines").json()["total"] == 10
        folder.write("caf\udce9.txt", "a name that is not UTF-8")
        eventually(lambda: web.get("/api/search?q=name").json()["total"] == 1)
        assert web.head("/").status_code == 200
        folder.write("new.txt", "a heliostat")
        eventually(lambda: web.get("/api/search?q=heliostat").json()["total"] == 1)
        eventually(lambda: "<circle" in web.get("/map").text)
        account = {"name": "zelda", "password": PASSWORD, "email": "zelda@example.org"}
        token = web.post("/api/accounts", json=account).json()["token"]
        web.get("/api/search?q=heliostat&limit=x", headers={"Authorization": f"Bearer {token}"})
        server.terminate()
        log = server.stdout.read()
        assert server.wait() == 0
    assert not any(word in log for word in ("heliostat", "zelda", token, KEY, "127.0.0.1"))


def test_health_fails_while_a_source_is_out_of_step(folder, tmp_path):
    file = folder.write("rows.jsonl", '{"id": "a", "text": "solar"}')
    with running_server(file, cwd=tmp_path) as server, httpx.Client(base_url=server.url) as web:
        assert web.get("/api/health").json() == {"status": "ok"}
        file.write_text("{broken")
        eventually(lambda: web.get("/api/health").status_code == 503)
        assert "rows.jsonl" not in web.get("/api/health").text
        assert "rows.jsonl" in web.get("/api/health", headers=OPERATOR).text
        file.write_text('{"id": "a", "text": "wind"}')
        eventually(lambda: web.get("/api/health").status_code == 200)


def test_a_local_program_cannot_choose_its_own_address(index, tmp_path):
    def statuses(*options):
        with running_server("--index", index.path, *options, cwd=tmp_path) as server:
            return {
                httpx.post(
                    f"{server.url}/api/sessions",
                    json={"name": f"name{number}", "password": PASSWORD},
                    headers={"X-Forwarded-For": f"203.0.113.{number}"},
                ).status_code
                for number in range(21)
            }

    assert statuses() == {401, 429}
    assert statuses("--trusted-proxy", "127.0.0.0/8") == {401}


def test_sigterm_finishes_an_open_write(index, tmp_path):
    body = json.dumps([{"id": f"new{at}", "text": "wind"} for at in range(1000)]).encode()
    with running_server("--index", index.path, cwd=tmp_path) as server:
        address = ("127.0.0.1", urlsplit(server.url).port)
        with socket.create_connection(address) as connection:
            connection.sendall(
                f"POST /api/documents HTTP/1.1\r\nHost: localhost\r\n"
                f"Authorization: Bearer {KEY}\r\n"
                f"Expect: 100-continue\r\nContent-Length: {len(body)}\r\n\r\n".encode()
            )
            assert b"100 Continue" in connection.recv(1000)
            server.terminate()
            time.sleep(0.5)
            connection.sendall(body)
            assert b"200 OK" in connection.recv(1000)
        assert server.wait() == 0
    assert index.search("wind").total == 1000


def test_a_port_in_use_is_named_before_anything_is_indexed(folder, tmp_path, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert main(["serve", str(folder), "--port", port, "--index", str(tmp_path / "new")]) == 1
    assert f"port {port}" in capsys.readouterr().err and not (tmp_path / "new").exists()


def test_judgments_are_not_written_where_they_would_be_served(folder, capsys):
    assert main(["serve", str(folder), "--judgments", str(folder / "marks.csv")]) == 2
    assert "would be served" in capsys.readouterr().err


def test_the_printed_key_is_the_one_that_the_server_wants(index, serve, monkeypatch, capsys):
    monkeypatch.delenv("FINDRY_KEY")
    visitor = serve()()
    assert visitor.get("/api/info", headers=OPERATOR).status_code == 401 and not index.has_people
    main(["users", "key", "--index", str(index.path)])
    key = capsys.readouterr().out.strip()
    assert visitor.get("/api/info", headers={"Authorization": f"Bearer {key}"}).status_code == 200


@pytest.mark.slow
@pytest.mark.parametrize("role", ["visitor", "member", "operator"])
def test_generated_requests_find_no_server_error(index, tmp_path, role):
    accounts = index.people.accounts
    token = accounts.open_session(accounts.add("ada", PASSWORD), 3600) if role == "member" else KEY
    with running_server("--index", index.path, cwd=tmp_path) as server:
        run = subprocess.run(
            [
                shutil.which("schemathesis", path=f"{sys.prefix}/bin"),
                *("run", f"{server.url}/api/openapi.json", "--seed", "1", "--max-examples", "40"),
                *("--checks", "not_a_server_error,response_schema_conformance"),
                *("--phases", "coverage,fuzzing", "--exclude-operation-id", "close_session"),
                *(() if role == "visitor" else ("--header", f"Authorization: Bearer {token}")),
            ],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
    assert run.returncode == 0, run.stdout[-5000:]
    findry.open(index.path).check()


def test_the_application_is_made_as_the_manual_writes_it(index):
    script = (
        "import findry, sys; index = findry.open(sys.argv[1]);"
        "options = findry.server.options.Options(name='Acme');"
        "print(findry.server.app.create_app(index, options).title)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, index.path]) == b"Acme API\n"
