"""HTML: the main content, without scripts and menus."""

import re
from collections import Counter
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from findry.analysis.dates import certain_date
from findry.document.model import EMPHASIS_FIELD, LINK_LIST_FIELD, Document
from findry.ingest.decoding import text_of
from findry.ingest.extractors.extractor import Entry, Extractor
from findry.ingest.extractors.page import Page, slug, tidy
from findry.ingest.item import Item

_UNSEEN = (
    "script, style, template, noscript, svg, select, button:not(h1 *, h2 *, h3 *, h4 *, "
    "dt *), [hidden], a.headerlink"
)
_MENUS = (
    "nav, [role=navigation], [role=search], [role=banner], [role=contentinfo], "
    "[role=complementary], [role=menu]"
)
_FRAME = (  # only where the page doesn't say what its main content is
    "aside, footer, body > header, body > div > header, #menu, #nav, #navbar, #sidebar, #footer, "
    ".menu, .nav, .navbar, .navigation, .sidebar, .footer, .breadcrumb, .breadcrumbs"
)
_DATES = (
    'meta[property="article:published_time"], meta[itemprop=datePublished], meta[name=date i], '
    'meta[name="dc.date" i], meta[name="dcterms.created" i], time[datetime]'
)
_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_BLOCKS = _HEADINGS | frozenset(
    """
    address article aside blockquote caption center dd details div dl dt fieldset figcaption
    figure footer form header hr legend li main ol p pre section summary table tr ul
    """.split()
)
_GAPS = frozenset({"br", "td", "th"})
_EMPHASIS = frozenset({"b", "strong", "em", "mark", "dfn"})
_XML_DECLARATION = re.compile(r"""<\?xml[^>]*encoding=["']([\w.:-]+)""")
_CHARSET = re.compile(r"""(?i)charset\s*=\s*["']?([\w.:-]+)""")
_MAX_HEAD_BYTES = 2**15
_LINK_LIST_SHARE = 0.6
_LINK_LIST_LINKS = 10
_MAX_PHRASE_LENGTH = 100


class Html(Extractor):
    name = "html"
    extensions = ("html", "htm", "xhtml")
    media_types = ("text/html", "application/xhtml+xml")
    child_process = "always"
    has_site_titles = True

    def extract(self, item: Item) -> Iterator[Entry]:
        tree = LexborHTMLParser(text_of(data := item.read(), item.charset or _declared_label(data)))
        title = tree.css_first("head > title")
        dates = (
            node.attributes.get("content") or node.attributes.get("datetime")
            for node in tree.css(_DATES)
        )
        fields = {
            "title": title and tidy(title.text()),
            "date": next(filter(None, map(certain_date, dates)), None),
        }
        found = tree.css("main, [role=main]")
        content = found[0] if found and found[0].text(strip=True) else tree.body
        if content is not None and not found:
            _remove_frame(content)
        document = _Walk(content, f"{_UNSEEN}, {_MENUS}", makes_anchors=False).document()
        yield Entry(document | {name: value for name, value in fields.items() if value})


def _declared_label(data: bytes) -> str | None:
    """The encoding that a page's <meta> or XML declaration names."""
    head = data[:_MAX_HEAD_BYTES].partition(b"<body")[0].decode("latin-1")
    labels = []
    for meta in LexborHTMLParser(head).css("meta[charset], meta[http-equiv=content-type i]"):
        labels += [meta.attributes.get("charset") or ""]
        labels += _CHARSET.findall(meta.attributes.get("content") or "")
    label = next(filter(None, labels + _XML_DECLARATION.findall(head, 0, 200)), None)
    # If it could be read as ASCII, the page isn't in UTF-16, whatever it says.
    return "utf-8" if label and label.lower().startswith(("utf-16", "unicode")) else label


def _remove_frame(body: LexborNode) -> None:
    """Remove a page's menus, sidebars and footers.

    A name like "menu" or "sidebar" may be on content too, so it has to look the part.
    """
    whole = len(body.text(strip=True))
    for node in reversed(body.css(_FRAME)):
        size = len(node.text(strip=True))
        linked = sum(len(link.text(strip=True)) for link in node.css("a"))
        has_content = node.css_first("article, h1") is not None or 2 * size > whole
        is_a_menu = "menu" in f"{node.id} {node.attributes.get('class')}".split()
        if node != body and (2 * linked > size or not (has_content or is_a_menu)):
            node.decompose()


def fragment_document(html: str) -> Document:
    """The document of HTML that is all content, as from Markdown.

    Its headings get GitHub's anchors.
    """
    return _Walk(LexborHTMLParser(html).body, _UNSEEN, makes_anchors=True).document()


class _Walk:
    def __init__(self, root: LexborNode | None, removed: str, makes_anchors: bool) -> None:
        self._page = Page()
        self._makes_anchors = makes_anchors
        self._slugs: Counter[str] = Counter()
        self._pieces: list[str] = []  # of the block so far
        self._in_code = 0
        self._emphasised: dict[str, None] = {}
        self._links: dict[tuple[str, str], None] = {}
        self._link_count = self._link_letters = 0
        if root is not None:
            for node in reversed(root.css(removed)):  # inner ones first
                if node != root:
                    node.decompose()
            self._walk(root)

    def document(self) -> Document:
        page = self._page
        links = [list(link) for link in self._links]
        document = page.document(title=page.first_heading, links=links)
        letters = sum(map(len, document["text"].split()))
        if self._link_count >= _LINK_LIST_LINKS and self._link_letters > _LINK_LIST_SHARE * letters:
            document.pop("sections", None)
            return document | {"text": "", LINK_LIST_FIELD: document["text"]}
        return document | ({EMPHASIS_FIELD: list(self._emphasised)} if self._emphasised else {})

    def _walk(self, root: LexborNode) -> None:
        """Visit every node in order.

        It keeps its own stack, since a page may nest deeper than Python can.
        """
        stack: list[tuple[LexborNode, str, int]] = []
        node = root.child
        while node is not None or stack:
            if node is None:
                parent, tag, start = stack.pop()
                self._leave(parent, tag, start)
                node = parent.next
            elif (name := node.tag or "") == "-text":
                self._pieces.append(node.text_content or "")
                node = node.next
            else:
                if name in _BLOCKS:
                    self._end_block()
                    self._in_code += name == "pre"
                elif name in _GAPS:
                    self._pieces.append("\n")
                stack.append((node, name, len(self._pieces)))
                node = node.child
        self._end_block()

    def _leave(self, node: LexborNode, tag: str, start: int) -> None:
        if tag in _BLOCKS:
            if tag in _HEADINGS or (tag == "dt" and node.id):
                self._start_section(node, tidy("".join(self._pieces)))
            self._end_block()
            self._in_code -= tag == "pre"
        elif tag == "a" and (href := node.attributes.get("href")):
            text = tidy("".join(self._pieces[start:]))
            self._link_count += 1
            self._link_letters += len(text) - text.count(" ")
            if target := href.strip().partition("#")[0].partition("?")[0]:
                self._links[target, text[:_MAX_PHRASE_LENGTH]] = None
        elif (
            tag in _EMPHASIS
            and 2 < len(text := tidy("".join(self._pieces[start:]))) <= _MAX_PHRASE_LENGTH
        ):
            self._emphasised[text] = None
        elif tag == "img" and (description := node.attributes.get("alt")):
            self._pieces.append(f" {description} ")

    def _start_section(self, node: LexborNode, heading: str) -> None:
        anchor = node.id or _anchor_near(node)
        if (
            node.tag == "dt"
            and anchor
            and anchor.rpartition(".")[2] + "(" in heading.replace(" ", "") + "("
        ):
            heading = anchor  # an entry in a reference: its full name, without the parameters
        if not anchor and self._makes_anchors and (anchor := slug(heading)):
            self._slugs[anchor] += 1
            anchor += f"-{self._slugs[anchor] - 1}" if self._slugs[anchor] > 1 else ""
        self._page.start_section(heading, anchor)

    def _end_block(self) -> None:
        if self._pieces:
            text = "".join(self._pieces)
            self._page.add(text if self._in_code else tidy(text))
            self._pieces.clear()


def _anchor_near(heading: LexborNode) -> str | None:
    """The anchor of a heading with no id: one inside it, just before it, or on the section that it
    opens.
    """
    if inner := heading.css_first("[id], a[name]"):
        return inner.id or inner.attributes.get("name")
    nearest, before = None, heading.prev
    while before is not None and not before.text(strip=True):
        if before.tag in ("a", "span"):
            nearest = nearest or before.id or before.attributes.get("name")
        before = before.prev
    opens_parent = before is None and heading.parent is not None
    return (heading.parent.id if opens_parent and heading.parent else None) or nearest
