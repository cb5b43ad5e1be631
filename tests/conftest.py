import itertools
import os

import pytest
from hypothesis import HealthCheck, settings

import findry

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def make(tmp_path):
    """Makes an index of documents, or of texts, which get the ids a, b, c and so on."""
    numbers = itertools.count()

    def make(*documents, language="en", settings=None):
        path = tmp_path / f"index-{next(numbers)}"
        if settings is not None:
            path.mkdir()
            (path / "findry.toml").write_text(settings)
        index = findry.create(path, None if settings is not None else language)
        index.add(
            {"id": chr(97 + at)} | ({"text": one} if isinstance(one, str) else one)
            for at, one in enumerate(documents)
        )
        return index

    return make


@pytest.fixture
def folder(tmp_path):
    """An empty folder, with `folder.write(name, text or bytes)`."""

    class Folder(type(tmp_path)):
        def write(self, name, content):
            path = tmp_path / "files" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
            return path

    (tmp_path / "files").mkdir()
    return Folder(tmp_path / "files")


@pytest.fixture
def no_fsync(monkeypatch):
    """For tests that make hundreds of commits and don't cut the power."""
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)


@pytest.fixture
def read(make, folder):
    """Syncs one file into a new index, and gives its documents."""

    def read(name, content, **options):
        index = make()
        index.sync(folder.write(name, content), **options)
        return list(index)

    return read


@pytest.fixture(autouse=True)
def own_secret(tmp_path, monkeypatch):
    """No test reads or makes the secret of whoever runs it."""
    monkeypatch.delenv("FINDRY_SECRET", raising=False)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
