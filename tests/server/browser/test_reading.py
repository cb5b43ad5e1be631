import re

import pytest
from browsing import PHONE, titles
from playwright.sync_api import expect
from serving import eventually

pytestmark = pytest.mark.slow


def place_on_page(box):
    """The middle of a box, in tenths of its page."""
    own, page = box.bounding_box(), box.locator("xpath=ancestor::figure/div").bounding_box()
    middle = (
        own[start] + own[side] / 2 - page[start]
        for start, side in (("x", "width"), ("y", "height"))
    )
    return tuple(
        int(10 * at / page[side]) for at, side in zip(middle, ("width", "height"), strict=True)
    )


def test_a_pdf_opens_at_its_boxed_match_and_so_does_its_original(visit):
    page = visit("/?q=turbine")
    page.get_by_role("link", name="Wind report").click()
    expect(page.get_by_alt_text("Page 2")).to_have_js_property("naturalWidth", 1400)
    expect(page.locator("#p2 .current")).to_be_in_viewport()
    assert place_on_page(page.locator(".current")) == (1, 0)
    page.get_by_role("link", name="Next match").click()
    expect(page.locator("#p3 .current")).to_be_in_viewport()
    assert place_on_page(page.locator(".current")) == (1, 7)
    expect(page.locator(".toolbar output")).to_have_text("2 of 2")
    expect(page.locator(".toolbar strong")).to_be_in_viewport()
    page.get_by_role("link", name="Open the original").click()
    page.wait_for_url("**/original?id=site%2Freport.pdf#page=3")
    assert page.evaluate("document.contentType") == "application/pdf"
    eventually(
        lambda: (
            page.wait_for_timeout(50)
            or any(f.url.startswith("chrome-extension") for f in page.frames)
        )
    )


def test_matches_are_reached_without_a_script(visit):
    page = visit("/document?id=site/report.pdf&q=turbine#match", java_script_enabled=False)
    page.get_by_role("link", name="Next match").click()
    expect(page.locator(".toolbar output")).to_have_text("2 of 2")
    expect(page.locator("#p3 img.boxes")).to_be_in_viewport()
    expect(page.get_by_role("link", name="Open the original")).to_have_attribute(
        "href", re.compile("#page=3$")
    )
    page.get_by_role("link", name="Show the text").click()
    expect(page.locator("article mark")).to_have_count(2)


def test_a_match_is_boxed_on_a_scan(visit):
    page = visit("/document?id=site/scan.pdf&q=gearbox#match")
    expect(page.locator(".current rect")).to_be_visible()
    assert place_on_page(page.locator(".current")) == (1, 3)


def test_headings_lists_tables_code_and_slides_keep_their_shapes(visit):
    page = visit("/document?id=site/guide.md&q=bracket")
    expect(page.get_by_role("heading", level=3)).to_have_text("On a roof")
    expect(page.locator(".list .depth2")).to_have_text("two metres")
    expect(page.locator(".list .numbered")).to_have_text(["1. Climb", "2. Fasten the bracket"])
    expect(page.get_by_role("columnheader")).to_have_text(["Part", "Count"])
    expect(page.locator("pre")).to_have_text("mount --bracket")
    expect(page.locator("article mark")).to_have_count(3)
    page.keyboard.press("n")
    expect(page.locator("td .current")).to_be_visible()
    page = visit("/document?id=site/deck.pptx", viewport={"width": 1000, "height": 400})
    expect(page.locator(".slide-text h2")).to_have_text(["Plan", "Costs"])
    page.get_by_text("Contents").click()
    page.get_by_role("link", name="Costs").click()
    expect(page.get_by_text("One turbine")).to_be_in_viewport()


@pytest.mark.parametrize("options", [{}, PHONE], ids=["desktop", "phone"])
def test_a_spreadsheet_is_a_grid_that_is_scrolled_to_its_cell(visit, options):
    page = visit("/?q=heliostat", java_script_enabled=False, **options)
    expect(page.locator(".where")).to_have_text("Stock, row 151")
    titles(page).locator("a").click()
    for shown in (
        page.locator("td mark"),
        page.get_by_role("rowheader", name="151"),
        page.get_by_text("column 29"),
    ):
        expect(shown).to_be_in_viewport()
