import csv

import pytest
from pages import choose, facets, follow, texts, tree
from serving import PASSWORD

import findry
from findry.query.explanation import Explanation
from findry.server.pages.charts import bars


@pytest.fixture
def reports(make, serve):
    documents = [
        {
            "id": at,
            "title": f"Report {at:02}",
            "text": "solar report",
            "year": 2000 + at % 2,
            "team": "abc"[at % 3],
            "code": f"x{at}",
        }
        for at in range(25)
    ]
    return serve(make(*documents), open_documents=True)()


def test_links_page_narrow_and_sort(reports):
    page = tree(reports, "/", q="solar")
    assert list(facets(page)) == ["Year", "Team"]
    page = follow(reports, choose(reports, page, "2001 12"), "Title, A to Z")
    assert texts(page, "#count") == ["12 results"]
    page = follow(reports, page, "Next")
    assert texts(page, ".hits h2") == ["Report 21", "Report 23"]
    assert texts(follow(reports, page, "Year: 2001 ×"), "#count") == ["25 results"]


def test_a_half_typed_word_is_finished_and_a_typo_is_corrected(reports):
    assert texts(tree(reports, "/", q="so"), "#count") == ["25 results for solar"]
    assert texts(tree(reports, "/", q="sol"), "#count") == ["25 results"]
    assert texts(tree(reports, "/", q="reprot"), ".suggestion") == ["Did you mean report?"]


@pytest.mark.parametrize(
    "query",
    ["f=nonsense", "f=year={", "f=nofield=1", "f=year=[[]]", "sort=text", "page=0", "f=year=NaN"],
)
def test_a_mangled_address_gets_a_page_that_says_so(reports, query):
    reply = reports.get(f"/?q=solar&{query}", headers={"Accept": "text/html"})
    assert reply.status_code in (400, 422) and "Start a search" in reply.text


def test_a_book_opens_at_its_match(make, serve):
    text = (
        "Nothing much happens in this paragraph.\n\n" * 4000
        + "Then a heliostat appears.\n\nThe end."
    )
    visitor = serve(make(text), open_documents=True)()
    page = tree(visitor, "/document", id="a", q="heliostats")
    assert texts(page, "#match + mark") == ["heliostat"]
    assert texts(page, ".pages span") == ["Part 3 of 3"]
    parts = [
        tree(visitor, "/document", id="a", part=part).css_first(".text").text()
        for part in (1, 2, 3)
    ]
    assert "".join("".join(parts).split()) == "".join(text.split())


def test_a_text_that_is_a_list_is_shown_once_and_opens_at_its_match(make, serve):
    visitor = serve(
        make({"id": "a", "text": ["First the roof.", "Then a heliostat."]}), open_documents=True
    )()
    page = tree(visitor, "/document", id="a", q="heliostats")
    assert texts(page, ".text") == ["First the roof. Then a heliostat."]
    assert texts(page, "#match + mark") == ["heliostat"]
    assert not page.css(".facts")


def test_the_map_is_not_confused_by_a_field_called_cluster(make, serve):
    subjects = ["solar panel roof"] * 8 + ["merger takeover lawyer"] * 4
    index = make(*({"text": text, "cluster": at % 2 + 1} for at, text in enumerate(subjects)))
    index.train("clusters", size=2)
    visitor = serve(index, open_documents=True)()
    home = tree(visitor, "/")
    counts = [texts(follow(visitor, home, one.name), "#count") for one in index.clusters()]
    assert counts == [["8 results"], ["4 results"]]
    assert list(facets(tree(visitor, "/", q="*"))) == ["Cluster", "Topic"]


def test_an_id_that_ends_in_a_newline_names_no_other_document(make, serve):
    index = make({"id": "a", "text": "kept"}, {"id": "a\n", "text": "deleted"})
    operator = serve(index)("operator")
    assert operator.get("/api/documents/a%0A").json()["text"] == "deleted"
    assert operator.delete("/api/documents/a%0A").status_code == 204
    assert [one["text"] for one in index] == ["kept"]


@pytest.mark.parametrize("is_stripped", [False, True])
def test_it_works_under_a_prefix_whether_or_not_the_proxy_strips_it(serve, is_stripped):
    visitor, prefix = serve(url="http://localhost/site/find")(), "" if is_stripped else "/site/find"
    page = tree(visitor, f"{prefix}/", q="solar")
    addresses = [
        node.attributes.get(name)
        for name in ("href", "src", "action")
        for node in page.css(f"[{name}]")
    ]
    assert all(one.startswith(("/site/find/", "#")) for one in addresses)
    for path in ("/static/style.css", "/api/search", "/api/docs"):
        assert visitor.get(prefix + path).status_code == 200
    assert visitor.get(f"{prefix}/api/openapi.json").json()["servers"] == [{"url": "/site/find"}]


def test_history_holds_searches_and_clicks_but_not_typing(index, client):
    member = client("ada")
    member.get("/?q=memo", headers={"X-Live": "1"})
    follow(member, tree(member, "/", q="roofs"), "Solar panels")
    held = index.people.export("ada")
    assert [one["query"] for one in held["searches"]] == ["roofs"]
    assert [(one["kind"], one["id"], one["position"]) for one in held["feedback"]] == [
        ("click", "open", 1)
    ]
    member.submit("/account/history", query="roofs")
    assert index.people.export("ada")["searches"] == []


def test_a_second_press_takes_a_mark_back(index, client):
    member = client("ada")
    for kind, expected in [("save", {"open": {"save"}}), ("-save", {})]:
        member.submit("/feedback", id="open", kind=kind)
        assert index.people.marks("ada") == expected


def test_a_private_member_stays_signed_in_through_a_new_password(index, client):
    member = client("ada")
    member.headers.pop("Authorization")
    member.submit("/account/interests", interests="wind, tidal power")
    member.submit("/account/privacy", private="true", password=PASSWORD)
    member.submit("/account/password", password=PASSWORD, new_password="another password")
    held = member.get("/account/export").json()
    assert (held["interests"], held["private"]) == (["wind", "tidal power"], True)


def test_marked_results_make_a_file_that_eval_reads_and_no_spreadsheet_runs(index, client):
    operator, path = client("operator"), client.app.state.findry.judgments.path
    index.add([{"id": "-1", "text": "wind"}, {"id": "'quoted", "text": "tide"}])
    marks = [
        ("=roofs", "open", 2),
        ("wind", "-1", 1),
        ("tide", "'quoted", 1),
        ("wind", "club", 0),
        ("x", "club", 1),
        ("x", "club", ""),
    ]
    for q, id, grade in marks:
        assert operator.submit("/operator/judgments", q=q, id=id, grade=grade).status_code == 303
    assert not any(
        cell[0] in "=+-@" for row in csv.reader(path.read_text().splitlines()) for cell in row
    )
    assert not path.is_relative_to(index.path)
    assert findry.evaluate(path, ["bm25"], index=index).means["bm25"]["nDCG@10"] == 1
    assert (
        texts(tree(operator, "/operator/ranking", q="=roofs"), "[aria-pressed=true]")
        == ["Just right"] * 2
    )


def test_the_operator_sees_only_queries_of_three_people(index, client):
    for user, query in [*((name, "zebra") for name in "abc"), *((name, "rare") for name in "ab")]:
        index.search(query, user=user)
    assert texts(tree(client("operator"), "/operator/queries"), ".rows a") == ["zebra", "zebra"]


def test_bars_share_out_a_score_that_was_scaled():
    words = Explanation(4, "BM25F", (Explanation(3, '"a": idf'), Explanation(1, '"b": idf')))
    whole = Explanation(
        1, "sum of", (Explanation(0.4, "words", (words,)), Explanation(0.6, "meaning: 0.9"))
    )
    assert [(bar.label, round(bar.percent)) for bar in bars(whole)] == [
        ("Meaning", 60),
        ('The word "a"', 30),
        ('The word "b"', 10),
    ]


def test_a_result_and_its_document_link_to_the_other_versions(folder, make, serve):
    text = " ".join(f"Clause {number} covers parental leave in detail." for number in range(40))
    folder.write("Handbook.md", f"{text} Leave is sixteen weeks.")
    folder.write("Handbook v2.md", f"{text} Leave is twenty weeks.")
    (index := make()).sync(folder)
    visitor = serve(index, open_documents=True)()
    old, new = "/document?id=Handbook.md", "/document?id=Handbook+v2.md"
    results, _, others = visitor.get("/?q=parental").text.partition("Other versions")
    assert new in results and old not in results and old in others
    assert new in visitor.get(old).text.partition("Other versions")[2].partition("</p>")[0]
