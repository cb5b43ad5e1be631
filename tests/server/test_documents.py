import gzip
import io

import pytest
import samples
from pages import texts, tree
from PIL import Image
from selectolax.lexbor import LexborHTMLParser

from findry.server.previews import renderer
from findry.server.previews.boxes import locate, wanted_in

pytestmark = pytest.mark.contract


@pytest.fixture
def site(folder, make, serve):
    def site(**files):
        """A file's name has a dot in place of each underscore."""
        for name, content in files.items():
            folder.write(name.replace("_", "."), content)
        (index := make()).sync(folder)
        return serve(index, open_documents=True)()

    return site


def boxes(visitor, id, q, n=1):
    """The centre of each box, in hundredths of the page."""
    drawing = LexborHTMLParser(
        visitor.get("/preview/boxes", params={"id": id, "q": q, "n": n}).text
    )
    sides = [
        [int(r.attributes[a]) for a in ("x", "y", "width", "height")] for r in drawing.css("rect")
    ]
    return [
        (round((x + width / 2) / 10), round((y + height / 2) / 10)) for x, y, width, height in sides
    ]


def test_a_phrase_is_boxed_where_it_stands_and_nowhere_else(site):
    visitor = site(a_pdf=samples.pdf(["other"], ["the roof", *["-"] * 20, "the solar roof"]))
    # Lines start 72 points in and down a page of 612 by 792, and are 14 apart.
    assert boxes(visitor, "a.pdf", "roof", 2) == [(17, 9), (22, 46)]
    assert boxes(visitor, "a.pdf", '"the solar"', 2) == [(16, 46)]
    assert boxes(visitor, "a.pdf", "roof", 1) == []


def test_a_match_is_found_through_hyphens_ligatures_and_accents():
    wanted = wanted_in("a café office, an office", [(2, 6), (18, 24)])
    glyphs = ["a", "c", "a", "f", "e", "o", "ffi", "c", "e", "a", "n", "o", "f", "", "fi", "c", "e"]
    assert list(locate(wanted, glyphs)) == [range(1, 5), range(11, 17)]


def test_packed_pdfs_are_drawn_too(site):
    pdf = samples.pdf(["solar"])
    visitor = site(a_pdf_gz=gzip.compress(pdf), b_eml=samples.mail("Hi", "Attached", c_pdf=pdf))
    for id in ("a.pdf.gz", "b.eml!/c.pdf"):
        picture = visitor.get("/preview/page", params={"id": id, "n": 1})
        assert Image.open(io.BytesIO(picture.content)).width == 1400
        assert boxes(visitor, id, "solar") == [(14, 9)]
    assert visitor.get("/preview/page?id=a.pdf.gz&n=2").status_code == 404
    assert visitor.get("/preview/thumbnail?id=b.eml").status_code == 404
    assert texts(tree(visitor, "/document", id="b.eml"), "aside section:first-child a") == ["c.pdf"]


@pytest.mark.local
def test_the_cache_of_pages_is_bounded(site, monkeypatch):
    monkeypatch.setattr(renderer, "CACHE_BYTES", 100_000)
    visitor = site(a_pdf=samples.pdf(*([f"page {n}"] for n in range(6))))
    sizes = [len(visitor.get(f"/preview/page?id=a.pdf&n={n}").content) for n in range(1, 7)]
    assert 0 < visitor.app.state.findry.renderer._cache.currsize <= 100_000 < sum(sizes)


def test_a_pdf_that_has_changed_is_shown_as_its_text(site, folder):
    visitor = site(a_pdf=samples.pdf(["solar"]))
    assert len(tree(visitor, "/document", id="a.pdf").css("figure")) == 1
    folder.write("a.pdf", samples.pdf(["wind"]))
    page = tree(visitor, "/document", id="a.pdf")
    assert (page.css("figure"), texts(page, ".text")) == ([], ["solar"])


def test_every_match_of_a_book_is_marked_and_no_word_is_cut(make, serve):
    text = "Some heliostat stands in every single sentence here. " * 3000
    visitor = serve(make(text), open_documents=True)()
    parts = [tree(visitor, "/document", id="a", q="heliostat", part=part) for part in (1, 2, 3)]
    assert " ".join(texts(part, ".text")[0] for part in parts) == text.strip()
    assert sum(len(part.css(".text mark")) for part in parts) == 3000
    last = tree(visitor, "/document", id="a", q="heliostat", match=3000)
    assert texts(last, "output, .pages span") == ["3,000 of 3,000", "Part 3 of 3"]


def test_a_page_with_several_headings_has_one_divider(make, serve):
    sections = [
        {"start": 0, "page": 1},
        {"start": 5, "page": 1, "heading": "Two"},
        {"start": 10, "page": 2},
    ]
    visitor = serve(
        make({"text": "One\n\nTwo\n\nThree", "sections": sections}), open_documents=True
    )()
    assert texts(tree(visitor, "/document", id="a"), ".page-break") == ["Page 1", "Page 2"]


def test_a_sheet_keeps_its_row_numbers_and_its_header_in_every_part(site):
    rows = [["Stock"], [], ["item", "count"], *([f"item number {n}", n] for n in range(5000))]
    rows[4000:4000] = [[], ["heliostat", 7]]
    visitor = site(a_xlsx=samples.workbook(Parts=rows))
    assert texts(tree(visitor, "/", q="heliostat"), ".where") == ["Parts, row 4002"]
    page = tree(visitor, "/document", id="a.xlsx", q="heliostat")
    assert texts(page, "thead th") == ["3", "item", "count"]
    assert texts(page, "tr:has(#match) > *") == ["4002", "heliostat", "7"]


def test_a_record_shows_its_key_fields_and_no_hash(make, serve):
    id = "9f86d081-884c-7d65-9a2f-eaa0c55ad015"
    record = {"id": id, "sum": "da39a3ee5e6b4b0d3255bfef", "supplier": "Acme", "net_total": 90}
    visitor = serve(make(record), open_documents=True)()
    results, page = tree(visitor, "/", q="acme"), tree(visitor, "/document", id=id, q="acme")
    assert texts(results, ".keys dt, .keys dd") == ["Supplier", "Acme", "Net total", "90"]
    assert texts(page, ".facts mark") == ["Acme"]
    assert not any(
        hash in texts(one, "main")[0] for one in (results, page) for hash in ("9f86", "da39")
    )


def test_a_malformed_layout_is_passed_over(make, site, serve):
    (document,) = site(a_md="- one\n- two").app.state.findry.index
    for block in ({"kind": "list", "start": 0, "end": 5, "items": [["x"]]}, {"start": "0"}, 7):
        visitor = serve(make(document | {"text_blocks": [block]}), open_documents=True)()
        assert texts(tree(visitor, "/document", id="a.md"), ".text") == ["one two"]


def test_a_much_linked_page_is_not_related_for_one_shared_word(make, serve):
    hub = {
        "id": "hub",
        "title": "Glossary",
        "text": "rocket " + " ".join(f"w{n}" for n in range(80)),
    }
    documents = [
        one | {"links": ["hub"]} if "space" not in one["id"] else one
        for one in samples.themed_documents(30)
    ]
    index = make(
        hub, *documents, {"id": "lone", "text": "w1 " + " ".join(f"x{n}" for n in range(80))}
    )
    visitor = serve(index, open_documents=True)()
    assert index.related("lone").ids == ["hub"]
    assert texts(tree(visitor, "/document", id="lone"), "aside a") == []
    related = texts(tree(visitor, "/document", id="space-0"), "aside a")
    assert len(related) == 5 and all(title.startswith("space") for title in related)
