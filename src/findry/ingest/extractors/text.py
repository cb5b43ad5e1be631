"""Plain text and reStructuredText. In both, a line that is underlined is a heading."""

import re
from collections.abc import Iterator

from findry.ingest.extractors.extractor import Entry, Extractor
from findry.ingest.extractors.page import Page
from findry.ingest.item import Item

_PLAIN_NAMES = ("readme", "license", "licence", "changelog", "notes", "todo", "authors", "copying")
_RULE = r"""(?P<rule>[-=~^"'`*+#])(?P=rule){2,}[ \t]*"""
_UNDERLINE = re.compile(rf"\n{_RULE}$", re.MULTILINE)
_OVERLINE = re.compile(_RULE)
_INLINE_MARKUP = re.compile(r":[\w:-]{1,30}:(?=`)|[`*]|(?<=`)[~!]")


class Text(Extractor):
    name = "text"
    extensions: tuple[str, ...] = (
        "txt",
        "text",
        "log",
        "adoc",
        "asciidoc",
        "org",
        "srt",
        "vtt",
        "ics",
        "vcf",
    )
    media_types = ("text/plain",)
    child_process = "optional"
    may_restrict = False

    def accepts(self, item: Item) -> bool:
        return super().accepts(item) or item.name.lower() in _PLAIN_NAMES

    def extract(self, item: Item) -> Iterator[Entry]:
        text, page, position, is_first_line = item.read_text(), Page(), 0, False
        for underline in _UNDERLINE.finditer(text):
            start = text.rfind("\n", position, underline.start()) + 1 or position
            heading = text[start : underline.start()].strip()
            above = text.rfind("\n", position, max(start - 1, position)) + 1 or position
            has_overline = bool(_OVERLINE.fullmatch(text, above, max(start - 1, above)))
            stands_alone = has_overline or not text[above:start].strip()
            if not any(map(str.isalnum, heading)) or len(heading) > 200 or not stands_alone:
                continue
            page.add(text[position : above if has_overline else start])
            is_first_line = is_first_line or (page.first_heading is None and start < 1000)
            heading = _INLINE_MARKUP.sub("", heading)
            page.start_section(heading, re.sub(r"[\W_]+", "-", heading.lower()).strip("-"))
            page.add(heading)
            position = underline.end()
        page.add(text[position:])
        yield Entry(page.document(title=page.first_heading if is_first_line else None))


class RestructuredText(Text):
    name = "rst"
    extensions = ("rst",)
    media_types = ("text/x-rst",)

    def accepts(self, item: Item) -> bool:
        return item.extension in self.extensions
