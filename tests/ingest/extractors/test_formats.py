"""Each format's text and structure, and what becomes of a file that is cut short or locked."""

import gzip
import json

import pytest
import samples
from samples import DATA

OFFICE = DATA / "office"
NOTEBOOK = {
    "cells": [
        {"cell_type": "markdown", "source": ["# Yield\n", "Of the orchard"]},
        {"cell_type": "code", "source": "print(crop)", "outputs": [{"text": ["40 bushels"]}]},
    ]
}
SVG = '<svg xmlns="urn:svg"><style>a{}</style><text>Pump <tspan>hou</tspan>se</text></svg>'
MADE = {
    "a.docx": samples.word(),
    "a.pptx": samples.slides(("Plan", "Dig", "Bring boots")),
    "a.xlsx": samples.workbook(one=[["a", "b"], [1, 2]]),
    "a.pdf": samples.pdf(["words"] * 9),
    "a.png": samples.saved(samples.picture("words"), "PNG"),
    "a.jpg": samples.saved(samples.picture("words"), "JPEG"),
    "a.zip": samples.zipped({"a.txt": "words"}),
    "a.tar.gz": samples.tarred({"a.txt": b"words"}),
    "a.tar": samples.tarred({"a.txt": b"words " * 9000}, ""),
    "a.ipynb": json.dumps(NOTEBOOK).encode(),
    "a.svg": SVG.encode(),
    "a.xml": b"<a><b>words</b></a>",
    "a.json": b'{"a": {"b": "words"}}',
    "a.eml": samples.mail("Hi", "words", a_bin=bytes(3000)),
}
WHOLE = MADE | {path.name: path.read_bytes() for path in OFFICE.iterdir()}
WHOLE["talk.ppt"] = gzip.decompress(WHOLE.pop("talk.ppt.gz"))


def blocks(page):
    return [(one["kind"], page["text"][one["start"] : one["end"]]) for one in page["text_blocks"]]


@pytest.mark.parametrize("extension", ["doc", "odt", "rtf", "epub"])
def test_a_text_document_keeps_its_headings_tables_and_notes(read, extension):
    (page,) = read(f"a.{extension}", WHOLE[f"survey.{extension}"])
    assert "The roof faces south" in page["text"] and "Measured at noon" in page["text"]
    assert ("table", "Part\tPrice\ninverter\t900") in blocks(page)
    assert page["file_type"] == extension


@pytest.mark.parametrize("name", ["talk.ppt", "talk.odp", "talk.pptx"])
def test_slides_are_sections_with_their_notes(make, folder, name):
    made = samples.slides(("Plan", "Dig the pond", ""), ("Risks", "Flooding", "Bring boots"))
    index = make()
    index.sync(folder.write(name, WHOLE.get(name, made)))
    (hit,) = index.search("boots")
    assert (hit.title.text, hit.snippet.section.heading, hit.snippet.section.page) == (
        "Plan",
        "Risks",
        2,
    )


@pytest.mark.parametrize("extension", ["xls", "ods"])
def test_an_old_or_open_workbook_keeps_its_cells_and_notes(make, folder, extension):
    folder.write(f"a.{extension}", WHOLE[f"stock.{extension}"])
    (index := make()).sync(folder)
    assert index.search("twine")[0].snippet.text == "Item: twine · Count: 12"
    assert index.search("reorder")[0].snippet.section.heading == "Shed"


def test_an_outlook_message_gives_its_people_and_attachments(read):
    mail, attached = read("a.msg", WHOLE["rota.msg"])
    assert (mail["title"], mail["text"], mail["to"]) == (
        "Rota",
        "See attached.",
        ["Tom <tom@mill.example>"],
    )
    assert (attached["id"], attached["text"]) == ("a.msg!/rota.txt", "Ida works on Monday")


@pytest.mark.parametrize(
    ("name", "content", "text"),
    [
        ("a.ipynb", json.dumps(NOTEBOOK), "Yield\n\nOf the orchard\n\nprint(crop)\n\n40 bushels"),
        ("a.svg", SVG, "Pump house"),
        ("a.xml", '<a k="v"><b>one</b><c>t<i>w</i>o</c></a>', "v\none\ntwo"),
        ("a.py", "def f():\n    return 1\n", "def f():\n    return 1"),
        ("a.yaml", "port: 80\npassword: ${SECRET}\n", "port: 80\npassword: ${SECRET}"),
        ("a.json", '{"port": 80, "hosts": {"mill": ["a"]}}', "port: 80\nhosts:\n  mill:\n    a"),
        ("a.json", '["caf\\u00e9", 2]', "café\n2"),
        ("a.json", '// port\n{"a": 80,}', '// port\n{"a": 80,}'),
        ("a.md", "3. dig\n4. sow\n   - early\n", "3. dig\n\n4. sow\n\nearly"),
        ("a.html", "<ol type=I><li><p>dig<li>sow</ol>", "I. dig\n\nII. sow"),
        ("a.doc", r"{\rtf1 really rich text}", "really rich text"),
        ("a.xls", "<html><table><tr><td>a<td>b</table>", "a\tb"),
        ("a.xls", "a\tb\n1\t2\n", "a\tb\n1\t2"),
        ("a.doc", samples.word(), "Site survey\n\nThe roof faces south\n\nCosts\n\ninverter\t900"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_file_in_a_folder_gives_its_text_whatever_its_name_says(
    make, folder, name, content, text
):
    folder.write(name, content)
    (index := make()).sync(folder)
    assert ([page["text"] for page in index], index.problems()) == ([text], [])


def test_xml_fetches_no_entity_and_expands_none_without_end(make, folder, tmp_path):
    (tmp_path / "secret").write_text("heliostat")
    folder.write("a.xml", f'<!DOCTYPE a [<!ENTITY e SYSTEM "{tmp_path}/secret">]><a>&e;</a>')
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    folder.write("b.xml", f'<!DOCTYPE a [<!ENTITY e0 "ha">{entities}]><a>&e10;</a>')
    (index := make()).sync(folder)
    assert [page["text"] for page in index] == ["", ""]


@pytest.mark.parametrize("share", [0.5, 0.9])
def test_a_truncated_file_of_each_format_is_a_problem_and_is_found_by_its_name(make, folder, share):
    cut = {name: content for name, content in WHOLE.items() if name != "a.tar" or share < 0.9}
    for name, content in cut.items():
        folder.write(name, content[: int(len(content) * share)])
    (index := make()).sync(folder)
    assert {problem.id for problem in index.problems()} >= cut.keys()
    assert [index.search(name).ids[0] for name in cut] == list(cut)


def test_an_encrypted_file_of_each_format_says_so(make, folder):
    manifest = {"META-INF/manifest.xml": "<encryption-data/>"}
    locked = {path.name: path.read_bytes() for path in (DATA / "locked").iterdir()}
    locked |= {f"a.{kind}": samples.zipped(manifest) for kind in ("odt", "ods", "odp")}
    locked |= dict.fromkeys(["a.docx", "a.pptx"], locked["a.xlsx"])  # the same container
    locked["a.pdf"] = samples.pdf(["x"], encrypted=True)
    locked["a.eml"] = b"Content-Type: application/pkcs7-mime\n\nAAAA"
    for name, content in locked.items():
        folder.write(name, content)
    (index := make()).sync(folder)
    causes = {problem.id.partition("!/")[0]: problem.cause for problem in index.problems()}
    assert causes.keys() == locked.keys()
    assert all(" is encrypted." in cause for cause in causes.values()), causes


def test_a_hyphen_at_a_lines_end_stays_only_between_two_words(read):
    lines = ["A third-", "party and there-", "fore an inter-", "national co-", "op, the co-op"]
    (page,) = read("a.pdf", samples.pdf(lines))
    assert (
        page["text"].split()
        == "A third-party and therefore an international co-op, the co-op".split()
    )
