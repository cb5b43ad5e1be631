import pytest
from serving import DOCUMENTS, KEY, PASSWORD, Client

from findry.server.app import create_app
from findry.server.options import Options


@pytest.fixture
def index(make, no_fsync):
    return make(*DOCUMENTS)


@pytest.fixture
def serve(index, monkeypatch):
    """Gives a function from options to a function that makes clients of one server."""
    monkeypatch.setenv("FINDRY_KEY", KEY)

    def serve(served=index, base_url="http://127.0.0.1:8700", **options):
        app = create_app(served, Options(**options))

        def client(name=None, *groups):
            if name in (None, "operator"):
                return Client(app, base_url).operate() if name else Client(app, base_url)
            if not served.people.accounts.get(name):
                served.people.accounts.add(name, PASSWORD, groups=groups)
            return Client(app, base_url).sign_in(name)

        client.app = app
        return client

    return serve


@pytest.fixture
def client(serve):
    """Of a server that its operator has opened to everyone."""
    return serve(open_documents=True, registration="open")
