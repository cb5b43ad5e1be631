"""Cuts a document into the passages that are embedded. The same contents give the same cuts."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from findry.analysis._budget import word_bounds
from findry.document import DERIVED_TEXT_FIELDS, Contents

_PARAGRAPH_END = re.compile(r"\n\s*\n")
_SENTENCE_END = re.compile(r"[.!?]\s|[。！？]|\n")
_FEWEST_WORDS = 30  # a shorter paragraph joins the next
_LONGEST_CONTEXT = 300  # characters
_SHORTEST_PROSE = 5  # words, in a field other than the text


class Span(NamedTuple):
    text: int  # which of `Contents.texts`, or -1 if there are none
    start: int
    end: int
    context: str  # the title and heading that it stands under

    def wording(self, contents: Contents) -> str:
        own = contents.texts[self.text][1][self.start : self.end] if self.text >= 0 else ""
        return " ".join(f"{self.context} {own}".split())


def passages_of(contents: Contents, words: int) -> list[Span]:
    """At least one. None is longer than `words`, or crosses a section."""
    texts = [
        (number, field, text)
        for number, (field, text) in enumerate(contents.texts)
        if field not in DERIVED_TEXT_FIELDS and text.strip()
    ]
    title = " ".join(text for _, field, text in texts if field == "title")[:_LONGEST_CONTEXT]
    spans = []
    for number, field, text in texts:
        is_prose = len(text) > _LONGEST_CONTEXT if field == "title" else _is_prose(text)
        if field == "text" or is_prose:
            sections = contents.sections if field == "text" else ()
            starts = [0, *(one.start for one in sections), len(text)]
            headings = ["", *(one.heading or "" for one in sections)]
            for (low, high), heading in zip(pairwise(starts), headings, strict=True):
                heading = "" if heading in title else heading[:_LONGEST_CONTEXT]
                context = "" if field == "title" else f"{title} {heading}"
                spans += [Span(number, *cut, context) for cut in _cuts(text, low, high, words)]
    if spans or not texts:
        return spans or [Span(-1, 0, 0, "")]
    # A record of short values is one passage, shown by its title.
    number, _, text = min(texts, key=lambda one: (one[1] != "title", -len(one[2])))
    others = ", ".join(value for at, _, value in texts if at != number)
    return [Span(number, 0, len(text), others[:_LONGEST_CONTEXT])]


def _is_prose(text: str) -> bool:
    return len(word_bounds(text, 0, len(text), _SHORTEST_PROSE)[0]) == _SHORTEST_PROSE


def _cuts(text: str, low: int, high: int, words: int) -> Iterator[tuple[int, int]]:
    ends = [*(found.end() for found in _PARAGRAPH_END.finditer(text, low, high)), high]
    held: list[tuple[int, int]] = []
    for start, end in pairwise([low, *ends]):
        paragraph = list(zip(*word_bounds(text, start, end), strict=True))
        if len(held) >= _FEWEST_WORDS and (len(paragraph) >= _FEWEST_WORDS // 3 or end < high):
            yield from _evenly(text, held, words)
            held = []
        held += paragraph
    yield from _evenly(text, held, words)


def _evenly(text: str, spans: list[tuple[int, int]], words: int) -> Iterator[tuple[int, int]]:
    """Pieces of about one size, which end with a sentence where they can."""
    first = 0
    while (left := len(spans) - first) > 0:
        size = -(-left // -(-left // words))
        if size < left:
            near = sorted(
                range(size * 2 // 3 + 1, min(words, left - 1) + 1), key=lambda at: abs(at - size)
            )
            gaps = ((at, spans[first + at - 1][1] - 1, spans[first + at][0] + 1) for at in near)
            size = next((at for at, *gap in gaps if _SENTENCE_END.search(text, *gap)), size)
        yield spans[first][0], spans[first + size - 1][1]
        first += size
