"""Clients and real servers, for the tests of the web server."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager

from fastapi.testclient import TestClient

KEY = "the-operators-key-for-tests"
TOKEN = "the-token-of-the-printed-address"
PASSWORD = "correct horse"
FILLER = "Opening words that anybody is welcome to read before they have an account here. "
DOCUMENTS = [
    {
        "id": "open",
        "title": "Solar panels",
        "text": "solar power on roofs",
        "access": "public",
        "kind": "guide",
    },
    {"id": "plain", "title": "Solar memo", "text": "solar unmarkedword notes", "kind": "memo"},
    {
        "id": "club",
        "title": "Solar club",
        "text": FILLER * 12 + "The solar password is slowly memberword quickly.",
        "access": "members",
        "kind": "memberkind",
        "url": "https://example.org/memberurl",
        "salary": 123456,
    },
    {
        "id": "boardid",
        "title": "Solar boardtitle",
        "text": "solar boardword",
        "access": "board",
        "kind": "boardkind",
        "boardfield": 1,
    },
    {"id": "oddid", "title": "Solar oddtitle", "text": "solar oddword", "access": {"odd": True}},
]


class Client(TestClient):
    """Someone with a browser and a program of their own."""

    def __init__(self, app, base_url="http://127.0.0.1:8700"):
        super().__init__(app, base_url)
        self.expects_faults = False

    def request(self, *arguments, **options):
        reply = super().request(*arguments, **options)
        assert self.expects_faults or reply.status_code != 500, reply.url
        return reply

    def token(self, path="/sign-in"):
        return re.search(r'name="token" value="(\w+)"', self.get(path).text)[1]

    def submit(self, path, **fields):
        data = {"token": self.token(), **fields}
        return self.post(path, data=data, headers={"Accept": "text/html"}, follow_redirects=False)

    def sign_in(self, name):
        assert self.submit("/sign-in", name=name, password=PASSWORD).status_code == 303
        self.headers["Authorization"] = f"Bearer {self.cookies['findry_session']}"
        return self

    def operate(self):
        assert self.submit("/operator/key", key=KEY).status_code == 303
        self.headers["Authorization"] = f"Bearer {KEY}"
        return self

    def ids(self, q, **parameters):
        reply = self.get("/api/search", params={"q": q, **parameters})
        assert reply.status_code == 200, reply.text
        return [hit["id"] for hit in reply.json()["hits"]]


@contextmanager
def running_server(*arguments, cwd):
    """Gives the process of `findry serve`, with the `address` that it printed.

    That is the server's `url`, and then its `token`.
    """
    command = [sys.executable, "-m", "findry", "serve", *map(str, arguments), "--port", "0"]
    with subprocess.Popen(
        command,
        cwd=cwd,
        env=os.environ | {"FINDRY_KEY": KEY},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        try:
            said = ""
            while not (found := re.search(r"http://\S+", said)):
                said += (line := process.stdout.readline())
                assert line, said
            process.address = found[0]
            process.url, _, process.token = found[0].partition("/?token=")
            yield process
        finally:
            process.terminate()


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)
