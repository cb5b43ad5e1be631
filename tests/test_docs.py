"""The examples in the README and the manual run, and their links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from findry.cli import main
from findry.ingest.extractors.page import slug

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page, "(?:python|console)")],
    ids=lambda page: page.name,
)
def test_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "docs", tmp_path / "docs")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FINDRY_INDEX", raising=False)
    for block in blocks(page, "toml"):  # one that starts with a file's name is that file
        if name := re.match(r"# (\S+\.toml)", block):
            Path(name[1]).write_text(block)
    exec(compile("\n".join(blocks(page, "python")), page.name, "exec"), {"__name__": "__main__"})
    for block in blocks(page, "console"):
        for command in re.findall(r"^\$ findry (.*)", block, re.MULTILINE):
            assert main(shlex.split(command)) == 0, command


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        text = target.read_text("utf-8") if anchor else ""
        assert anchor in ("", *map(slug, re.findall(r"^#+ (.*)", text, re.MULTILINE))), (
            path,
            anchor,
        )
