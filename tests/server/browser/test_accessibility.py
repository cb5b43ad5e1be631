from pathlib import Path

import pytest
from browsing import PHONE, operate, register

pytestmark = pytest.mark.slow

AXE = Path(__file__).parents[3] / "build/axe/node_modules/axe-core/axe.min.js"
FOR_ANYONE = [
    "/",
    "/?q=zzzz",
    "/map",
    "/sign-in",
    "/register",
    "/goodbye",
    "/operator",
    "/api/docs",
    "/document?id=club.md",
    "/document?id=none",
]
DOCUMENTS = ["report.pdf", "report.pdf&text=1", "guide.md", "deck.pptx", "stock.xlsx", "locked.pdf"]
FOR_INSIDERS = [
    '/?q=turbine+heliostat+apple&f=folder="site"&f=folder="food"',
    "/?q=agenda",
    *(f"/document?q=turbine+bracket&id=site/{name}" for name in DOCUMENTS),
    "/account",
    *(f"/operator{tab}" for tab in ("", "/problems", "/queries?q=apple", "/ranking?q=apple")),
]


@pytest.mark.parametrize(
    "options", [{}, {"color_scheme": "dark", **PHONE}], ids=["desktop", "dark phone"]
)
def test_axe_finds_nothing_serious_on_any_page(visit, options):
    if not AXE.exists():
        pytest.fail("This test needs axe-core, which `make slow-test` installs with npm.")
    page, found = visit(**options), []
    for path in FOR_ANYONE + FOR_INSIDERS:
        if path == FOR_INSIDERS[0]:
            operate(register(page))
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path
        page.evaluate(
            "document.querySelectorAll('details:not(.contents)').forEach(d => d.open = true)"
        )
        page.evaluate(
            "document.querySelector('.filters')?.checkVisibility() && facets.showPopover()"
        )
        page.evaluate(AXE.read_text())
        found += [
            (path, fault["id"], fault["nodes"][0]["html"][:200])
            for fault in page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
            if fault["impact"] in ("serious", "critical")
        ]
    assert found == []
