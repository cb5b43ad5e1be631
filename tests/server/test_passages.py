from findry.ranking.rerank.cross_encoder import CrossEncoder

DOCUMENTS = [
    {"id": "p", "text": "Otters swim. Herons wade.", "by": {"name": "Ida"}, "url": "javascript:x"},
    {"id": "m", "text": "Otters are for members.", "by": {"name": "Jo"}, "access": "members"},
    {"id": "q", "text": "No otters here at all.", "year": 2020},
]


def test_passages_come_with_their_fields_and_only_from_readable_documents(index, client):
    index.add(DOCUMENTS)
    asked = {"q": "otters swim", "words": 2, "fields": "by.name"}
    first, *others = client().get("/api/passages", params=asked).json()["passages"]
    assert (first["text"], first["start"], first["end"]) == ("Otters swim.", 0, 12)
    assert (first["fields"], first["url"]) == ({"by.name": "Ida"}, None)
    assert [passage["id"] for passage in others] == ["q"]


def test_hits_give_the_fields_that_are_named_but_a_teaser_gives_none(index, client):
    index.add(DOCUMENTS)
    hits = client().get("/api/search", params={"q": "otters", "fields": "by,year"}).json()["hits"]
    assert {hit["id"]: hit.get("fields") for hit in hits} == {
        "p": {"by": {"name": "Ida"}},
        "m": None,
        "q": {"year": 2020},
    }


def test_the_page_reranks_on_enter_and_not_at_each_key(index, client, monkeypatch):
    index.add(DOCUMENTS)
    index.train("rerank")
    calls, apply = [], CrossEncoder.apply
    monkeypatch.setattr(CrossEncoder, "apply", lambda *given: calls.append(1) or apply(*given))
    visitor = client()
    assert "Otters" in visitor.get("/", params={"q": "otters"}, headers={"X-Live": "1"}).text
    assert calls == []
    assert "cross-encoder" in visitor.get("/", params={"q": "otters"}).text
    assert calls == [1]
