import base64

import pytest
import samples

import findry

HTML = """<!doctype html><title>Solar  guide</title>
<meta property="article:published_time" content="2024-03-31">
<script>tracker()</script><style>p {}</style>
<nav><a href="other.html">Menu</a></nav><div class="sidebar">Adverts</div>
<section id="roofs"><span id="old"></span><h1>Roofs<a class="headerlink" href="#roofs">¶</a></h1>
<p>Face <strong>due south</strong>.</p><p>Sec<i>ond</i></p><table><tr><td>a<td>b</table></section>
<dl><dt id="sun.angle">sun.angle(<em>day</em>)<dd>Degrees<p hidden>secret</dl>
<pre>x = 1\n  y</pre><footer>Copyright</footer>"""


def headings(document):
    """Each section's heading and anchor, with the first word at its start."""
    return [
        (one.get("heading"), one.get("anchor"), document["text"][one["start"] :].split()[0])
        for one in document["sections"]
    ]


def test_html_gives_its_main_content_with_sections(read):
    (page,) = read("guide.html", HTML)
    assert (
        page["text"]
        == "Roofs\n\nFace due south.\n\nSecond\n\na\tb\n\nsun.angle(day)\n\nDegrees\n\nx = 1\n  y"
    )
    assert (page["title"], page["date"], page["emphasis"]) == (
        "Solar guide",
        "2024-03-31",
        ["due south", "day"],
    )
    assert headings(page) == [
        ("Roofs", "roofs", "Roofs"),
        ("sun.angle", "sun.angle", "sun.angle(day)"),
    ]


def test_html_that_marks_its_main_content_is_believed(read):
    assert read("a.html", "<p>banner</p><main><aside>note</aside></main>")[0]["text"] == "note"


def test_html_may_nest_deeper_than_python_can(read):
    assert read("deep.html", "<span>" * 5000 + "bottom")[0]["text"] == "bottom"


def test_markdown_gives_front_matter_headings_and_plain_text(read):
    (page,) = read(
        "notes.md",
        "---\nTitle: 'Notes: part 2'\nlang: no\ncode: 007\ntags: [a, b]\ndate: March 3, 2024\n"
        "id: x\n---\n# Set up\nRun **make** and see [the docs](http://x.org).\n"
        "```\n# no heading\n```\n## Set up\n",
    )
    assert page["text"] == "Set up\n\nRun make and see the docs.\n\n# no heading\n\nSet up"
    assert [page[name] for name in ("id", "title", "lang", "code", "tags", "date")] == [
        *("notes.md", "Notes: part 2", "no", "007", ["a", "b"], "2024-03-03")
    ]
    assert headings(page) == [("Set up", "set-up", "Set"), ("Set up", "set-up-1", "Set")]


@pytest.mark.parametrize(
    "front_matter", ["access: [board", "title: Notes: 2\nAccess: hr", "a: &a [hr]\naccess: *a"]
)
def test_front_matter_that_sets_access_is_never_passed_over(read, front_matter):
    with pytest.raises(findry.SourceError, match="front matter"):
        read("a.md", f"---\n{front_matter}\n---\nSalaries")


def test_a_tag_that_markdown_only_mentions_is_text(read):
    (page,) = read(
        "a.md", "Press <button> in List<String>.<br>Go <!-- x -->\n\n<script>no()</script>\n\nzebra"
    )
    assert page["text"] == "Press <button> in List<String>. Go\n\nzebra"


def test_front_matter_that_sets_access_has_to_be_closed(read):
    with pytest.raises(findry.SourceError, match="never closed"):
        read("a.md", "---\naccess: board\n\nSalaries")


def test_content_is_kept_whatever_its_container_is_called(read):
    html = (
        '<div class="sidebar"><article>Main</article></div><p '
        'id="menu">Soup<h2><button>Why?</button></h2>'
    )
    assert read("a.html", html)[0]["text"].split() == ["Main", "Soup", "Why?"]


def test_a_message_keeps_all_its_text_despite_malformed_addresses(read):
    (mail,) = read(
        "a.eml",
        'From: "Bad <a@b\nTo: undisclosed-recipients:;, a@\nContent-Type: '
        "multipart/mixed; boundary=B\n\n"
        "--B\n\nOne\n--B\nContent-Type: message/rfc822\n\nSubject: x\n\nTwo\n--B--\n",
    )
    assert mail["text"] == "One\n\nSubject: x\n\nTwo"


def test_restructured_text_has_headings(read):
    (page,) = read(
        "a.rst",
        "=====\nGuide\n=====\n\nIntro.\n\nThe ``run`` call\n----------------\n\nBody\nmore\n---\n",
    )
    assert page["title"] == "Guide"
    assert headings(page) == [("Guide", "guide", "Guide"), ("The run call", "the-run-call", "The")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.html"])
def test_the_encoding_and_line_ends_make_no_difference(read, name, encoding):
    text = "Plain words.\n" * 9000 + "\nThe café’s “crème brûlée” costs 5 €.\n"
    (page,) = read(name, text.replace("\n", "\r\n").encode(encoding))
    assert page | {"size": 0, "modified": ""} == read(name, text)[0] | {"size": 0, "modified": ""}
    assert page["text"].endswith("café’s “crème brûlée” costs 5 €.")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Les élèves ont goûté la crème brûlée à côté du théâtre.", "cp1252"),
        ("Příliš žluťoučký kůň úpěl ďábelské ódy", "cp1250"),
        ("Привет мир", "cp1251"),
    ],
)
def test_a_short_text_in_an_old_encoding_is_read_right(read, text, encoding):
    assert read("a.txt", text.encode(encoding))[0]["text"] == text


LABELLED = [
    ("iso-8859-1", "cp1252", "£5 “crème” 5 €"),
    ("gb2312", "gbk", "朱镕基"),
    ("shift_jis", "cp932", "髙橋①"),
    ("ks_c_5601-1987", "cp949", "똠방각하"),
    ("koi8-r", "koi8-r", "да"),
]


@pytest.mark.parametrize(("label", "encoding", "text"), LABELLED)
@pytest.mark.parametrize(
    "declaration",
    [
        '<!-- <meta charset="utf-8"> --><meta charset="{}">',
        "<META HTTP-EQUIV=Content-Type CONTENT='text/html; charset={}'>",
        '<?xml version="1.0" encoding="{}"?>',
    ],
)
def test_html_is_read_in_the_encoding_that_it_declares(read, declaration, label, encoding, text):
    page = f"{declaration.format(label)}<p>{text}"
    assert read("a.html", page.encode(encoding))[0]["text"] == text
    assert read("a.html", page.encode("utf-8-sig"))[0]["text"] == text


@pytest.mark.parametrize(("label", "encoding", "text"), LABELLED)
def test_mail_is_read_as_mail_programs_read_its_labels(read, label, encoding, text):
    word = f"=?{label}?B?{base64.b64encode(text.encode(encoding)).decode()}?="
    head = f"Subject: Re: {word}\nFrom: {word} <a@b.c>\nContent-Type: text/plain; charset={label};"
    (mail,) = read("a.eml", f'{head}\n name="{word}"\n\n{text}'.encode(encoding))
    assert (mail["title"], mail["from"]) == (f"Re: {text}", [f"{text} <a@b.c>"])
    assert (mail["text"], mail["attachments"]) == (text, [text])


def test_a_hit_in_a_pdf_names_its_page_and_broken_words_are_whole(make, folder):
    folder.write(
        "a b.pdf", samples.pdf(["Front page"], ["The photo-", "voltaic cell"], title="Cells")
    )
    index = make()
    index.sync(folder, base_url="https://example.org/papers/")
    (hit,) = index.search("photovoltaic", typos="off")
    assert (hit.snippet.section.page, hit.url) == (2, "https://example.org/papers/a%20b.pdf#page=2")
    assert (hit.document["title"], hit.document["date"]) == ("Cells", "2024-03-31")


def test_word_gives_headings_and_tables_in_order(read):
    (page,) = read("survey.docx", samples.word())
    assert page["text"] == "Site survey\n\nThe roof faces south\n\nCosts\n\ninverter\t900"
    assert (page["title"], headings(page)[1][0]) == ("Site survey", "Costs")


MAIL = """From: Ada <ada@example.org>
To: bob@example.org, eve@example.org
Subject: =?utf-8?q?Caf=C3=A9_plans?=
Date: Sun, 31 Mar 2024 10:00:00 +0200
Content-Type: multipart/mixed; boundary=B

--B
Content-Type: text/html; charset=iso-8859-1
Content-Transfer-Encoding: quoted-printable

<p>Cr=E8me</p><p>today</p>
--B
Content-Disposition: attachment; filename=menu.bin

AAAA
--B--
"""


def test_a_message_gives_its_subject_people_and_body(read):
    mail, attached = read("a.eml", MAIL)
    assert attached["id"] == "a.eml!/menu.bin"
    assert (mail["title"], mail["text"], mail["date"]) == (
        "Café plans",
        "Crème\n\ntoday",
        "2024-03-31T10:00:00+02:00",
    )
    assert (mail["from"], len(mail["to"]), mail["attachments"]) == (
        ["Ada <ada@example.org>"],
        2,
        ["menu.bin"],
    )


def test_a_mailbox_gives_each_message(read):
    separator = "From ada Sun Mar 31 10:00:00 2024\n"
    mails = read(
        "inbox.mbox", f"{separator}{MAIL}\n{separator}Subject: Two\n\n>From here\nFrom there\n"
    )
    assert [mail["text"] for mail in mails] == ["Crème\n\ntoday", "From here\nFrom there", ""]
    assert mails[-1]["id"] == "inbox.mbox!/menu.bin"
