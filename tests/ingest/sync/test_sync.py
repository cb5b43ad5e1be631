import json
import os
import random
import re
import shutil
import subprocess

import pytest
import samples
from extractors import TroubledHtml

import findry
from findry.ingest.sync import run

pytestmark = pytest.mark.contract


def ids(index):
    return sorted(one["id"] for one in index)


def counts(report):
    return report.added, report.updated, report.removed, report.unchanged


def prose(seed, words=200):
    return " ".join(f"w{number}" for number in random.Random(seed).choices(range(5000), k=words))


def test_only_what_changed_is_read_and_what_has_gone_is_dropped(make, folder):
    index = make({"id": "by hand"})
    for name in ("keep.txt", "edit.txt", "gone.txt", "touch.txt"):
        folder.write(name, f"old {name}")
    folder.write("sub/rows.csv", "id,text\n1,x\n2,y")
    assert counts(index.sync(folder, rows="*.csv")) == (5, 0, 0, 0)

    times = (folder / "edit.txt").stat()
    os.utime(folder.write("edit.txt", "new edit.txt"), ns=(times.st_atime_ns, times.st_mtime_ns))
    (folder / "gone.txt").unlink()
    (folder / "touch.txt").touch()
    folder.write("sub/rows.csv", "id,text\n2,y\n3,z")
    assert counts(index.sync(folder)) == (0, 2, 1, 2)
    assert ids(index) == ["2", "3", "by hand", "edit.txt", "keep.txt", "touch.txt"]
    assert index.search("new").ids == ["edit.txt"]
    facets = index.search("", facets=["folder", "file_type"]).facets
    assert facets == {"folder": {".": 3, "sub": 2}, "file_type": {"text": 3, "csv": 2}}

    index.compact()
    index.delete(["3"])
    assert counts(index.sync(folder)) == (0, 1, 0, 3)
    assert "3" in index


def test_two_folders_with_the_same_file_names_keep_both(make, folder):
    index = make()
    for name in ("one", "two"):
        index.sync(folder.write(f"{name}/README.md", name).parent)
    assert ids(index) == ["README.md", "two/README.md"]
    folder.write("one/new.md", "x")
    (folder / "one/README.md").unlink()
    index.sync(folder / "one")
    assert ids(index) == ["new.md", "two/README.md"]


def test_two_files_with_the_same_ids_are_reported_and_keep_both(make, folder):
    folder.write("customers.csv", "id,name\n1,Ada")
    folder.write("orders.csv", "id,name\n1,Lamp")
    index = make()
    (note,) = index.sync(folder, rows="*.csv").notes
    assert ids(index) == ["1", "orders.csv#1"]
    assert str(note).startswith("orders.csv: 1 of its ids is also in customers.csv")


def test_a_record_may_move_between_files(make, folder):
    index = make()
    for first, second in (("2", "1\n3"), ("1\n2", "3")):
        folder.write("a.csv", f"id\n{first}")
        folder.write("b.csv", f"id\n{second}")
        assert not index.sync(folder, rows="*.csv").notes
        assert ids(index) == ["1", "2", "3"]


def test_a_record_replaces_another_sources_with_a_note(make, folder):
    index = make()
    index.sync(folder.write("old.jsonl", '{"id": 1, "text": "old"}'))
    (note,) = index.sync(folder.write("new.jsonl", '{"id": 1, "text": "new"}')).notes
    assert (index.get(1)["text"], "old.jsonl" in note.message) == ("new", True)


def unmount(folder):
    """As unmounting does, this leaves another folder in its place."""
    folder.rename(folder.with_name("drive"))
    folder.mkdir()


@pytest.mark.parametrize("loss", [shutil.rmtree, unmount])
def test_a_source_that_is_missing_or_unmounted_is_refused(make, folder, loss):
    index = make()
    index.sync(folder.write("a.txt", "x").parent)
    loss(folder)
    for _ in range(2):
        with pytest.raises(findry.SourceError, match="Nothing was dropped"):
            index.sync(folder)
    assert ids(index) == ["a.txt"]
    assert index.sync(folder, allow_empty=True).removed == 1
    assert ids(index) == []


def test_a_drive_within_a_source_keeps_its_documents_while_it_is_unmounted(make, folder):
    (drive := folder / "drive").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "none", drive], capture_output=True).returncode:
        pytest.skip("This user can't mount a file system.")
    index = make()
    try:
        folder.write("drive/a.txt", "x")
        index.sync(folder)
    finally:
        subprocess.run(["umount", drive], check=True)
    for _ in range(2):
        assert [problem.file for problem in index.sync(folder).failed] == ["drive/"]
    assert ids(index.view()) == ["drive/a.txt"]
    assert index.sync(folder, allow_empty=True).removed == 1


def test_a_folders_last_file_is_dropped_when_it_is_deleted(make, folder):
    index = make()
    index.sync(folder.write("a.txt", "x").parent)
    with pytest.raises(findry.SourceError, match="--include matches no file"):
        index.sync(folder, include="*.dpf")
    (folder / "a.txt").unlink()
    assert (index.sync(folder).removed, ids(index)) == (1, [])


@pytest.mark.parametrize(
    ("name", "header", "row"), [("a.jsonl", "", '{"id": "x"}'), ("a.csv", "id,text\n", "x,y")]
)
def test_a_tables_last_row_is_dropped_when_it_is_deleted(make, folder, name, header, row):
    index = make()
    index.sync(folder.write(name, header + row))
    assert ids(index) == ["x"]
    index.sync(folder.write(name, header))
    assert ids(index) == []


@pytest.mark.parametrize("which", [{"ids": ["layoffs.md"]}, {"filter": "title:layoffs"}])
def test_a_deleted_page_leaves_no_trace(make, folder, which):
    folder.write("layoffs.md", "# Layoffs\n\n[redundancy list](staff.md)")
    folder.write("staff.md", "[people](layoffs.md)")
    index = make()
    index.sync(folder)
    index.delete(**which)
    assert index.search("redundancy").ids == []
    index.compact()
    ledgers = index._backend.ledgers()
    stored = json.dumps([*index, *map(ledgers.ledger, ledgers.ledger_names())])
    assert not re.search("Layoffs|redundancy", stored)
    index.sync(folder)
    assert sorted(index.search("redundancy").ids) == ["layoffs.md", "staff.md"]


def test_what_nobody_would_want_searched_is_skipped(folder, tmp_path):
    for name in (
        ".secret.txt",
        ".git/x.txt",
        "build/x.txt",
        "a.log.txt",
        "sub/own.txt",
        "~$lock.txt",
    ):
        folder.write(name, "no")
    for name in ("yes.txt", "keep.log.txt", "own.txt", "film.mp4"):
        folder.write(name, "yes")
    folder.write(".gitignore", "build/\n*.log.txt\n!keep.log.txt")
    folder.write("sub/.gitignore", "own.txt")
    (tmp_path / "outside.txt").write_text("no")
    (folder / "link.txt").symlink_to(tmp_path / "outside.txt")
    (folder / "loop").symlink_to(tmp_path)
    os.mkfifo(folder / "pipe.txt")
    index = findry.create(folder / "index", "en")
    report = index.sync(folder)
    assert (ids(index), report.other_types, report.failed) == (
        ["film.mp4", "keep.log.txt", "own.txt", "yes.txt"],
        {"mp4": 1},
        [],
    )


def test_globs_choose_files_and_are_remembered(make, folder):
    for name in ("a.md", "b.txt", "drafts/c.md", "deep/d.md"):
        folder.write(name, "x")
    index = make()
    index.sync(folder, include=["*.md"], exclude="drafts/")
    index.sync(folder)
    assert ids(index) == ["a.md", "deep/d.md"]
    assert counts(index.sync(folder, exclude=[])) == (1, 0, 0, 2)


def test_a_folder_that_moves_with_its_index_is_the_same_source(folder, tmp_path):
    folder.write("docs/a.txt", "x")
    findry.create(folder / ".findry", "en").sync(folder / "docs")
    moved = folder.rename(tmp_path / "moved")
    index = findry.open(moved / ".findry")
    assert index.sources() == [moved / "docs"]
    assert counts(index.sync(moved / "docs")) == (0, 0, 0, 1)


def test_a_file_name_need_not_be_text(make, folder):
    folder.write(os.fsdecode(b"caf\xe9.txt"), "latte")
    index = make()
    assert not index.sync(folder).failed
    assert index.search("latte")[0].url == "caf%E9.txt"


def test_a_file_that_turns_bad_keeps_its_earlier_version_and_stops_nothing(make, folder):
    rows = "".join(json.dumps({"id": number, "text": "x" * 500}) + "\n" for number in range(3000))
    folder.write("a.pdf", samples.pdf(["solar"]))
    folder.write("large.jsonl", rows)
    index = make()
    index.sync(folder)
    folder.write("a.pdf", b"%PDF-1.4 oops")
    folder.write("large.jsonl", rows.replace("x", "y") + "{oops")
    folder.write("z.txt", "new")
    for _ in range(2):
        assert [problem.file for problem in index.sync(folder).failed] == ["a.pdf", "large.jsonl"]
    assert (index.search("solar").ids, index.get(0)["text"][0], "z.txt" in index) == (
        ["a.pdf"],
        "x",
        True,
    )


def test_a_reader_that_crashes_or_hangs_costs_only_its_own_file(
    make, folder, monkeypatch, register
):
    register(TroubledHtml)
    monkeypatch.setattr("findry.ingest.extraction.pool.SECONDS_PER_ITEM", 5)
    for name in ("a", "crash", "hang", "y", "z"):
        folder.write(f"{name}.html", name)
    index = make()
    crashed, hung = index.sync(folder).failed
    assert ("crashed" in crashed.message, "still busy" in hung.message) == (True, True)
    assert sorted(page["id"] for page in index if page["text"]) == ["a.html", "y.html", "z.html"]


def test_an_interrupted_sync_resumes_where_it_stopped(make, folder, monkeypatch, no_fsync):
    monkeypatch.setattr(run, "BATCH_BYTES", 0)
    for number in range(6):
        folder.write(f"{number}.md", f"[the zebra page](0.md) {number}")

    def interrupt(done, total, documents):
        if done == 4:
            raise KeyboardInterrupt

    index = make()
    with pytest.raises(KeyboardInterrupt):
        index.sync(folder, progress=interrupt)
    assert counts(index.sync(folder)) == (3, 0, 0, 3)
    assert index.get("0.md")["anchor_text"] == ["the zebra page"] * 3


def test_tables_of_two_sources_keep_both_and_a_replaced_record_stays_replaced(make, folder):
    index = make()
    files = [
        folder.write(name, text)
        for name, text in (
            ("a.csv", "id\n1"),
            ("b.csv", "id\n1"),
            ("old.jsonl", '{"id": "x", "v": 1}'),
            ("new.jsonl", '{"id": "x", "v": 2}'),
        )
    ]
    for file in files + files[::-1]:
        index.sync(file)
    assert (ids(index), index.get("x")["v"]) == (["1", "b.csv#1", "x"], 2)


def test_a_bad_files_records_survive_another_file_taking_their_ids(make, folder):
    index = make()
    index.sync(folder.write("b.csv", "id,text\n2,old").parent, rows="*.csv")
    folder.write("a.csv", "id,text\n2,new")
    folder.write("b.csv", 'id,text\n2,"open')
    index.sync(folder)
    assert sorted(one["text"] for one in index) == ["new", "old"]


def test_a_renamed_folder_replaces_its_old_self(make, folder):
    index = make()
    index.sync(folder.write("old/a.txt", "x").parent)
    index.sync((folder / "old").rename(folder / "new"))
    assert ids(index) == ["a.txt"]


def test_a_restricted_page_leaves_no_trace_on_a_public_one(make, folder):
    folder.write("a.md", f"---\naccess: board\n---\n[layoffs](public.md) {prose(1)}")
    folder.write("public.md", f"[notes](a.md) {prose(1)}")
    index = make()
    index.sync(folder)
    (page,) = index.view()
    assert not page.keys() & {"anchor_text", "duplicate_of", "links"}
    assert index.get("a.md")["links"] == ["public.md"]


class TestSites:
    def page(self, title, body):
        return f"<title>{title} | Acme Docs</title><main>{body}</main>"

    @pytest.fixture
    def index(self, make, folder):
        links = '<a href="guide/#top">quick start</a> <a href="/docs/faq">answers</a> <a href="https://x.org/faq.html">x</a>'
        folder.write("index.html", self.page("Home", f"Welcome. {links}"))
        folder.write("guide/index.html", self.page("Guide", f"Install turbines. {prose(1)}"))
        folder.write("_sources/guide/index.rst.txt", f"Install *turbines*. :toctree: {prose(1)}")
        folder.write("faq.html", self.page("FAQ", f"{prose(2)} turbines"))
        folder.write("all.html", self.page("All", '<a href="faq.html">turbines</a> ' * 12))
        index = make()
        index.sync(folder, base_url="https://acme.org/docs")
        return index

    def test_links_resolve_and_their_text_finds_their_target(self, index, folder):
        assert index.get("index.html")["links"] == ["guide/index.html", "faq.html"]
        assert "guide/index.html" in index.search("quick start").ids
        folder.write("index.html", self.page("Home", "Welcome."))
        index.sync(folder)
        assert index.search("quick start").ids == []

    def test_the_suffix_that_titles_share_is_not_searched(self, index):
        assert (index.search("acme").ids, index.get("faq.html")["title"]) == ([], "FAQ")

    def test_a_source_folds_into_its_page_and_a_link_list_comes_last(self, index):
        results = index.search("install turbines")
        assert (results.ids, results.total) == (["guide/index.html", "faq.html", "all.html"], 3)
        assert results[0].duplicates == ["_sources/guide/index.rst.txt"]
        assert results[0].url == "https://acme.org/docs/guide/index.html"

    @pytest.mark.parametrize(
        "options", [{"query": "install toctree"}, {"query": "install", "filter": "file_type:text"}]
    )
    def test_a_duplicate_is_shown_when_its_original_would_not_do(self, index, options):
        assert index.search(**options)[0].id == "_sources/guide/index.rst.txt"

    def test_a_duplicate_stands_alone_once_its_original_has_gone(self, index):
        index.delete(["guide/index.html"])
        assert index.search("install").ids == ["_sources/guide/index.rst.txt"]


@pytest.mark.parametrize("inner", ["hr", "hr/pay.txt"])
@pytest.mark.parametrize("first", ["outer", "inner"])
def test_a_file_cannot_be_in_two_sources_with_different_access(make, folder, inner, first):
    folder.write("menu.txt", "soup")
    folder.write("hr/pay.txt", "salary")
    index = make()
    syncs = {
        "outer": lambda: index.sync(folder),
        "inner": lambda: index.sync(folder / inner, access="hr"),
    }
    syncs.pop(first)()
    with pytest.raises(findry.SourceError, match=f'--exclude "/{inner}"'):
        syncs.popitem()[1]()
    index.sync(folder, exclude=f"/{inner}")
    index.sync(folder / inner, access="hr")
    assert (ids(index.view()), len(index)) == (["menu.txt"], 2)


def test_a_restricted_folder_is_not_opened_by_renaming_it(make, folder):
    index = make()
    index.sync(folder.write("old/a.txt", "x").parent, access="board")
    new = (folder / "old").rename(folder / "new")
    with pytest.raises(findry.SourceError, match="--access board"):
        index.sync(new)
    assert ids(index.view()) == []
    index.sync(new, access="")
    assert ids(index.view()) == ["a.txt"]


def test_a_dropped_source_is_not_listed_but_keeps_its_access(make, folder):
    index = make()
    index.sync(source := folder.write("board/a.txt", "x").parent, access="board")
    shutil.rmtree(source)
    index.sync(source, allow_empty=True)
    assert index.sources() == []
    folder.write("board/a.txt", "x")
    index.sync(source)
    assert (index.sources(), len(index), len(index.view())) == ([source], 1, 0)
