import json

import pytest

import findry
from findry.cli import main


def test_every_repeated_filter_holds(make, serve):
    documents = [{"text": "sun", "year": year, "kind": kind} for year in (1, 2) for kind in "xy"]
    visitor = serve(index := make(*documents), open_documents=True)()
    assert visitor.ids("sun", filter=["year:2", "kind:x"]) == ["c"]
    assert index.search("sun", filter=["year:2", {"kind": "x"}]).ids == ["c"]


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("/api/search?q=solar&fitler=kind:guide", 'Did you mean "filter"?'),
        ("/api/search?q=solar&q=wind", '"q" takes one value'),
        ("/api/suggest?query=so", 'no option "query"'),
        ("/api/related/open?limt=1", 'Did you mean "limit"?'),
        ("/api/documents/open?fields=title", "This call takes none."),
    ],
)
def test_a_parameter_that_would_be_dropped_is_refused(client, address, message):
    reply = client().get(address)
    assert reply.status_code == 400 and message in reply.json()["error"]


def test_a_page_ignores_parameters_that_other_sites_add(client):
    assert client().get("/?q=solar&utm_source=mail").status_code == 200


def test_the_library_the_command_line_and_the_api_give_one_json(index, client, capsys):
    options = {"limit": 2, "filter": "kind:*", "facet": "kind", "typos": "very", "relevant": "open"}
    flags = [f"--{name}={value}" for name, value in options.items()]
    main(["search", "solr", *flags, "--json", "--explain", "--index", str(index.path)])
    reply = client("operator").get("/api/search", params={"q": "solr", "explain": True, **options})
    results = index.search(
        "solr", 2, filter="kind:*", facets=["kind"], typos="very", relevant=["open"]
    )
    expected = json.loads(json.dumps(results.to_dict(explains=True)))
    assert len(expected["hits"]) == 2
    assert json.loads(capsys.readouterr().out) == reply.json() == expected


def test_an_unknown_option_suggests_the_nearest_everywhere(index, client, capsys):
    for call in (index.search, index.passages, lambda text, **o: index.search_many([text], **o)):
        with pytest.raises(findry.UsageError, match='Did you mean "filter"'):
            call("solar", fitler="kind:memo")
    with pytest.raises(SystemExit, match="2"):
        main(["search", "solar", "--fitler=kind:memo"])
    assert 'Did you mean "--filter"' in capsys.readouterr().err
    assert client().get("/api/search?q=solar&user=ada").status_code == 400
