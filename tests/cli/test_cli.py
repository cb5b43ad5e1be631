import json
import os
import pty
import signal
import subprocess
import sys
import time

import pytest

import findry
from findry.cli import main

PROGRAM = [sys.executable, "-m", "findry"]


@pytest.fixture
def run(capsys, monkeypatch, tmp_path, folder):
    """Runs a command beside an index of two files, and gives its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FINDRY_INDEX", raising=False)

    def run(*arguments):
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    folder.write("solar.md", "# Solar guide\n\n## Roofs\nPanels like [red]sun[/red] \x1b[2J rays.")
    folder.write("rows.jsonl", '{"_id": "r1", "text": "wind and sun", "year": 2020}\n')
    assert run("index", folder, "--language", "en")[:2] == (
        0,
        f"{folder}: 2 files added.\n.findry holds 2 documents.\n",
    )
    return run


def test_search_prints_plain_text_in_a_pipe(run):
    status, out, _ = run("search", "pannels")
    assert status == 0
    assert "Did you mean: panels" in out
    assert "1. Solar guide › Roofs" in out and "solar.md#roofs" in out
    assert "[red]sun[/red]" in out and "\x1b" not in out


def test_search_prints_one_json_object(run):
    found = json.loads(run("search", "sun", "-panels", "--json", "--explain", "--facet", "year")[1])
    (hit,) = found["hits"]
    assert (hit["id"], hit["snippet"]["highlights"], found["total"]) == ("r1", [[9, 12]], 1)
    assert hit["explanation"]["value"] == pytest.approx(hit["score"])
    assert found["facets"] == {"year": [{"value": 2020, "count": 1}]}


def in_a_terminal(*arguments):
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": ""}
    with subprocess.Popen([*PROGRAM, *arguments], stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        screen = b""
        try:
            while data := os.read(ours, 4096):
                screen += data
        except OSError:  # how Linux says that the other end has closed
            pass
    os.close(ours)
    return screen.decode()


def test_a_terminal_gets_colour_and_a_progress_bar(run):
    assert "\x1b[1;33mPanels\x1b[0m" in in_a_terminal("search", "panel")
    assert "━" in in_a_terminal("index")


def test_an_export_piped_into_a_new_index_gives_the_same_thing(run):
    exported = run("export")[1]
    subprocess.run([*PROGRAM, "index", "-", "--index", "copy"], input=exported.encode(), check=True)
    assert run("export", "--index", "copy")[1] == exported
    assert findry.open("copy").search("sun").ids == findry.open(".findry").search("sun").ids


def test_show_delete_info_check_backup_and_compact(run, monkeypatch):
    assert "year: 2020" in run("show", "r1")[1]
    assert run("backup", "saved")[0] == run("export", "all.jsonl.gz")[0] == 0
    assert run("delete", "r1", "nobody")[1] == "Deleted 1 document. 1 id matched none.\n"
    assert run("compact")[0] == 0
    assert json.loads(run("info", "--json")[1])["documents"] == 1
    monkeypatch.setenv("FINDRY_INDEX", "saved")
    assert run("check")[1].startswith("OK: 2 documents")
    assert "year (number)" in run("info")[1]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["search", "x", "--index", "none"], 1, "no index at"),
        (["search", "x", "--filter", "yaer:1"], 1, 'Did you mean "year"'),
        (["search", "x", "--pipeline", "bm52"], 2, 'Did you mean "bm25"'),
        (["search", "x", "--limt", "3"], 2, "unrecognized"),
        (["search"], 2, "Say what"),
        (["show", "nobody"], 1, "No document"),
        (["delete"], 2, "either"),
        (["backup", "files"], 1, "already exists"),
        (["export", "files/rows.jsonl"], 1, "already exists"),
        (["index", "absent", "--index", "none"], 1, "no file or folder"),
        (["index", "files", "--language", "de"], 2, "findry.toml"),
    ],
)
def test_a_failure_is_one_clear_line_with_the_right_status(
    run, tmp_path, arguments, status, message
):
    outcome = run(*arguments)
    assert (outcome[0], message in outcome[2], outcome[1]) == (status, True, "")
    assert not (tmp_path / "none").exists()


def test_a_run_with_a_bad_file_lists_it_and_exits_1(run, folder):
    folder.write("bad.jsonl", '{"id": 1}\n{')
    folder.write("film.mp4", "")
    status, out, errors = run("index")
    assert (status, "1 file of other types (1 mp4)" in out) == (1, True)
    assert "bad.jsonl, line 2: it is not valid JSON" in errors
    status, out, errors = run("index")
    assert (status, errors) == (1, "Still unread: 1 file, which `findry info` lists.\n")
    assert "bad.jsonl, line 2: it is not valid JSON" in run("info")[1]


def test_watch_follows_changes(run, folder):
    index = findry.open(".findry")
    with subprocess.Popen(
        [*PROGRAM, "index", "--watch"],
        stdout=subprocess.PIPE,
        text=True,
        # A shell makes its background jobs, and so their children, ignore Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as watcher:
        try:
            assert any("Watching" in line for line in watcher.stdout)
            time.sleep(1)
            folder.write("new/tide.txt", "tidal power")
            (folder / "solar.md").unlink()
            deadline = time.monotonic() + 30
            while (
                "solar.md" in index or "new/tide.txt" not in index
            ) and time.monotonic() < deadline:
                time.sleep(0.05)
        finally:
            watcher.send_signal(signal.SIGINT)
    assert (index.search("tidal panels").ids, watcher.returncode) == (["new/tide.txt"], 0)


def test_a_repeated_filter_never_deletes_more_than_each_allows(run):
    assert "0 documents" in run("delete", "--filter", "year:1999", "--filter", "id:r1")[1]
    assert "r1" in run("search", "--filter", "year:2020", "--filter", "id:r1")[1]
