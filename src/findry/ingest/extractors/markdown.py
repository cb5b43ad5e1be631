"""Markdown, which is rendered and then read as HTML, and its front matter."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from typing import Any

import yaml

from findry.analysis.dates import certain_date, readings
from findry.document.model import Document
from findry.errors import SourceError
from findry.ingest.extractors.extractor import Entry, Extractor
from findry.ingest.extractors.html import fragment_document
from findry.ingest.item import Item

_FRONT_MATTER = re.compile(
    r"\s*(---|\+\+\+)[ \t]*\n(.*?\n)(?:\1-*|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL
)
_FIELD_LINE = re.compile(r"^[\"']?[\w-]+[\"']?[ \t]*[:=]", re.MULTILINE)
_CLOSED_CODE = re.compile(r"<(script|style|svg)\b.{0,100000}?</\1>", re.DOTALL | re.IGNORECASE)
_NOT_MARKUP = re.compile(
    r"<(?!!--|/?(?:a|abbr|b|blockquote|br|center|code|d[dlt]|del|details|div|em|figcaption|figure"
    r"|font|h[1-6r]|i|img|ins|kbd|li|mark|[ou]l|p|picture|pre|s|section|small|source|span|strong"
    r"|su[bp]|summary|table|tbody|t[dhrt]|thead|u|video)[\s/>])"
)
_UNCLOSED_ACCESS = re.compile(
    r"\s*(?:---|\+\+\+)\s*\n(?:.+\n){0,50}?\W*access\W*[:=]", re.IGNORECASE
)
_OWN_FIELDS = ("id", "_id", "text", "sections", "links")


class _Loader(yaml.SafeLoader):
    """A YAML loader that reads `no` as Norwegian and `007` as a code, and refuses aliases, which
    can multiply endlessly.
    """

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):
            raise yaml.YAMLError("aliases aren't supported")
        return super().compose_node(parent, index)


def _scalar(loader: _Loader, node: Any) -> object:
    text: str = node.value
    if re.fullmatch(r"-?(0|[1-9]\d{0,29})(\.\d*[1-9]|\.0)?", text):
        return float(text) if "." in text else int(text)
    return {"true": True, "false": False}.get(text.lower(), text)


for _kind in ("bool", "int", "float", "timestamp"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_kind}", _scalar)


class Markdown(Extractor):
    name = "markdown"
    extensions = ("md", "markdown")
    media_types = ("text/markdown",)
    child_process = "optional"

    def extract(self, item: Item) -> Iterator[Entry]:
        text, fields = item.read_text(), {}
        if (found := _FRONT_MATTER.match(text)) and _FIELD_LINE.search(found[2]):
            text, fields = text[found.end() :], _front_matter(found[1], found[2], item)
        elif _UNCLOSED_ACCESS.match(text):
            raise SourceError("its front matter sets access, but is never closed. End it with ---.")
        yield Entry(fragment_document(_renderer().render(text)) | fields)


@cache
def _renderer() -> Any:
    from markdown_it import MarkdownIt

    renderer = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    for rule in ("html_inline", "html_block"):
        renderer.add_render_rule(rule, _raw_html)
    return renderer


def _raw_html(renderer: Any, tokens: Any, position: int, options: Any, environment: Any) -> str:
    """Escape raw HTML that isn't markup.

    `List<String>`, or a mention of <script>, would otherwise vanish.
    """
    markup = _CLOSED_CODE.sub("", tokens[position].content)
    return _NOT_MARKUP.sub("&lt;", markup)


def _front_matter(fence: str, text: str, item: Item) -> Document:
    """The fields of a page's front matter.

    It may say who can read the page, so one that can't be parsed is an error.
    """
    try:
        table = tomllib.loads(text) if fence == "+++" else yaml.load(text, _Loader)
    except (yaml.YAMLError, tomllib.TOMLDecodeError) as error:
        cause = " ".join(str(error).split())
        raise SourceError(
            f"its front matter is not valid: {cause}. Put quotes around a value that has a colon, "
            "or starts with a symbol."
        ) from None
    if not isinstance(table, dict):
        raise SourceError("its front matter is not a list of name: value lines.")
    fields = {str(name).strip().lower(): value for name, value in table.items()}
    fields = {
        f"original_{name}" if name in _OWN_FIELDS else name: value for name, value in fields.items()
    }
    if title := fields.pop("title", None):
        fields["title"] = str(title)
    if written := fields.get("date"):
        ways = readings(str(written))
        date = ways.get(item.options.date_order or "") or certain_date(written)
        if ways and not date:
            raise SourceError(
                f'its date "{written}" could be day-first or month-first. Give --date-order.'
            )
        fields["date"] = date or written
    return fields
