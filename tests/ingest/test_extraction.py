"""A user's own extractors, and the items inside items."""

import gzip
import io
import subprocess
import sys
import warnings
import zipfile

import pytest
from extractors import Bundle, BundleInChild, Note

import findry

pytestmark = pytest.mark.contract


def bundle(*members, access=""):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.comment = access.encode()
        with warnings.catch_warnings(action="ignore"):  # of two members with one name
            for name, content in members:
                archive.writestr(name, content)
    return data.getvalue()


def ids(view):
    return sorted(document["id"] for document in view)


@pytest.fixture(params=[Bundle, BundleInChild])
def index(make, register, request):
    register(request.param)
    return make()


def test_items_inside_items_are_read_replaced_and_deleted_with_their_file(index, folder):
    inner = bundle(("c.html.gz", gzip.compress(b"<p>heliostat")), ("t.csv", "id,text\n1,wind"))
    members = [("a.md", "solar"), ("a.md", "tide"), ("b.bundle", inner), ("x.bin", "?")]
    file = folder.write("all.bundle", bundle(*members, ("bad.json", "[{")))
    report = index.sync(folder, rows="*.csv")
    assert ids(index) == [
        "all.bundle!/a.md",
        "all.bundle!/a.md (2)",
        "all.bundle!/b.bundle!/c.html.gz",
        "all.bundle!/b.bundle!/t.csv#1",
        "all.bundle!/bad.json",
        "all.bundle!/x.bin",
    ]
    assert [problem.file for problem in report.failed] == ["all.bundle!/bad.json"]
    assert report.other_types == {"bin": 1} and index.original("all.bundle!/a.md") is None
    assert index.sync(folder).unchanged == 1
    file.write_bytes(bundle(("a.md", "moon")))
    index.sync(folder)
    assert [document["text"] for document in index] == ["moon"]
    file.unlink()
    index.sync(folder)
    assert len(index) == 0


def test_an_item_is_never_wider_in_access_than_the_one_around_it(index, folder):
    page = "---\naccess: public\n---\nsolar"
    inner = bundle(("b.md", page), access="public")
    folder.write("all.bundle", bundle(("a.md", page), ("in.bundle", inner), access="board"))
    index.sync(folder)
    assert (len(index.view()), len(index.view(["board"]))) == (0, 2)


@pytest.mark.local
def test_one_budget_covers_depth_and_size(index, folder):
    nested = bundle(("a.md", "solar"))
    for _ in range(9):
        nested = bundle(("in.bundle", nested))
    folder.write("deep.bundle", nested)
    bomb = bundle(*((f"{number}.bin", bytes(2**23)) for number in range(5)))
    folder.write("wide.bundle", bundle(("in.bundle", bomb)))
    deep, wide = index.sync(folder).failed
    assert "nested more than 8" in deep.message and "200 times" in wide.message


def test_a_new_version_of_an_extractor_rereads_its_own_files_alone(make, folder, register):
    folder.write("a.note", "solar")
    folder.write("b.txt", "wind")
    index = make()
    assert index.sync(folder).other_types == {"note": 1}
    register(Note)
    assert index.sync(folder).updated == 1 and index.get("a.note")["text"] == "SOLAR"
    register(type("BetterNote", (Note,), {"version": 2}))
    report = index.sync(folder)
    assert (report.updated, report.unchanged) == (1, 1)


@pytest.mark.local
def test_an_installed_extractor_is_found_and_its_documents_outlive_it(make, folder, tmp_path):
    (package := tmp_path / "site/notes-1.dist-info").mkdir(parents=True)
    (package / "METADATA").write_text("Name: notes\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[findry.extractors]\nnote = extractors:Note\n")
    folder.write("a.note", "solar")
    index, path = make(), ":".join([str(package.parent), *sys.path])
    command = [sys.executable, "-m", "findry", "index", folder, "--index", index.path]
    subprocess.run(command, env={"PYTHONPATH": path}, check=True)
    assert index.sync(folder).removed == 0 and index.view().search("solar").ids == ["a.note"]


def test_a_sync_holds_no_write_lock_while_it_reads(make, folder, register):
    index = make()
    other = findry.open(index.path, wait=0)

    class Writing(Note):
        def extract(self, item):
            other.add([{"id": "meanwhile", "text": "wind"}])
            with pytest.raises(findry.LockedError):
                other.sync(folder)
            return super().extract(item)

    register(Writing)
    index.sync(folder.write("a.note", "solar"))
    assert ids(index) == ["a.note", "meanwhile"]


@pytest.mark.local
def test_a_faulty_extractor_costs_only_its_own_file(make, folder, register):
    register(type("Faulty", (Note,), {"extract": lambda self, item: iter([{"text": "x"}])}))
    folder.write("a.note", "solar")
    folder.write("b.txt", "wind")
    (problem,) = (index := make()).sync(folder).failed
    assert "not an Entry" in problem.message and ids(index) == ["a.note", "b.txt"]
    with pytest.raises(findry.UsageError, match="must be a tuple"):
        register(type("Dotted", (Note,), {"extensions": (".note",)}))
