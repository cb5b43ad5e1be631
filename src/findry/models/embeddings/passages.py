"""Cuts a document into the passages that are embedded. The same contents give the same cuts."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

from findry.analysis._word_bounds import word_bounds
from findry.document._records import Contents
from findry.document.model import DERIVED_TEXT_FIELDS

_PARAGRAPH_END = re.compile(r"\n\s*\n")
_SENTENCE_END = re.compile(r"[.!?]\s|[。！？]|\n")
_MIN_WORDS = 30  # a shorter paragraph joins the next
_MAX_CONTEXT_LENGTH = 300  # characters
_CONTEXT_SHARE = 0.2  # of the tokens, for a title and again for a heading
_MIN_PROSE_WORDS = 5  # words, in a field other than the text


class TokenLimit(NamedTuple):
    """How many tokens of a passage a model reads, and how it counts a text's."""

    tokens: int
    count: Callable[[str], int]

    def clip(self, text: str, share: float) -> str:
        """The text's first words, within a share of the limit."""
        room = int(self.tokens * share)
        while (tokens := self.count(text)) > room:
            kept = text[: len(text) * room // tokens]
            text = kept.rpartition(" ")[0] or kept
        return text


class Span(NamedTuple):
    text: int  # which of `Contents.texts`, or -1 if there are none
    start: int
    end: int
    context: str  # the title and heading that it stands under

    def wording(self, contents: Contents) -> str:
        passage = contents.texts[self.text][1][self.start : self.end] if self.text >= 0 else ""
        return " ".join(f"{self.context} {passage}".split())


def passages_of(contents: Contents, words: int, limit: TokenLimit | None = None) -> list[Span]:
    """Cut a document into at least one passage.

    None has more than `words`, passes the limit, or crosses a section.
    """
    texts = [
        (number, field, text)
        for number, (field, text) in enumerate(contents.texts)
        if field not in DERIVED_TEXT_FIELDS and text.strip()
    ]
    title = " ".join(text for _, field, text in texts if field == "title")[:_MAX_CONTEXT_LENGTH]
    title = limit.clip(title, _CONTEXT_SHARE) if limit else title
    spans = []
    for number, field, text in texts:
        is_prose = len(text) > _MAX_CONTEXT_LENGTH if field == "title" else _is_prose(text)
        if field == "text" or is_prose:
            sections = contents.sections if field == "text" else ()
            starts = [0, *(section.start for section in sections), len(text)]
            headings = ["", *(section.heading or "" for section in sections)]
            for (low, high), heading in zip(pairwise(starts), headings, strict=True):
                heading = "" if heading in title else heading[:_MAX_CONTEXT_LENGTH]
                heading = limit.clip(heading, _CONTEXT_SHARE) if limit and heading else heading
                context = "" if field == "title" else f"{title} {heading}"
                room = limit and limit._replace(tokens=limit.tokens - limit.count(context))
                cuts = _cuts(text, low, high, words, room)
                spans += [Span(number, *cut, context) for cut in cuts]
    if spans or not texts:
        return spans or [Span(-1, 0, 0, "")]
    # A record of short values is one passage, shown by its title.
    number, _, text = min(texts, key=lambda entry: (entry[1] != "title", -len(entry[2])))
    others = ", ".join(value for position, _, value in texts if position != number)
    others = others[:_MAX_CONTEXT_LENGTH]
    if limit:
        others = limit.clip(others, max(1 - limit.count(text) / limit.tokens, 0))
    return [Span(number, 0, len(text), others)]


def _is_prose(text: str) -> bool:
    return len(word_bounds(text, 0, len(text), _MIN_PROSE_WORDS)[0]) == _MIN_PROSE_WORDS


def _cuts(
    text: str, low: int, high: int, words: int, limit: TokenLimit | None
) -> Iterator[tuple[int, int]]:
    ends = [*(found.end() for found in _PARAGRAPH_END.finditer(text, low, high)), high]
    pending: list[tuple[int, int]] = []
    for start, end in pairwise([low, *ends]):
        paragraph = list(zip(*word_bounds(text, start, end), strict=True))
        if len(pending) >= _MIN_WORDS and (len(paragraph) >= _MIN_WORDS // 3 or end < high):
            yield from _fitted(text, pending, words, limit)
            pending = []
        pending += paragraph
    yield from _fitted(text, pending, words, limit)


def _fitted(
    text: str, spans: list[tuple[int, int]], words: int, limit: TokenLimit | None
) -> Iterator[tuple[int, int]]:
    """Cut a run of words into pieces of at most `words`, each within the limit."""
    if limit and spans:
        tokens = limit.count(" ".join(text[spans[0][0] : spans[-1][1]].split()))
        words = min(words, max(len(spans) * limit.tokens // max(tokens, 1), 1))
    for piece in _evenly(text, spans, words):
        if limit and len(piece) < len(spans):  # some stretches have more tokens to a word
            yield from _fitted(text, piece, len(piece), limit)
        else:
            yield piece[0][0], piece[-1][1]


def _evenly(text: str, spans: list[tuple[int, int]], words: int) -> Iterator[list[tuple[int, int]]]:
    """Pieces of about one size, which end with a sentence where they can."""
    first = 0
    while (left := len(spans) - first) > 0:
        size = -(-left // -(-left // words))
        if size < left:
            near = sorted(
                range(size * 2 // 3 + 1, min(words, left - 1) + 1), key=lambda cut: abs(cut - size)
            )
            gaps = ((cut, spans[first + cut - 1][1] - 1, spans[first + cut][0] + 1) for cut in near)
            size = next((cut for cut, *gap in gaps if _SENTENCE_END.search(text, *gap)), size)
        yield spans[first : first + size]
        first += size
