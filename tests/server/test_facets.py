import pytest
import samples
from pages import choose, facets, follow, texts, tree

pytestmark = pytest.mark.contract


@pytest.fixture
def drive(folder, make, serve):
    folder.write("2023/a.md", "---\ndate: 2023-05-01\n---\nThe budget for the roof.")
    folder.write("2023/q1/b.md", "---\ndate: 2023-12-31\n---\nA budget meeting, with notes.")
    folder.write("2023 old/c.pdf", samples.pdf(["The first budget, on paper."]))
    folder.write(
        "HR/d.txt", "Das Budget für die Ausbildung ist noch nicht von allen genehmigt worden."
    )
    (index := make(language=None)).sync(folder)
    return serve(index, open_documents=True)()


def test_values_have_readable_names_and_several_can_be_chosen(drive):
    page = tree(drive, "/", q="budget")
    assert facets(page)["Language"] == ["English 3", "German 1"]
    page = choose(drive, page, "PDF 1")
    assert facets(page)["Type"] == ["Markdown 2", "PDF 1", "Text 1"]
    assert texts(choose(drive, page, "Markdown 2"), "#count") == ["3 results"]


def test_a_folder_covers_those_inside_it_and_no_namesake(drive):
    page = choose(drive, tree(drive, "/", q="budget"), "2023 2")
    assert sorted(texts(page, ".hits h2")) == ["a", "b"]
    assert texts(choose(drive, page, "q1 1"), ".hits h2") == ["b"]
    assert texts(choose(drive, page, "HR 1"), "#count") == ["3 results"]


def test_a_range_of_dates_includes_both_ends(drive):
    page = tree(drive, "/", q="budget", since="2023-05-02", until="2023-12-31")
    assert texts(page, ".hits h2") == ["b"]
    assert texts(follow(drive, page, "From 2 May 2023 ×"), "#count") == ["2 results"]
    assert texts(tree(drive, "/", q="budget", since="", until=""), "#count") == ["4 results"]


def test_facets_come_from_fields_that_most_matches_have(make, serve):
    invoices = [{"id": f"i{n}", "text": "paper invoice", "status": "ab"[n % 2]} for n in range(6)]
    notes = [{"id": f"n{n}", "text": "paper note", "team": "xy"[n % 2]} for n in range(20)]
    visitor = serve(make(*invoices, *notes), open_documents=True)()
    found = {q: list(facets(tree(visitor, "/", q=q))) for q in ("invoice", "paper note")}
    assert found == {"invoice": ["Status"], "paper note": ["Team"]}


def test_a_type_counts_the_versions_that_choosing_it_would_show(folder, make, serve):
    text = " ".join(f"Clause {number} covers parental leave in detail." for number in range(40))
    folder.write("Handbook.txt", text)
    folder.write("Handbook v2.md", text)
    (index := make()).sync(folder)
    visitor = serve(index, open_documents=True)()
    page = tree(visitor, "/", q="parental")
    assert (texts(page, "#count"), sorted(facets(page)["Type"])) == (
        ["1 result"],
        ["Markdown 1", "Text 1"],
    )
    assert texts(choose(visitor, page, "Text 1"), ".hits h2") == ["Handbook"]


def test_a_topic_lists_typical_documents_first_and_its_address_says_when_it_is_stale(make, serve):
    site = " see http://www.example.com/panels"
    stray = {
        "id": "0",
        "title": "Stray",
        "text": "rocket orbit and a long tale of quite other things",
    }
    documents = [
        d | {"text": d["text"] + site * ("space" in d["id"])} for d in samples.themed_documents(45)
    ]
    (index := make(stray, *documents)).train("clusters", size=3)
    assert not {"http", "www", "com", "example"} & {w for g in index.clusters() for w in g.keywords}
    visitor = serve(index, open_documents=True)()
    links = (link.attributes["href"] for link in tree(visitor, "/").css(".chips a"))
    (address,) = [link for link in links if f"%22{index.labels('0')['cluster']}-" in link]
    assert texts(tree(visitor, address), "#count") == ["16 results"]
    assert texts(tree(visitor, f"{address}&page=2"), ".hits h2")[-1] == "Stray"
    index.train("clusters", size=2)
    assert "topics have changed" in texts(tree(visitor, address), "main .notice")[0]
    assert texts(tree(visitor, f"{address}&q=flour"), ".chosen") == []
