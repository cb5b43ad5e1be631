"""Puts together a document that has headings or pages."""

import re
from typing import Any

from findry.document.model import Document


class Page:
    """Text in blocks, with a section starting at each heading, anchor or page."""

    def __init__(self) -> None:
        self.first_heading: str | None = None
        self._blocks: list[str] = []
        self._size = 0
        self._sections: list[dict[str, Any]] = []

    def add(self, block: str) -> None:
        if block := block.strip("\n").rstrip():
            self._blocks.append(block)
            self._size += len(block) + 2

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

    def document(self, **fields: Any) -> Document:
        """The page as a document, with those of the given fields that aren't empty."""
        sections = [section for section in self._sections if section["start"] < self._size]
        fields = {**fields, "text": "\n\n".join(self._blocks), "sections": sections}
        return {name: value for name, value in fields.items() if value or name == "text"}


def tidy(text: str) -> str:
    return " ".join(text.split())


def slug(heading: str) -> str:
    """The anchor that GitHub, and most Markdown sites, give a heading."""
    return re.sub(r"[^\w\- ]", "", tidy(heading).lower()).replace(" ", "-")
