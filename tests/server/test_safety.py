import logging
import time

import pytest
from selectolax.lexbor import LexborHTMLParser
from serving import KEY, PASSWORD

import findry
from findry.server.options import Options

HOSTILE = """"'><script>alert(1)</script><img src=x onerror=alert(1)>{{ 7*7 }}"""


@pytest.mark.parametrize(
    ("options", "host", "status"),
    [
        ({}, "localhost:8700", 200),
        ({}, "[::1]:8700", 200),
        ({}, "evil.example", 400),
        ({}, "127.0.0.1.evil.example", 400),
        ({}, "192.0.2.1", 400),
        ({}, "", 400),
        ({"host": "0.0.0.0"}, "192.0.2.1:8700", 200),
        ({"host": "0.0.0.0"}, "evil.example", 400),
        ({"url": "https://Example.org"}, "example.org", 200),
    ],
)
def test_the_host_is_checked(serve, options, host, status):
    assert serve(**options)().get("/api/health", headers={"Host": host}).status_code == status


@pytest.mark.parametrize(
    "options",
    [
        {"url": "example.org"},
        {"url": "https://a.org/?x"},
        {"origins": ("*",)},
        {"origins": ("https://a.org/",)},
    ],
)
def test_a_malformed_address_is_refused(options):
    with pytest.raises(findry.UsageError, match="such as"):
        Options(**options)


def test_text_from_documents_queries_and_names_stays_text(make, serve):
    sections = [{"start": 0, "heading": HOSTILE}]
    index = make(
        *(
            {
                "id": HOSTILE + end,
                "title": HOSTILE,
                "text": f"{HOSTILE} solar",
                "url": url,
                HOSTILE: HOSTILE,
                "category": HOSTILE + end,
                "sections": sections,
            }
            for end, url in [
                ("", "javascript:alert(1)"),
                ("2", " JaVa\tscript:alert(1)"),
                ("3", "data:text/html,x"),
            ]
        )
    )
    client = serve(index, name=HOSTILE)
    member = client(HOSTILE).operate()
    member.submit("/feedback", id=HOSTILE, kind="save", q=HOSTILE)
    member.headers.pop("Authorization")
    for path in ("/", "/document", "/account", "/operator", "/sign-in", "/register", "/nowhere"):
        given = dict.fromkeys(("q", "id", "back", "invitation"), HOSTILE)
        reply = member.get(path, params=given, headers={"Accept": "text/html"})
        tree = LexborHTMLParser(reply.text)
        assert [one.attributes.get("src") for one in tree.css("script")] == ["/static/lively.js"]
        assert not tree.css("[onerror], [style]") and "49" not in tree.body.text()
        assert all(one.attributes["href"][0] in "/#" for one in tree.css("a"))
        assert "default-src 'none'" in reply.headers["content-security-policy"]
    assert {hit["url"] for hit in member.get("/api/search?q=solar").json()["hits"]} == {None}


def test_cookies_are_closed_to_scripts_and_other_sites(index, serve):
    index.people.accounts.add("ada", PASSWORD)
    visitor = serve(base_url="https://example.org/find", url="https://example.org/find")()
    cookie = visitor.submit("/sign-in", name="ada", password=PASSWORD).headers["set-cookie"]
    assert {"HttpOnly", "SameSite=lax", "Secure", "Path=/find"} <= set(cookie.split("; "))


def test_a_visitor_who_only_searches_gets_no_cookie_and_leaves_no_record(index, client):
    visitor = client()
    visitor.get("/?q=solar")
    visitor.get("/document?id=open&q=solar&at=1")
    assert not visitor.cookies and not index.has_people


def test_sessions_and_the_operators_pass_run_out(client, monkeypatch):
    member, operator, now = client("ada"), client("operator"), time.time()
    operator.headers.pop("Authorization")
    assert member.get("/api/account").status_code == operator.get("/api/info").status_code == 200
    monkeypatch.setattr(time, "time", lambda: now + 8 * 86_400)
    cookie = {"Cookie": f"findry_operator={operator.cookies['findry_operator']}"}
    assert member.get("/api/account").status_code == 401
    assert operator.get("/api/info", headers=cookie).status_code == 401


def test_forms_from_other_sites_are_refused(index, client):
    member, fields = client("ada"), {"id": "open", "kind": "like"}
    member.headers.pop("Authorization")
    for token, headers in [
        ("", {}),
        (client().token(), {}),
        (member.token(), {"Sec-Fetch-Site": "same-site"}),
    ]:
        assert (
            member.post("/feedback", data=fields | {"token": token}, headers=headers).status_code
            == 403
        )
    assert member.post("/api/feedback", json={"ids": ["open"]}).status_code == 401
    member.get("/document?id=open&q=solar&at=1", headers={"Sec-Fetch-Site": "cross-site"})
    assert index.people.export("ada")["feedback"] == []


@pytest.mark.parametrize(
    "back", ["//evil.example", "https://evil.example", "/\\evil.example", "/\t/evil"]
)
def test_a_form_never_leads_to_another_site(client, back):
    assert (
        client("ada").submit("/feedback", id="open", kind="like", back=back).headers["location"]
        == "/"
    )


def test_sign_in_is_limited_and_says_the_same_for_any_name(index, client):
    index.people.accounts.add("ada", PASSWORD)
    visitor = client()

    def attempts(names):
        replies = [
            visitor.post("/api/sessions", json={"name": name, "password": "wrong"})
            for name in names
        ]
        return [(one.status_code, one.json()["error"][:17]) for one in replies]

    known = attempts(["ada", "ADA", " ada", "ada", "ada", "Ada"])
    assert known == attempts(["nobody"] * 6)
    assert [status for status, _ in known] == [401] * 5 + [429]
    assert [status for status, _ in attempts(map(str, range(9)))] == [401] * 8 + [429]


@pytest.mark.parametrize(
    "name", ["/etc/passwd", "pipeline.toml", "../x.toml", "Xenova/all-MiniLM-L6-v2"]
)
def test_no_request_can_name_a_file_or_a_model(client, name):
    operator = client("operator")
    for reply in (
        operator.get("/api/search", params={"pipeline": name}),
        operator.get("/operator/ranking", params={"left": name}),
    ):
        assert (reply.status_code, reply.json()["error"][:25]) == (400, "There is no such pipeline")
    assert client().get("/api/search?pipeline=rerank").status_code == 401


@pytest.mark.parametrize(
    "query", ["limit=101", "offset=10001", "limit=-1", "q=" + "a" * 1001, "facet=a&" * 11]
)
def test_parameters_have_caps(client, query):
    assert client().get(f"/api/search?{query}").status_code == 422


def test_bodies_have_caps(client):
    json = {"Content-Type": "application/json"}
    assert client().post("/api/sessions", content=b" " * 2**19, headers=json).status_code == 413
    assert client().post("/sign-in", data={"name": "a" * 2**19}).status_code == 413
    chunks = (b" " * 2**20 for _ in range(33))
    assert (
        client("operator").post("/api/documents", content=chunks, headers=json).status_code == 413
    )
    assert client("operator").post("/api/documents", content=b"[" * 10**6).status_code == 400


def test_a_fault_is_logged_without_the_query(client, monkeypatch, caplog):
    def search(self, query, *arguments, **options):
        raise KeyError(query)

    monkeypatch.setattr(findry.View, "run", search)
    visitor = client()
    visitor.expects_faults = True
    with caplog.at_level(logging.ERROR):
        reply = visitor.get("/api/search?q=" + "embarrassing")
    assert (reply.status_code, "embarrassing" in reply.text) == (500, False)
    assert "KeyError" in caplog.text and "embarrassing" not in caplog.text


def test_only_the_operator_is_told_which_file_is_damaged(index, client):
    visitor, operator = client(), client("operator")
    (index.path / "manifest.json").unlink()
    assert visitor.get("/api/health").status_code == 503
    assert str(index.path) not in visitor.get("/api/search?q=a").text
    assert str(index.path) in operator.get("/api/search?q=a").text


def test_searching_goes_on_when_the_secret_is_wrong(index, client, serve, monkeypatch):
    cookies = client("ada").cookies
    monkeypatch.setenv("FINDRY_SECRET", "another secret, that is long enough to be used as it is")
    visitor = serve(findry.open(index.path))()
    visitor.cookies = cookies
    assert "Solar panels" in LexborHTMLParser(visitor.get("/?q=solar").text).body.text()
    assert (
        visitor.post("/api/sessions", json={"name": "ada", "password": PASSWORD}).status_code == 503
    )


def test_scripts_of_named_origins_may_call_the_api(serve):
    visitor = serve(origins=("https://a.example",))()
    allowed = [
        visitor.get("/api/search", headers={"Origin": origin}).headers.get(
            "access-control-allow-origin"
        )
        for origin in ("https://a.example", "https://b.example")
    ]
    assert allowed == ["https://a.example", None]


def test_a_short_key_is_refused(serve, monkeypatch):
    monkeypatch.setenv("FINDRY_KEY", KEY[:5])
    with pytest.raises(findry.UsageError, match="FINDRY_KEY"):
        serve()
