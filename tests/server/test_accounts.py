from concurrent.futures import ThreadPoolExecutor

import pytest
from pages import texts, tree
from serving import PASSWORD

FORMS = {
    "/register": {"name": "Ada", "password": PASSWORD},
    "/account/password": {"password": PASSWORD, "new_password": "another password"},
    "/account/privacy": {"password": PASSWORD, "private": "true"},
}


@pytest.fixture
def member(client):
    """One who has only a browser's cookies."""
    (member := client("ada")).headers.pop("Authorization")
    return member


@pytest.mark.parametrize("threads", [1, 2], ids=["after the first reply", "at once"])
@pytest.mark.parametrize("path", FORMS)
def test_a_form_that_is_sent_twice_succeeds_once(client, path, threads):
    browser = client() if path == "/register" else client("bob")
    browser.headers.pop("Authorization", None)
    data = {"token": browser.token(), **FORMS[path]}
    with ThreadPoolExecutor(threads) as pool:
        replies = list(
            pool.map(lambda _: browser.post(path, data=data, follow_redirects=False), "12")
        )
    assert [reply.status_code for reply in replies] == [303, 303]
    assert browser.get("/account/export").status_code == 200


def test_another_browser_gets_nothing_by_repeating_a_form(client):
    first, second = client(), client()
    data = {"token": first.token(), **FORMS["/register"]}
    second.token()
    assert [
        b.post("/register", data=data, follow_redirects=False).status_code for b in (first, second)
    ] == [303, 403]


def test_a_name_keeps_its_capitals(index):
    accounts = index.people.accounts
    accounts.register("Ada McKay", PASSWORD)
    assert accounts.sign_in("ada mckay", PASSWORD).display_name == "Ada McKay"


@pytest.mark.parametrize("keeps_cookie", [True, False])
def test_a_like_after_the_session_has_ended_asks_to_sign_in_and_returns(
    index, member, keeps_cookie
):
    data = {"token": member.token(), "id": "open", "kind": "like", "back": "/?q=solar"}
    index.people.accounts.close_session(member.cookies["findry_session"])
    if not keeps_cookie:
        del member.cookies["findry_session"]
    page = member.post("/feedback", data=data, headers={"Accept": "text/html"}).text
    assert "Your session has ended" in page and 'name="back" value="/?q=solar"' in page


def test_the_hint_to_sign_in_is_the_same_for_every_query(index, make, serve):
    visitor = serve()()
    hints = [
        texts(tree(visitor, "/", q=q), ".empty a") for q in ("unmarkedword", "boardword", "zzz")
    ]
    assert hints == [["Sign in and search again"]] * 3
    assert texts(tree(serve(make("wind"), open_documents=True)(), "/", q="zzz"), ".empty a") == []
