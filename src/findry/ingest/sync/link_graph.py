"""What only the pages of a source taken together can tell: links, a site's name, duplicates."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import chain
from urllib.parse import unquote

from findry.document.access import reaches
from findry.document.model import ANCHOR_FIELD, DUPLICATE_FIELD, Document
from findry.ingest.duplicates import duplicate_groups
from findry.ingest.extractors.extractor import Extractor
from findry.ingest.state import PageFacts
from findry.ingest.sync.versions import Version, latest

LINK_FIELDS = ("links", ANCHOR_FIELD, DUPLICATE_FIELD)

_SEPARATOR = re.compile(r" (?:[-–—|·•»/]|::) ")
_SCHEME = re.compile(r"[a-zA-Z][\w+.-]*:|//")
_MAX_ANCHOR_TEXTS = 50
_MAX_REPEATS = 3


def link_fields(
    pages: Mapping[str, PageFacts], base_url: str | None, extractors: Mapping[str, Extractor]
) -> dict[str, Document]:
    """For each page by its key, its title and the `LINK_FIELDS` that it should have.

    `extractors` are by name, in their order of preference.
    """
    site_types = {name for name, extractor in extractors.items() if extractor.has_site_titles}
    suffix = _shared_suffix([page.title for page in pages.values() if page.file_type in site_types])
    fields: dict[str, Document] = {
        name: {"title": page.title.removesuffix(suffix) or page.title}
        for name, page in pages.items()
    }
    ranks = {file_type: rank for rank, file_type in enumerate(extractors)}
    names = sorted(pages, key=lambda name: (ranks.get(pages[name].file_type, 0), len(name), name))
    duplicates = _superseded({name: pages[name] for name in names})
    for name, original in duplicates.items():
        fields[name][DUPLICATE_FIELD] = pages[original].id

    # Nothing about a page may reach one that has a wider audience: not even its name.
    anchors: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for name in names:
        targets: dict[str, None] = {}
        for written, text in pages[name].links:
            if (target := _resolved(written, name, pages, base_url)) and target != name:
                source_groups, other = pages[name].groups, pages[target].groups
                if reaches(other, source_groups):
                    targets[pages[target].id] = None
                if text and name not in duplicates and reaches(source_groups, other):
                    anchors[target][text] += 1
        if targets:
            fields[name]["links"] = list(targets)
    for name, counts in anchors.items():
        commonest = counts.most_common(_MAX_ANCHOR_TEXTS)
        texts = [text for text, count in commonest for _ in range(min(count, _MAX_REPEATS))]
        fields[name][ANCHOR_FIELD] = texts
    return fields


def _superseded(pages: Mapping[str, PageFacts]) -> dict[str, str]:
    """For each near-duplicate, the latest version among those with the same audience."""
    sketches: defaultdict[frozenset[str] | None, dict[str, str]] = defaultdict(dict)
    for name, page in pages.items():
        sketches[None if page.groups is None else frozenset(page.groups)][name] = page.sketch
    superseded: dict[str, str] = {}
    for group in chain.from_iterable(map(duplicate_groups, sketches.values())):
        shown = latest(
            Version(name, pages[name].date, pages[name].modified, pages[name].digest)
            for name in group
        )
        superseded |= {name: shown.name for name in group if name != shown.name}
    return superseded


def _shared_suffix(titles: list[str]) -> str:
    """The longest ending, such as " | Acme Docs", that nearly every title has."""
    counts = Counter(
        title[found.start() :] for title in titles for found in _SEPARATOR.finditer(title)
    )
    shared = [suffix for suffix, count in counts.items() if count >= max(2, 0.7 * len(titles))]
    return max(shared, key=len, default="")


def _resolved(
    written: str, name: str, pages: Mapping[str, PageFacts], base_url: str | None
) -> str | None:
    base = f"{base_url.rstrip('/')}/" if base_url else None
    if base and written.startswith(base):
        written = f"/{written.removeprefix(base)}"
    elif _SCHEME.match(written):
        return None
    elif base and written.startswith(prefix := "/" + base.partition("://")[2].partition("/")[2]):
        written = f"/{written.removeprefix(prefix)}"
    path = posixpath.normpath(posixpath.join(posixpath.dirname(name), unquote(written))).lstrip("/")
    folder = "" if path in (".", "") else f"{path}/"
    stem = path.removesuffix(".html")
    guesses = (
        path,
        f"{stem}.html",
        f"{stem}.md",
        f"{folder}index.html",
        f"{folder}index.md",
        f"{folder}README.md",
    )
    return next((guess for guess in guesses if guess in pages), None)
