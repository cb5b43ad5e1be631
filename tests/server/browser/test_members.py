import pytest
from browsing import register, search, sign_in, titles
from playwright.sync_api import expect
from serving import PASSWORD

pytestmark = pytest.mark.slow


def test_registering_unlocks_a_document(visit):
    page = visit("/?q=club")
    page.get_by_role("link", name="Club").first.click()
    expect(page.get_by_text("The rest is for members")).to_be_visible()
    expect(page.locator("main")).not_to_contain_text("secretly")
    page.get_by_role("link", name="Register").click()
    register(page)
    expect(page.locator("main")).to_contain_text("We meet secretly at noon")


def press_twice(page, name):
    """Press a button again while its first press is on its way, as a double click does."""
    twice = "button => { button.click(); setTimeout(() => button.click(), 40); }"
    with page.expect_event("load"):
        page.get_by_role("button", name=name).evaluate(twice)


def test_a_double_click_succeeds_once(visit):
    page = visit("/register")
    page.get_by_label("Name").fill("Ada McKay")
    page.get_by_label("Password").fill(PASSWORD)
    press_twice(page, "Register")
    page.get_by_role("link", name="Ada McKay").click()
    page.get_by_text("Private mode is off").click()
    page.get_by_label("Your password").first.fill(PASSWORD)
    press_twice(page, "Turn it on")
    expect(page.get_by_text("Private mode is on")).to_be_visible()
    page.get_by_text("Change your password").click()
    page.get_by_label("Your password").nth(1).fill(PASSWORD)
    page.get_by_label("New password").fill("another password")
    press_twice(page, "Change it")
    expect(page.get_by_text("Your password is changed")).to_be_visible()


def test_signing_in_after_goodbye_leads_home(visit, served):
    served.people.accounts.add("bob", PASSWORD)
    page = register(visit())
    page.get_by_role("link", name="Ada").click()
    page.get_by_text("Erase your account").click()
    page.get_by_label("Your password").last.fill(PASSWORD)
    page.get_by_role("button", name="Erase it for good").click()
    expect(page.get_by_text("Your account and your history are erased")).to_be_visible()
    page.get_by_role("link", name="Sign in").click()
    page.get_by_text("Forgotten your password?").click()
    expect(page.get_by_text("Ask whoever runs this site to reset it")).to_be_visible()
    sign_in(page, "bob")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Search")


def test_a_saved_document_that_has_gone_can_be_removed(visit, served):
    page = register(visit())
    search(page, "cinnamon")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("button", name="Saved")).to_be_visible()
    served.delete(["food/pie.md"])
    page.goto("/account")
    page.get_by_role("button", name="Remove it from saved").click()
    expect(page.get_by_role("heading", name="Saved")).to_be_hidden()


def test_a_visitor_is_told_to_sign_in_and_a_member_accepts_an_invitation(visit, served):
    served.people.accounts.add("ada", PASSWORD)
    page = visit("/?q=takeover")
    page.get_by_role("link", name="Sign in and search again").click()
    sign_in(page)
    expect(page.locator("#count")).to_have_text("No results")
    page.goto(f"/register?invitation={served.people.accounts.invite(['board'])}")
    page.get_by_role("button", name="Accept it").click()
    expect(page.get_by_text("You are in members, board.")).to_be_visible()
    search(page, "takeover")
    expect(titles(page)).to_have_text(["Merger"])


def test_an_ended_session_returns_to_the_search(visit, served):
    page = register(visit())
    search(page, "cinnamon")
    served.people.accounts.reset_password("ada", PASSWORD)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Your session has ended")).to_be_visible()
    sign_in(page)
    expect(titles(page)).to_have_text(["Pie"])
