import pytest
from browsing import PHONE, register, search, titles
from playwright.sync_api import expect

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("has_script", [True, False])
def test_refinements_survive_a_new_query_and_a_visit_to_a_document(visit, drive, has_script):
    page = visit(java_script_enabled=has_script)
    search(page, "apple")
    expect(titles(page)).to_have_count(3)
    page.get_by_text("Why this result?").first.click()
    expect(page.get_by_role("rowheader", name='The word "apple"').first).to_be_visible()
    page.get_by_label("food 2").check()
    if not has_script:
        page.get_by_role("button", name="Show the results").click()
    expect(titles(page)).to_have_text(["Orchard", "Pie"])
    search(page, "apple keyboard")
    expect(titles(page)).to_have_text(["Orchard", "Pie"])
    page.get_by_role("link", name="Pie").click()
    expect(page.locator("#match + mark")).to_be_in_viewport()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the original").click()
    assert download.value.path().read_bytes() == (drive / "food/pie.md").read_bytes()
    page.get_by_role("link", name="Back to results").click()
    expect(titles(page)).to_have_text(["Orchard", "Pie"])
    expect(page.get_by_label("food 2")).to_be_checked()


def test_a_hit_shows_what_it_is_and_where_it_matched(visit):
    page = visit("/?q=turbine")
    report = page.locator(".hits > li", has_text="Wind report")
    expect(report.locator(".about > *")).to_have_text(["PDF", "31 Mar 2024", "site › report.pdf"])
    expect(report.locator(".where")).to_have_text("Page 2")
    expect(report.locator("img")).to_have_js_property("naturalWidth", 180)
    expect(page.locator(".hits > li", has_text="deck.pptx").locator(".where")).to_have_text(
        "Slide 2, Costs"
    )
    page.get_by_label("To", exact=True).fill("2024-03-31")
    page.get_by_label("From", exact=True).fill("2024-01-01")
    expect(titles(page)).to_have_text(["Wind report"])


def test_results_come_as_you_type_and_keys_reach_them(visit):
    page = visit()
    expect(page.get_by_role("searchbox")).to_be_focused()  # which can come after the page loads
    page.keyboard.type("cinna", delay=20)
    expect(titles(page)).to_have_text(["Pie"])
    page.wait_for_url("**/?q=cinnamon")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Pie")
    page.wait_for_load_state()
    page.keyboard.press("/")
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.go_back()
    expect(titles(page)).to_have_text(["Pie"])


def test_arrows_work_after_enter_and_a_new_query_scrolls_to_the_top(visit):
    page = visit()
    search(page, "agenda")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowDown")
    expect(titles(page).nth(1).locator("a")).to_be_focused()
    page.get_by_role("link", name="Next").scroll_into_view_if_needed()
    assert page.evaluate("scrollY") > 0
    page.keyboard.press("/")
    page.keyboard.insert_text(" minutes ")
    page.wait_for_url("**minutes**")
    expect(page.locator("#count")).to_be_in_viewport()
    assert page.evaluate("scrollY") == 0


def test_a_slow_or_failed_search_says_so_and_leaves_nothing_to_click(visit):
    page, held = visit("/?q=apple"), []
    page.route("**/?q=linux", lambda route: held.append(route))
    page.get_by_role("searchbox").fill("linux")
    expect(page.locator("#progress")).to_have_text("Still searching…")
    expect(page.locator("main")).to_have_js_property("inert", True)
    held[0].fulfill(status=502, body="<h1>Bad gateway</h1>")
    expect(page.locator("#progress")).to_contain_text("The search failed")
    expect(titles(page).first).to_be_hidden()
    page.get_by_role("searchbox").fill("cinnamon")
    expect(titles(page)).to_have_text(["Pie"])
    expect(page.locator("#progress")).to_be_hidden()


def test_a_like_changes_only_its_button_and_then_the_next_search(visit):
    page = register(visit())
    search(page, "apple")
    before, laptop = titles(page).all_inner_texts(), page.locator(".hits > li", has_text="Laptop")
    place = laptop.get_by_role("button", name="Save").bounding_box()
    laptop.get_by_role("button", name="Like", exact=True).click()
    expect(laptop.get_by_role("button", name="Liked")).to_be_focused()
    assert titles(page).all_inner_texts() == before and before[0] == "Orchard"
    assert laptop.get_by_role("button", name="Save").bounding_box() == place
    search(page, "apple")
    expect(titles(page).first).to_have_text("Laptop")


@pytest.mark.parametrize("has_script", [True, False])
def test_facets_are_a_sheet_on_a_dark_phone_with_right_to_left_text(visit, has_script):
    page = visit("/?q=الشمس apple", color_scheme="dark", java_script_enabled=has_script, **PHONE)
    assert page.locator("html").evaluate("one => one.scrollWidth") == 360
    expect(page.locator("body")).to_have_css("background-color", "rgb(19, 26, 26)")
    expect(page.locator(".snippet", has_text="الطاقة")).to_have_css("direction", "rtl")
    expect(page.get_by_label("Arabic 1")).to_be_hidden()
    page.get_by_role("button", name="Filters").click()
    page.get_by_label("Arabic 1").check()
    if has_script:
        expect(titles(page)).to_have_count(1)
    page.get_by_role("button", name="Show the results").click()
    expect(titles(page)).to_have_text(["arabic"])
    expect(page.locator("#facets")).to_be_hidden()
