"""The page in Chromium, against a real server."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from serving import FILLER, PASSWORD, running_server

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium")):
        pytest.fail("These tests need chromium on the PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def site(folder, tmp_path):
    folder.write("food/orchard.md", "# Orchard\n\nThe apple harvest, and apple trees.")
    folder.write(
        "food/pie.md", "# Pie\n\n" + "Roll the pastry out.\n\n" * 200 + "Add cinnamon to the apple."
    )
    folder.write(
        "tech/laptop.md", "# Laptop\n\nAn apple computer with a keyboard and a bright screen."
    )
    folder.write("tech/linux.md", "# Linux\n\nA linux computer with a keyboard and a screen.")
    folder.write(
        "club.md", f"---\naccess: members\n---\n# Club\n\n{FILLER * 9} We meet secretly at noon."
    )
    folder.write("arabic.txt", "الطاقة الشمسية هي الضوء والحرارة المنبعثان من الشمس.")
    with running_server(
        folder, "--open-documents", "--registration", "open", cwd=tmp_path
    ) as server:
        yield server.url


@pytest.fixture
def visit(browser, site):
    """Opens the site. No page may break its policy, raise, or ask another host for anything."""
    faults, contexts = [], []

    def visit(**options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on(
            "console", lambda line: "Content Security" in line.text and faults.append(line.text)
        )
        page.on("request", lambda one: one.url.startswith(site) or faults.append(one.url))
        page.goto(site)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []


def search(page, query):
    page.get_by_role("searchbox").fill(query)
    with page.expect_navigation(url=lambda url: "q=" in url):
        page.get_by_role("searchbox").press("Enter")
    page.wait_for_load_state()


def register(page):
    page.get_by_role("link", name="Register").click()
    page.get_by_label("Name").fill("ada")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Register").click()
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()


def titles(page):
    return page.locator(".hits h2")


@pytest.mark.parametrize("has_script", [True, False])
def test_search_facet_open_and_download(visit, folder, has_script):
    page = visit(java_script_enabled=has_script)
    search(page, "apple")
    expect(titles(page)).to_have_count(3)
    page.get_by_text("Why this result?").first.click()
    expect(page.get_by_role("rowheader", name='The word "apple"').first).to_be_visible()
    page.get_by_role("link", name="food 2").click()
    expect(titles(page)).to_have_text(["Orchard", "Pie"])
    page.get_by_role("link", name="Pie").click()
    expect(page.locator("#match + mark")).to_be_in_viewport()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the original").click()
    assert download.value.path().read_bytes() == (folder / "food/pie.md").read_bytes()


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


def test_registering_unlocks_a_document(visit):
    page = visit()
    search(page, "club")
    page.get_by_role("link", name="Club").first.click()
    expect(page.get_by_text("The rest is for members")).to_be_visible()
    expect(page.locator("main")).not_to_contain_text("secretly")
    register(page)
    expect(page.locator("main")).to_contain_text("We meet secretly at noon")


def test_a_like_changes_the_ranking_until_the_account_is_erased(visit):
    page = visit()
    page.get_by_role("link", name="Sign in").click()
    register(page)
    search(page, "apple")
    expect(titles(page).first).to_have_text("Orchard")
    page.locator(".hits li", has_text="Laptop").get_by_role(
        "button", name="Like", exact=True
    ).click()
    expect(titles(page).first).to_have_text("Laptop")
    expect(page.get_by_role("button", name="Liked")).to_be_focused()

    page.get_by_role("link", name="ada").click()
    expect(page.locator(".rows a")).to_have_text(["apple", "Laptop"])
    page.get_by_text("Erase your account").click()
    page.get_by_label("Your password").last.fill(PASSWORD)
    page.get_by_role("button", name="Erase it for good").click()
    expect(page.get_by_text("Your account and your history are erased")).to_be_visible()
    search(page, "apple")
    expect(titles(page).first).to_have_text("Orchard")


def test_on_a_dark_phone_with_right_to_left_text(visit):
    page = visit(viewport={"width": 360, "height": 740}, color_scheme="dark")
    search(page, "الشمس apple")
    assert page.locator("html").evaluate("one => one.scrollWidth") == 360
    style = "(one, name) => getComputedStyle(one)[name]"
    assert page.locator("body").evaluate(style, "backgroundColor") == "rgb(19, 26, 26)"
    assert page.locator(".snippet", has_text="الطاقة").evaluate(style, "direction") == "rtl"
