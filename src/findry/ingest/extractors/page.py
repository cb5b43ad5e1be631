"""Puts together a document that has headings, pages, tables or code."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from findry.document.model import BLOCKS_FIELD, Document

_PROGRAM_TITLE = re.compile(
    r"(?i)\W*|(untitled|no title|unknown|none|sans titre|sin título|ohne titel|無題).{0,15}"
    r"|(title|(word )?document|dokument|presentation|sheet|book|scan|adobe \w+ pdf) ?\d*"
    r"|(slide|folie|dia(positiv[ae])?|слайд|スライド|幻灯片|投影片|슬라이드) ?\d+"
    r"|(\w+ (de |do |di )?)?powerpoint([ -]\w+)?|microsoft \w+ - .*|[a-z]:\\.*|[\da-f-]{16,}"
    r"|.*\.(docx?|xlsx?|pptx?|pdf|od[tps]|rtf|txt|tex|dvi|e?ps|indd|qxd|cdr|ai|dwg|exe|tiff?|jpe?g|png)"
)
_ROMAN = {1000: "m", 900: "cm", 500: "d", 400: "cd", 100: "c", 90: "xc", 50: "l", 40: "xl"}
_ROMAN |= {10: "x", 9: "ix", 5: "v", 4: "iv", 1: "i"}


class Page:
    """Text in blocks, with a section starting at each heading, anchor or page."""

    def __init__(self) -> None:
        self.first_heading: str | None = None
        self._blocks: list[str] = []
        self._size = 0
        self._sections: list[dict[str, Any]] = []
        self._shapes: list[dict[str, Any]] = []
        self._marker = ""

    def add(self, block: str) -> None:
        if block := block.strip("\n").rstrip():
            self._blocks.append(self._marker + block)
            self._size += len(self._blocks[-1]) + 2
            self._marker = ""

    def add_code(self, code: str) -> None:
        self._add_shaped(code, {"kind": "code"})

    def add_table(self, rows: Iterable[Sequence[str]], has_header: bool = False) -> None:
        """Add a line for each row that isn't empty, with tabs between its cells."""
        lines = [line for row in rows if (line := "\t".join(map(tidy, row)).rstrip())]
        if any("\t" in line for line in lines):
            self._add_shaped("\n".join(lines), {"kind": "table", "has_header": has_header})
        else:
            self.add("\n".join(lines))

    def start_item(self, number: int, style: str = "decimal") -> None:
        """Put a list's number before the next block. `style` is as in CSS, such as upper-roman."""
        self._marker = f"{_numeral(number, style)}. "

    def end_item(self) -> None:
        self._marker = ""

    def start_section(
        self, heading: str | None = None, anchor: str | None = None, page: int | None = None
    ) -> None:
        """Start a section at the next block."""
        heading = tidy(heading or "")[:200] or None
        self.first_heading = self.first_heading or heading
        facts = {"heading": heading, "anchor": anchor, "page": page}
        section = {"start": self._size} | {name: fact for name, fact in facts.items() if fact}
        if self._sections and self._sections[-1]["start"] == self._size:
            self._sections.pop()
        self._sections.append(section)

    def has_heading(self, text: str) -> bool:
        return any(section.get("heading") == text for section in self._sections)

    def document(self, **fields: Any) -> Document:
        """The page as a document, with those of the given fields that aren't empty."""
        sections = [section for section in self._sections if section["start"] < self._size]
        fields = {**fields, "text": "\n\n".join(self._blocks), "sections": sections}
        fields[BLOCKS_FIELD] = self._shapes
        return {name: value for name, value in fields.items() if value or name == "text"}

    def _add_shaped(self, block: str, shape: dict[str, Any]) -> None:
        start, self._marker = self._size, ""
        self.add(block)
        if self._size > start:
            self._shapes.append({"start": start, "end": self._size - 2} | shape)


def typed_title(title: str | None) -> str | None:
    """A title from a file's metadata, unless a program wrote it, as it does "Slide 1"."""
    title = tidy(title or "")
    return None if _PROGRAM_TITLE.fullmatch(title) else title


def _numeral(number: int, style: str) -> str:
    numeral = str(number)
    if "alpha" in style and 0 < number <= 26:
        numeral = chr(ord("a") + number - 1)
    elif "roman" in style and 0 < number < 4000:
        numeral = ""
        for value, letters in _ROMAN.items():
            count, number = divmod(number, value)
            numeral += letters * count
    return numeral.upper() if "upper" in style else numeral


def tidy(text: str) -> str:
    return " ".join(text.split())


def slug(heading: str) -> str:
    """The anchor that GitHub, and most Markdown sites, give a heading."""
    return re.sub(r"[^\w\- ]", "", tidy(heading).lower()).replace(" ", "-")
