"""Archives and attachments: their members, their limits, and what may be downloaded."""

import gzip
import io
import tarfile
import zipfile

import pytest
import samples

pytestmark = pytest.mark.contract

KEY = f"-----BEGIN PRIVATE KEY-----\n{'A' * 64}\n-----END PRIVATE KEY-----"


def ids(view):
    return sorted(document["id"] for document in view)


def downloaded(index, id):
    if not (original := index.download(id)):
        return None
    with original.open() as stream:
        return stream.read()


@pytest.mark.parametrize("name", ["a.zip", "a.tar.gz", "a.tgz", "a.tar.xz", "a.tar"])
def test_members_are_read_at_any_depth_and_can_be_downloaded(make, folder, name):
    pdf = samples.pdf(["slate roofing"])
    members = {"mail/b.eml": samples.mail("Quote", "Attached", c_pdf=pdf), "__MACOSX/._b": b"x"}
    compression = {"a.tar": "", "a.tar.xz": "xz"}.get(name, "gz")
    folder.write(
        name, samples.zipped(members) if name == "a.zip" else samples.tarred(members, compression)
    )
    (index := make()).sync(folder)
    assert ids(index) == [name, f"{name}!/mail/b.eml", id := f"{name}!/mail/b.eml!/c.pdf"]
    assert index.search("slate type:pdf").ids == [id]
    assert (downloaded(index, id), index.download(id).name) == (pdf, "c.pdf")
    assert downloaded(index, name) == (folder / name).read_bytes()
    assert [path.name for path in folder.iterdir()] == [name]


@pytest.mark.parametrize(
    "member",
    [
        ("id_rsa", KEY),
        ("a.md", "---\naccess: board\n---\nSalaries"),
        ("a.md", "---\naccess: [board\n---\nSalaries"),
        ("a.jsonl", '{"access": "board"}\n{'),
        ("a.secret", "excluded"),
    ],
    ids=lambda member: member[1][:18],
)
def test_nothing_that_holds_what_a_reader_may_not_see_is_downloaded(make, folder, member):
    inner = samples.zipped(dict([member, ("open.txt", "menu")]))
    folder.write("a.zip", samples.zipped({"b.zip": inner}))
    (index := make()).sync(folder, exclude="*.secret")
    assert downloaded(index, "a.zip") is downloaded(index, "a.zip!/b.zip") is None
    assert downloaded(index, "a.zip!/b.zip!/open.txt") == b"menu"
    assert not index.view().search("salaries excluded").ids
    assert ("a.zip!/b.zip!/a.md" in index.view()) is False


def nested(depth):
    return samples.zipped({"a.zip": nested(depth - 1)} if depth else {"a.txt": "deep"})


def sparse_tar():
    member = tarfile.TarInfo("zeros")
    member.size = 5 * 2**30
    return gzip.compress(member.tobuf()) + gzip.compress(bytes(2**24)) * 320


def large_zip():
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.txt", bytes(2**26))
    return out.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.zip", large_zip, "over 200 times its size"),
        ("a.zip", lambda: samples.zipped({"b.zip": large_zip()}), "over 200 times its size"),
        ("a.tgz", sparse_tar, "over 200 times its size"),
        ("a.zip", lambda: nested(9), "nested more than 8 deep"),
        ("a.zip", lambda: samples.zipped({"b/../../c.txt": "x"}), "leads out of it"),
        ("a.tgz", lambda: samples.tarred({"../c.txt": b"x"}), "leads out of it"),
    ],
)
def test_an_archive_past_a_limit_is_refused_and_found_by_its_name(
    make, folder, name, content, cause
):
    folder.write(name, content())
    index = make()
    (problem,) = index.sync(folder).failed
    assert (problem.file, ids(index), downloaded(index, name)) == (name, [name], None)
    assert cause in problem.message
