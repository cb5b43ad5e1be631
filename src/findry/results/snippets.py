"""Pieces of a document's text with their highlights, to show."""

from bisect import bisect_left
from dataclasses import dataclass

from findry.analysis._word_bounds import word_bounds
from findry.backends.snapshot import Highlight, Stretch
from findry.document._records import Contents
from findry.document.model import Section
from findry.results._spans import spans_within

BETWEEN_ITEMS = "\n\n"
_NO_SECTION = Section()


@dataclass(frozen=True)
class Snippet:
    """A piece of one field, exactly as written, or a table's row with its columns' names.

    `highlights` are (start, end) pairs in `text`.
    """

    text: str
    highlights: list[tuple[int, int]]
    field: str = "text"
    start: int = 0  # where it begins in the field
    is_cut_short: bool = False  # whether the field goes on after it
    section: Section = Section()
    item: int = 0  # which of the field's values it is from, if that is a list
    row: int | None = None  # if it is a table's row: its number, as a spreadsheet shows it

    def __str__(self) -> str:
        return self.text


def snippet_of(
    contents: Contents, stretch: Stretch, marks: list[Highlight], section: Section = _NO_SECTION
) -> Snippet:
    number, start, end = stretch
    field, text = contents.texts[number]
    is_cut_short = bool(word_bounds(text, end, len(text), 1)[0])
    item = number - bisect_left(contents.texts, (field,), hi=number)
    highlights = spans_within(marks, number, start, end)
    return Snippet(text[start:end], highlights, field, start, is_cut_short, section, item)


def marked_title(contents: Contents, marks: list[Highlight]) -> Snippet:
    for number, (field, text) in enumerate(contents.texts):
        if field == "title":
            return snippet_of(contents, Stretch(number, 0, len(text)), marks)
    return Snippet("", [], "title")


def marked_text(contents: Contents, marks: list[Highlight], wanted: str) -> Snippet:
    """A whole field. One that is a list has a blank line between its items."""
    items: list[str] = []
    highlights: list[tuple[int, int]] = []
    start = 0
    for number, (field, text) in enumerate(contents.texts):
        if field == wanted:
            snippet = snippet_of(contents, Stretch(number, 0, len(text)), marks)
            highlights += [(start + low, start + high) for low, high in snippet.highlights]
            items.append(text)
            start += len(text) + len(BETWEEN_ITEMS)
    return Snippet(BETWEEN_ITEMS.join(items), highlights, wanted)
