"""The manual's settings for nginx, under a real one."""

import re
import shutil
import socket
import ssl
import subprocess
from pathlib import Path

import httpx
import pytest
from serving import KEY, PASSWORD, eventually, running_server

pytestmark = pytest.mark.slow

MANUAL = Path(__file__).parents[2] / "docs" / "server.md"
TEMPORARY = "".join(
    f"{kind}_temp_path .;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
)


def test_the_site_works_behind_nginx(index, tmp_path):
    if not (nginx := shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")):
        pytest.fail("This test needs nginx.")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    site = f"https://localhost:{port}/search"
    make_key = "openssl req -x509 -nodes -subj /CN=localhost -keyout acme.key -out acme.pem"
    subprocess.run(make_key.split(), cwd=tmp_path, check=True, capture_output=True)
    options = "--index", index.path, "--url", site, "--trusted-proxy", "127.0.0.1"
    with running_server(*options, cwd=tmp_path) as server:
        block = re.search(r"```nginx\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
        block = block.replace("listen 443", f"listen 127.0.0.1:{port}").replace("/etc/ssl/", "")
        block = block.replace("http://127.0.0.1:8700", server.url.removesuffix("/search"))
        (tmp_path / "nginx.conf").write_text(
            f"daemon off; master_process off; pid pid; events {{}} http {{ {TEMPORARY} {block} }}"
        )
        trusting = ssl.create_default_context(cafile=tmp_path / "acme.pem")
        # The caller has an address of its own, or it would be trusted like the proxy.
        caller = httpx.HTTPTransport(verify=trusting, local_address="127.0.0.2")
        with (
            subprocess.Popen([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "errors"]) as proxy,
            httpx.Client(base_url=site, transport=caller, follow_redirects=True) as web,
        ):
            try:
                eventually((tmp_path / "pid").exists)
                assert "unmarkedword" not in web.get("/", params={"q": "solar"}).text
                assert (
                    "unmarkedword"
                    in web.get("/", params={"q": "solar", "token": server.token}).text
                )
                assert all(cookie.secure and cookie.path == "/search" for cookie in web.cookies.jar)
                large = [{"id": "large", "text": "wind " * 10**6}]
                operator = {"Authorization": f"Bearer {KEY}"}
                assert web.post("/api/documents", json=large, headers=operator).json() == {
                    "count": 1
                }
                guesses = [
                    web.post(
                        "/api/sessions",
                        json={"name": f"n{n}", "password": PASSWORD},
                        headers={"X-Forwarded-For": f"10.0.0.{n}"},
                    )
                    for n in range(21)
                ]
                assert guesses[-1].status_code == 429  # so a forged address hides nobody
            finally:
                proxy.terminate()
