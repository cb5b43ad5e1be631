"""A document's whole text with its matches, which are numbered from 1."""

from bisect import bisect_left, bisect_right
from operator import itemgetter

from markupsafe import Markup, escape

from findry.document.model import LINK_LIST_FIELD, Section
from findry.document.text_blocks import page_sizes, text_blocks
from findry.results.hit import Hit
from findry.results.snippets import BETWEEN_ITEMS
from findry.support.lazy import lazy

_ANCHOR = '<span id="match"></span>'


class MarkedText:
    def __init__(self, hit: Hit) -> None:
        whole = hit.marked_text()
        whole = whole if whole.text else hit.marked_text(LINK_LIST_FIELD)
        self.text, self.blocks = whole.text, text_blocks(hit.document)
        self.sections = [s for s in hit.contents.sections if s.start < len(self.text)]
        self.page_sizes = page_sizes(self.blocks)
        self.matches: list[tuple[int, int]] = []  # in which neighbouring words are one
        for start, end in whole.highlights:
            if self.matches and self.text[self.matches[-1][1] : start] == " ":
                start = self.matches.pop()[0]
            self.matches.append((start, end))
        self._hit = hit

    def best_match(self) -> int:
        """The number of the first match in the hit's snippet, or 0 if the text has none."""
        snippet, texts = self._hit.snippet, self._hit.contents.texts
        earlier = [text for field, text in texts if field == snippet.field][: snippet.item]
        start = snippet.start + sum(len(text) + len(BETWEEN_ITEMS) for text in earlier)
        start = start if snippet.field == "text" and snippet.highlights else 0
        before = bisect_right(self.matches, start, key=itemgetter(1))
        return min(before + 1, len(self.matches))

    def matches_in(self, start: int, end: int) -> range:
        """The indexes of the matches that start in a stretch."""
        return range(bisect_left(self.matches, (start,)), bisect_left(self.matches, (end,)))

    def section_at(self, position: int) -> Section:
        after = bisect_right(self.sections, position, key=itemgetter(0))
        return self.sections[after - 1] if after else Section()

    @lazy
    def page_spans(self) -> dict[int, tuple[int, int]]:
        """Where the text of each page that has any starts and ends."""
        spans: dict[int, tuple[int, int]] = {}
        ends = [*(section.start for section in self.sections[1:]), len(self.text)]
        for section, end in zip(self.sections, ends, strict=False):
            if section.page:
                spans[section.page] = spans.get(section.page, (section.start,))[0], end
        return spans or {1: (0, len(self.text))}

    def html(self, start: int, end: int, current: int) -> Markup:
        """A stretch with its matches marked, and an anchor before the `current` one."""
        pieces: list[str] = []
        for index in self.matches_in(start, end):
            low, high = self.matches[index][0], min(self.matches[index][1], end)
            anchor, word = _ANCHOR * (index + 1 == current), escape(self.text[low:high])
            pieces += escape(self.text[start:low]), f'{anchor}<mark id="m{index + 1}">{word}</mark>'
            start = high
        return Markup("".join([*pieces, escape(self.text[start:end])]))
