import pytest
from browsing import operate, register, search, titles
from playwright.sync_api import expect
from serving import eventually

pytestmark = pytest.mark.slow


def test_the_status_follows_a_sync_and_names_each_problem(visit, served, folder):
    page = operate(visit())
    expect(page.locator(".source .badge")).to_have_text("In step")
    served.sync(folder.write("more/new.md", "wind").parent)
    expect(page.locator(".source")).to_have_count(2, timeout=10_000)
    page.get_by_role("link", name="1 problem").click()
    expect(page.locator(".problems li")).to_contain_text("It is encrypted")


def test_a_query_that_was_only_typed_is_mended_by_a_synonym_and_a_pin(visit, served):
    for name in ("a", "b", "c"):
        member = register(visit(), name)
        member.get_by_role("searchbox").fill("Zzyzx Qwv")
        expect(member.locator("#count")).to_have_text("No results")
    eventually(served.people.popular_queries)
    page = operate(visit())
    page.get_by_role("link", name="Queries").click()
    page.locator("#fruitless").get_by_role("link", name="Zzyzx Qwv").click()
    page.get_by_label("What the documents call it").fill("cinnamon")
    page.get_by_role("button", name="Add").click()
    page.get_by_label("Find the document").fill("orchard")
    page.get_by_role("button", name="Find").click()
    page.get_by_role("button", name="Pin Orchard").click()
    expect(page.locator("#fruitless")).to_contain_text("now finds 2")
    search(member, "zzyzx qwv")
    expect(titles(member)).to_have_text(["Orchard", "Pie"])
    page.get_by_role("button", name="Remove the pin of Orchard").click()
    page.get_by_role("button", name="Remove Zzyzx Qwv = cinnamon").click()
    expect(page.locator("#fruitless")).not_to_contain_text("now finds")
