"""Credential files, dependency folders, and whatever git ignores."""

import base64
import json
import random
import subprocess

import pytest

from findry.ingest.options import SourceOptions
from findry.ingest.sources.selection import Selection
from findry.ingest.sources.walk import list_folder

BODY = base64.encodebytes(random.Random(0).randbytes(300)).decode()
KEY = f"-----BEGIN PRIVATE KEY-----\n{BODY}-----END PRIVATE KEY-----\n"
CREDENTIALS = {
    "server.txt": f"The key for staging:\n\n{KEY}",
    "deploy.md": f"# Deploying\n\n{KEY.replace('PRIVATE', 'OPENSSH PRIVATE')}",
    "robot.json": json.dumps({"type": "service_account", "private_key": KEY}),
    "vault.json": json.dumps({"items": [{"name": "bank", "login": {"password": "hunter2"}}]}),
    "logins.csv": "Site;User;Admin Password\nintranet;ada;\nbank;ada;1234\n",
    "zugang.tsv": "Name\tKennwort (alt)\nada\thunter2\n",
    "accessKeys.csv": "Access key ID,Secret access key\nAKIA,wJalr\n",
    "large.csv": "user,password\n" + "".join(f"user{n},{'x' * 500}\n" for n in range(3000)),
}
HARMLESS = {
    "manual.md": "A key goes from -----BEGIN PRIVATE KEY----- to -----END PRIVATE KEY-----",
    "example.txt": KEY.replace(BODY, BODY[:77] + "...\n"),
    "audit.csv": "user,has password,password changed\nada,yes,2024-01-01\n",
    "labels.json": '{"password": "Password", "name": "Name"}',
}


def ids(index):
    return sorted(document["id"] for document in index)


@pytest.mark.parametrize("name", CREDENTIALS)
def test_a_credential_file_is_left_out_and_reported_until_it_is_named(make, folder, name):
    folder.write("menu.txt", "soup")
    folder.write(name, CREDENTIALS[name])
    index = make()
    for options in ({}, {}, {"include": ["*.txt", f"*.{name.rpartition('.')[2]}"]}):
        report = index.sync(folder, **options)
        assert ([note.file for note in report.notes], report.failed) == ([name], [])
        assert ids(index) == ["menu.txt"]
    for _ in range(2):
        assert index.sync(folder, include=name).notes == []
        assert "menu.txt" in index and len(index) > 1
    index.sync(folder, include="")
    assert ids(index) == ["menu.txt"]


def test_a_file_that_only_speaks_of_credentials_is_indexed(make, folder):
    for name, text in HARMLESS.items():
        folder.write(name, text)
    report = make().sync(folder)
    assert (report.added, report.notes) == (len(HARMLESS), [])


def test_a_table_that_gains_a_password_column_is_dropped(make, folder):
    index = make()
    index.sync(folder.write("staff.csv", "id,name\n1,Ada").parent)
    folder.write("staff.csv", "id,name,password\n1,Ada,hunter2")
    assert (index.sync(folder).removed, len(index)) == (1, 0)


def test_a_key_in_a_file_of_no_known_type_is_reported(make, folder):
    folder.write("id_rsa", KEY)
    folder.write("cert.pem", KEY.replace("PRIVATE KEY", "CERTIFICATE"))
    report = make().sync(folder)
    assert ([note.file for note in report.notes], report.other_types) == (["id_rsa"], {"pem": 1})


def test_dependency_folders_are_left_out_and_reported_until_they_are_named(make, folder):
    for name in ("app/node_modules/a/README.md", "app/node_modules/b/README.md", "env/pyvenv.cfg"):
        folder.write(name, "x")
    for name in ("env/lib/notes.md", "vendor/contract.md"):
        folder.write(name, "x")
    index = make()
    report = index.sync(folder, include="*.md")
    assert [note.file for note in report.notes] == ["app/node_modules/", "env/"]
    assert ids(index) == ["vendor/contract.md"]
    index.sync(folder, include="app/node_modules/a/")
    assert ids(index) == ["app/node_modules/a/README.md", "vendor/contract.md"]


NAMES = ["docs", "a", "secret.txt", "b.md", "x1", "a b"]
PARTS = [*NAMES, "*", "**", "*.md", "*.txt", "[a-c]*", "x[[:digit:]]", "?", "[!d]*", r"a\ b"]


def listed_by_git(folder):
    command = [
        "git",
        "-c",
        "core.excludesFile=",
        "ls-files",
        "--others",
        "--exclude-standard",
        "-z",
    ]
    names = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
    return {name for name in names.split("\0") if name and not name.endswith(".gitignore")}


def listed(folder):
    return set(list_folder(folder, Selection(SourceOptions())).files)


@pytest.fixture
def repository(folder):
    for first in ("", "docs/", "a/"):
        for second in ("", "docs/", "a/", "a/docs/"):
            for name in NAMES[2:]:
                folder.write(first + second + name, "x")
    subprocess.run(["git", "init", "-q"], cwd=folder, check=True)
    return folder


@pytest.mark.parametrize(
    "ignores",
    [
        {".gitignore": "secret.txt", "a/.gitignore": "!docs/"},
        {".gitignore": "*\n!*/\n!*.md"},
        {".gitignore": "docs/**\n!docs/a/\n!b.md"},
        {".gitignore": "# b.md\nx1  \r\nsecret.txt\\", ".git/info/exclude": "/a/docs"},
    ],
)
def test_known_ignore_files_leave_out_what_git_does(repository, ignores):
    for name, text in ignores.items():
        repository.write(name, text)
    assert listed(repository) == listed_by_git(repository) != set()
    assert listed(repository / "a") == listed_by_git(repository / "a")


def test_random_ignore_files_leave_out_what_git_does(repository):
    chance = random.Random(0)

    def pattern():
        path = "/".join(chance.choices(PARTS, k=chance.choice([1, 1, 1, 2, 3])))
        return chance.choice(["", "", "!", "!", "/", "!/"]) + path + chance.choice(["", "", "/"])

    for _ in range(150):
        ignores = {
            f"{place}.gitignore": "\n".join(pattern() for _ in range(chance.randrange(5)))
            for place in ("", "a/", "docs/", "a/a/")
        }
        for name, text in ignores.items():
            repository.write(name, text)
        assert listed(repository) == listed_by_git(repository), ignores
