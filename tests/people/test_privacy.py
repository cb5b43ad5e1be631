"""What a copy of the folder shows, and what survives a lost secret, password or process."""

import logging
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

import findry
from findry.people.sealing import opened, sealed

NAME, ADDRESS, PASSWORD = "zenobia.quill", "zq@xylophone.example", "correct horse"


@pytest.fixture
def index(make):
    return make({"id": "doc-mango", "text": "solar"}, {"id": "doc-papaya", "text": "solar wind"})


def everything(folder):
    return b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())


def rows(index, statement):
    with closing(sqlite3.connect(index.path / "people.db", isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


def test_no_name_address_or_query_is_in_the_folder_or_the_logs(index, caplog, capfd, tmp_path):
    caplog.set_level(logging.DEBUG)
    accounts = index.people.accounts
    member = accounts.add(NAME, PASSWORD, ADDRESS, ["illuminati"])
    tokens = [accounts.open_session(member, 60), accounts.invite(["illuminati"])]
    index.people.edit(member, interests=["numismatics"])
    for user in (member, "bartholomew", "wilhelmina"):
        index.search("solar hippopotamus", user=user)
        index.feedback(user, ["doc-papaya"], "like", "solar hippopotamus")
    assert index.search("solar hippopotamus").ids[0] == "doc-papaya"
    index.backup(tmp_path / "copy")
    while_open = everything(index.path)
    index.close()
    seen = while_open + everything(index.path) + everything(tmp_path / "copy")
    seen += (caplog.text + "".join(capfd.readouterr())).encode()
    for text in (
        NAME,
        "zenobia",
        "xylophone",
        PASSWORD,
        "illuminati",
        "numismatic",
        "hippopotam",
        "bartholomew",
        *tokens,
    ):
        assert not any(
            form in seen.lower()
            for form in (text.encode(), text.encode("utf-16-le"), text.encode().hex().encode())
        )
    assert b"papaya" not in (index.path / "people.db").read_bytes()
    assert findry.open(tmp_path / "copy").people.export(NAME)["email"] == ADDRESS


def test_forgetting_leaves_no_byte_of_the_rows(index):
    index.people.accounts.add(NAME, PASSWORD)
    traces = []
    for at in range(30):
        index.search(f"query {at} " * 20, user=NAME)
        index.feedback(NAME, ["doc-mango"], "click", f"query {at} " * 20)
        (row,) = rows(
            index,
            (
                "SELECT person, key, profile, searches, account FROM profiles JOIN "
                "searches USING (person) JOIN accounts USING (person)"
            ),
        )
        traces += [value[at : at + 16] for value in row for at in (0, len(value) - 16)]
    index.feedback("bob", ["doc-mango"])
    other = findry.open(index.path)
    other.search("solar", user="bob")
    assert any(trace in everything(index.path) for trace in traces)
    assert index.forget(NAME)
    left = everything(index.path)
    assert not any(trace in left for trace in traces)
    assert (index.people.accounts.all(), len(other.people.export("bob")["feedback"])) == ([], 1)


def test_the_secret_is_made_once_and_is_private(index, make, tmp_path):
    index.feedback("ada", ["doc-mango"])
    file = tmp_path / "config/findry/secret"
    secret = file.read_text()
    (other := make("x")).feedback("ada", ["a"])
    assert (file.read_text(), file.stat().st_mode & 0o777) == (secret, 0o600)
    assert rows(index, "SELECT person FROM profiles") != rows(other, "SELECT person FROM profiles")


@pytest.mark.parametrize("wrong", [None, "another secret"])
def test_without_the_secret_search_works_and_nothing_is_overwritten(
    index, tmp_path, monkeypatch, wrong
):
    index.feedback("ada", ["doc-mango"], "like")
    index.close()
    file = tmp_path / "config/findry/secret"
    secret, before = file.read_text(), (index.path / "people.db").read_bytes()
    file.unlink()
    if wrong:
        monkeypatch.setenv("FINDRY_SECRET", wrong)
    with findry.open(index.path) as blind:
        assert blind.search("solar").total == 2
        for call in (
            lambda: blind.search("solar", user="ada"),
            lambda: blind.feedback("ada", []),
            lambda: blind.forget("ada"),
        ):
            with pytest.raises(findry.SecretError, match="FINDRY_SECRET"):
                call()
    assert not file.exists() and (index.path / "people.db").read_bytes() == before
    monkeypatch.setenv("FINDRY_SECRET", secret)
    assert len(findry.open(index.path).people.export("ada")["feedback"]) == 1


def test_a_sealed_value_opens_only_with_its_key_in_its_place():
    data = sealed(b"k" * 32, b"ada", ["x"])
    assert (opened(b"k" * 32, b"ada", data), len(data)) == (
        ["x"],
        len(sealed(b"k" * 32, b"", "x" * 200)),
    )
    for key, place in ((b"j" * 32, b"ada"), (b"k" * 32, b"bob")):
        with pytest.raises(findry.DamagedIndexError):
            opened(key, place, data)


def test_a_damaged_file_stops_only_personal_search(index):
    index.feedback("ada", ["doc-mango"])
    index.close()
    (index.path / "people.db").write_bytes(b"rubbish" * 1000)
    damaged = findry.open(index.path)
    assert damaged.search("solar").total == 2
    for call in (damaged.check, lambda: damaged.search("solar", user="ada")):
        with pytest.raises(findry.DamagedIndexError, match=r"people\.db"):
            call()


def test_a_private_history_survives_a_new_password_but_not_a_reset(index):
    accounts = index.people.accounts
    index.feedback(accounts.add(NAME, PASSWORD), ["doc-mango"], "like")
    token = accounts.open_session(accounts.set_private(NAME, PASSWORD), 60)
    assert rows(index, "SELECT key FROM profiles") == [(None,)]
    with pytest.raises(findry.AccountError, match="private"):
        index.people.export(NAME)
    assert len(index.people.export(accounts.resume_session(token))["feedback"]) == 1
    accounts.change_password(NAME, PASSWORD, "battery staple")
    assert accounts.resume_session(token) is None
    assert len(index.people.export(accounts.sign_in(NAME, "battery staple"))["feedback"]) == 1
    assert accounts.reset_password(NAME, "third password") is True
    assert index.people.export(accounts.sign_in(NAME, "third password"))["feedback"] == []


def test_an_ordinary_history_survives_a_reset_and_private_mode_can_end(index):
    accounts = index.people.accounts
    index.feedback(accounts.add(NAME, PASSWORD), ["doc-mango"], "like")
    accounts.set_private(NAME, PASSWORD)
    accounts.set_private(NAME, PASSWORD, False)
    assert accounts.reset_password(NAME, "battery staple") is False
    assert len(index.people.export(NAME)["feedback"]) == 1


def test_signing_in_registering_and_sessions(index, monkeypatch):
    accounts, invitation = index.people.accounts, index.people.accounts.invite(["board"])
    member = accounts.register("Ada", PASSWORD, invitation=invitation)
    assert accounts.sign_in(" ADA", PASSWORD).groups == ("members", "board")
    index.feedback("bob", ["doc-mango"])
    for call, message in [
        (lambda: accounts.sign_in("ada", "wrong"), "name or the password"),
        (lambda: accounts.sign_in("nobody", PASSWORD), "name or the password"),
        (lambda: accounts.register("cy", PASSWORD, invitation=invitation), "has been used"),
        (lambda: accounts.register("bob", PASSWORD), "taken"),
        (lambda: accounts.add("ada", PASSWORD), "taken"),
        (lambda: accounts.add("cy", "short"), "8 to"),
        (lambda: accounts.add("cy", PASSWORD, "nonsense"), "e-mail"),
    ]:
        with pytest.raises(findry.FindryError, match=message):
            call()
    ended, token = (accounts.open_session(member, 60) for _ in range(2))
    accounts.close_session(ended)
    assert [accounts.resume_session(one) for one in (ended, invitation, token)] == [
        None,
        None,
        member,
    ]
    later = time.time() + 61
    monkeypatch.setattr(time, "time", lambda: later)
    assert accounts.resume_session(token) is None
    index.forget(member)
    with pytest.raises(findry.AccountError, match="erased"):
        index.feedback(member, ["doc-mango"])


def test_feedback_from_several_processes_survives_a_kill(index):
    script = """
import findry, itertools, sys
index = findry.open(sys.argv[1])
for at in range(60) if sys.argv[2] != "victim" else itertools.count():
    index.feedback("ada", ["doc-mango"], "click", f"{sys.argv[2]} {at}")
    print(sys.argv[2], at, flush=True)
"""
    victim, *others = writers = [
        subprocess.Popen(
            [sys.executable, "-c", script, index.path, name], stdout=subprocess.PIPE, text=True
        )
        for name in ("victim", "one", "two")
    ]
    acknowledged = {victim.stdout.readline().strip() for _ in range(25)}
    victim.send_signal(signal.SIGKILL)
    for writer in writers:
        acknowledged |= set(
            writer.communicate()[0].splitlines()[: -1 if writer is victim else None]
        )
    assert [one.returncode for one in others] == [0, 0] and len(acknowledged) >= 145
    assert acknowledged <= {one["query"] for one in index.people.export("ada")["feedback"]}
    index.check()
