import networkx
import numpy as np
import pytest

from findry.models.pagerank import pagerank
from findry.ranking.rerank.links import PageRank


@pytest.fixture(scope="module")
def graph():
    return networkx.gnp_random_graph(60, 0.04, seed=1, directed=True)


@pytest.mark.parametrize("weights", ["", "trust"])
def test_pagerank_equals_networkx(make, graph, weights):
    assert any(not graph.out_degree(node) for node in graph)
    documents = [
        {"id": node, "links": [*graph[node], "nowhere", str(node)], "trust": node % 3}
        for node in graph
    ]
    index = make(*documents[:30], {"id": "gone", "links": [1]})
    index.add(documents[30:])
    index.delete(["gone"])
    snapshot = index.snapshot()
    ranks = PageRank(weights=weights).ranks(snapshot)
    restarts = {node: node % 3 for node in graph} if weights else None
    wanted = networkx.pagerank(graph, personalization=restarts, tol=1e-13, max_iter=500)
    assert {node: ranks[snapshot.find(str(node))] for node in graph} == pytest.approx(wanted)


def test_personal_pagerank_equals_networkx(graph):
    ranks = pagerank(*np.array(graph.edges).T, np.eye(60)[7])
    wanted = networkx.pagerank(graph, personalization={7: 1}, tol=1e-13, max_iter=500)
    assert dict(enumerate(ranks)) == pytest.approx(wanted, abs=1e-8)


def test_links_break_a_tie_but_only_visible_ones(make):
    index = make("solar", "solar", {"text": "x", "links": ["b"], "access": "board"})
    assert index.search("solar", pipeline="pagerank").ids == ["b", "a"]
    assert index.view().search("solar", pipeline="pagerank").ids == ["a", "b"]


def test_related_documents_share_words_or_links(make):
    index = make(
        {"text": "solar panel roof", "links": ["e"]},
        {"text": "solar panel garden", "links": ["d"], "year": 1},
        "bread recipe",
        "inverter manual",
        "planning law",
        {"text": "solar panel roof", "duplicate_of": "a"},
    )
    results = index.related("a")
    assert (results.ids[0], set(results.ids), results.total) == ("b", {"b", "d", "e"}, 3)
    assert [hit.explain().value for hit in results] == pytest.approx(results.scores)
    assert index.related("a", filter={"year": 1}).ids == ["b"]
    assert index.related("c").ids == []
