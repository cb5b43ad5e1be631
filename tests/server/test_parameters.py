import pytest


def test_every_repeated_filter_holds(make, serve):
    documents = [{"text": "sun", "year": year, "kind": kind} for year in (1, 2) for kind in "xy"]
    visitor = serve(index := make(*documents), open_documents=True)()
    assert visitor.ids("sun", filter=["year:2", "kind:x"]) == ["c"]
    assert index.search("sun", filter=["year:2", {"kind": "x"}]).ids == ["c"]
    assert "No results" in visitor.get("/", params={"f": ["year=1", "year=2"]}).text


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("/api/search?q=solar&fitler=kind:guide", 'Did you mean "filter"?'),
        ("/api/search?q=solar&q=wind", '"q" takes one value'),
        ("/api/suggest?query=so", 'no parameter "query"'),
        ("/api/related/open?limt=1", 'Did you mean "limit"?'),
        ("/api/documents/open?fields=title", "This call takes none."),
    ],
)
def test_a_parameter_that_would_be_dropped_is_refused(client, address, message):
    reply = client().get(address)
    assert reply.status_code == 422 and message in reply.json()["error"]


def test_a_page_ignores_parameters_that_other_sites_add(client):
    assert client().get("/?q=solar&utm_source=mail").status_code == 200
