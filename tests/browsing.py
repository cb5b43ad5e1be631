"""What people do in a browser."""

from playwright.sync_api import expect
from serving import KEY, PASSWORD

PHONE = {"viewport": {"width": 360, "height": 740}}


def search(page, query):
    page.get_by_role("searchbox").fill(query)
    with page.expect_event("load"):
        page.get_by_role("searchbox").press("Enter")


def register(page, name="Ada"):
    if "/register" not in page.url:
        page.goto("/register")
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Register").click()
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()
    return page


def sign_in(page, name="ada"):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()


def operate(page):
    page.goto("/operator")
    page.get_by_label("Key").fill(KEY)
    page.get_by_role("button", name="Enter").click()
    expect(page.get_by_role("heading", name="Sources")).to_be_visible()
    return page


def titles(page):
    return page.locator(".hits h2")
