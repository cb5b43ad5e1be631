import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest


@pytest.fixture
def listen():
    """Starts a server on loopback that answers with `answer(request, body)`, a status and JSON."""

    @contextmanager
    def listen(answer, context=None):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                status, reply = answer(
                    self, self.rfile.read(int(self.headers.get("Content-Length", 0)))
                )
                data = json.dumps(reply).encode()
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(data)))
                self.end_headers()
                self.wfile.write(data)

            do_POST = do_PUT = do_DELETE = do_GET

            def log_message(self, *arguments):
                pass

        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            if context:
                server.socket = context.wrap_socket(server.socket, server_side=True)
            threading.Thread(target=server.serve_forever, args=[0.02]).start()
            try:
                yield f"http{'s' * bool(context)}://127.0.0.1:{server.server_port}"
            finally:
                server.shutdown()

    return listen


@pytest.fixture
def proxy(cluster, listen):
    """Stands before the real cluster. It notes each path, and `meddle` may answer in its place."""

    class Proxy:
        def __init__(self):
            self.paths = []
            self.meddle = lambda path, body, forward: forward(body)

        def answer(self, request, body):
            def forward(content):
                headers = {"Content-Type": "application/json"}
                reply = web.request(request.command, request.path, content=content, headers=headers)
                return reply.status_code, reply.json()

            self.paths.append(request.path.partition("?")[0])
            return self.meddle(self.paths[-1], body, forward)

    proxy = Proxy()
    with httpx.Client(base_url=cluster.url, timeout=60) as web, listen(proxy.answer) as url:
        proxy.address = f"{url}/{cluster().rpartition('/')[2]}"
        yield proxy
