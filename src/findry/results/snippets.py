"""The best few words of a document for a query: snippets to show, and passages to pass on."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from findry.analysis._word_bounds import word_bounds
from findry.backends.snapshot import Highlight
from findry.document.model import DERIVED_TEXT_FIELDS, Contents, Section

BETWEEN_ITEMS = "\n\n"
_SENTENCE_END = re.compile(r"[.!?:;]\s+|[。！？]\s*|\n\s*\n\s*")
_NEVER_SHOWN = ("title", *DERIVED_TEXT_FIELDS)
_NO_SECTION = Section()
_WORDS_BESIDE_MEANING = 0.3
_CHARACTERS_PER_WORD = 5
_MAX_WORD_LENGTH = 40  # on average, for deciding how much text to look at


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

    def __str__(self) -> str:
        return self.text


class Excerpt(NamedTuple):
    snippet: Snippet
    score: float


class Stretch(NamedTuple):
    """A part of one of `Contents.texts`, and how near to the query's meaning it is."""

    text: int
    start: int
    end: int
    similarity: float


def excerpts(
    contents: Contents, marks: list[Highlight], section_scores: Mapping[int, float], words: int
) -> Iterator[Excerpt]:
    """Stretches of at most `words` words, from the best down. None overlap or cross a section.

    The title is shown anyway, so if nothing else matches, the excerpt is the start of the text.
    """
    texts = contents.texts
    numbers = {
        number for number in {mark.text for mark in marks} if texts[number][0] not in _NEVER_SHOWN
    }
    # A tag or a name is a poor excerpt beside prose.
    numbers = {number for number in numbers if _is_prose(*texts[number])} or numbers
    shown = [mark for mark in marks if mark.text in numbers]
    if not shown:
        yield Excerpt(_opening(contents, marks, words), 0.0)
    clusters = _clusters(contents, shown, section_scores, words * _CHARACTERS_PER_WORD)
    taken: list[tuple[int, int, int]] = []
    for _, score, first, last in sorted(clusters, key=itemgetter(0), reverse=True):
        number, position = shown[first].text, shown[first].start
        section, low, high = _room_around(contents, number, position, taken)
        if position >= low and shown[last].start < high:
            start, end = _widened(texts[number][1], shown[first : last + 1], low, high, words)
            taken.append((number, start, end))
            yield Excerpt(_snippet(contents, number, start, end, marks, section), score)


def excerpts_within(
    contents: Contents,
    marks: list[Highlight],
    stretches: list[Stretch],
    words: int,
    is_snippet: bool,
) -> Iterator[Excerpt]:
    """An excerpt from each stretch, ranked by its similarity and by the share of the query's words
    that it has.

    It is cut down to `words` around those. A snippet that has none stays whole, since there is no
    telling which of its sentences is the one that matters. A short passage grows to `words`.
    """
    total = sum({mark.word: mark.weight for mark in marks}.values()) or 1
    places = [(mark.text, mark.start) for mark in marks]
    scored = []
    for number, low, high, similarity in stretches:
        inside = marks[bisect_left(places, (number, low)) : bisect_left(places, (number, high))]
        share = sum({mark.word: mark.weight for mark in inside}.values()) / total
        scored.append((similarity + _WORDS_BESIDE_MEANING * share, number, low, high, inside))
    taken: list[tuple[int, int, int]] = []
    for score, number, low, high, inside in sorted(scored, key=lambda pair: -pair[0]):
        if number < 0:
            yield Excerpt(Snippet("", []), score)
            continue
        text = contents.texts[number][1]
        section, least, most = _room_around(contents, number, max(low, high - 1), taken)
        if least > low:  # a better passage has grown into it, or over it
            continue
        if not is_snippet or inside:
            ends = word_bounds(text, low, high, words + 1)[1]
            if len(ends) > words and inside:
                *_, first, last = max(
                    _clusters(contents, inside, {}, words * _CHARACTERS_PER_WORD), key=itemgetter(0)
                )
                low, high = _widened(text, inside[first : last + 1], low, high, words)
            elif len(ends) > words:
                high = ends[words - 1]
            elif not is_snippet:
                low, high = _widened(text, [Highlight(number, low, high, 0, 0)], least, most, words)
        taken.append((number, low, high))
        yield Excerpt(_snippet(contents, number, low, high, marks, section), score)


def marked_title(contents: Contents, marks: list[Highlight]) -> Snippet:
    for number, (field, text) in enumerate(contents.texts):
        if field == "title":
            return _snippet(contents, number, 0, len(text), marks, Section())
    return Snippet("", [], "title")


def marked_text(contents: Contents, marks: list[Highlight]) -> Snippet:
    """A `text` that is a list has a blank line between its items."""
    by_text = {number: list(text_marks) for number, text_marks in groupby(marks, itemgetter(0))}
    items: list[str] = []
    highlights: list[tuple[int, int]] = []
    start = 0
    for number, (field, text) in enumerate(contents.texts):
        if field == "text":
            snippet = _snippet(contents, number, 0, len(text), by_text.get(number, []), _NO_SECTION)
            highlights += [(start + low, start + high) for low, high in snippet.highlights]
            items.append(text)
            start += len(text) + len(BETWEEN_ITEMS)
    return Snippet(BETWEEN_ITEMS.join(items), highlights)


def merged_spans(spans: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """Spans in order of their starts, with those that touch made one."""
    merged: list[tuple[int, int]] = []
    for first, last in spans:
        if merged and first <= merged[-1][1]:
            first, previous = merged.pop()
            last = max(last, previous)
        merged.append((first, last))
    return merged


def _clusters(
    contents: Contents, marks: list[Highlight], section_scores: Mapping[int, float], width: int
) -> Iterator[tuple[float, float, int, int]]:
    """For each highlight, the cluster of those within some characters after it: its rank, its
    score, and its first and last.

    Repeats of a word add little.
    """
    counts: dict[int, int] = {}
    weights: dict[int, float] = {}
    end, number, low, high = 0, -1, 0, 0
    for first, (text, start, _, word, weight) in enumerate(marks):
        if text != number or start >= high:
            number, (_, low, high) = text, _section_around(contents, text, start)
        limit = min(start + width, high)
        while end < len(marks):
            own_text, _, own_end, own_word, own_weight = marks[end]
            if end > first and (own_text != text or own_end > limit):
                break
            counts[own_word], weights[own_word] = counts.get(own_word, 0) + 1, own_weight
            end += 1
        weights[word], score = weight, 0.0
        for query_word, count in counts.items():
            score += count and weights[query_word] * (1.5 - 0.5 / count)
        if section_scores and contents.texts[text][0] == "text":
            # Choose the section first, and in it the opening, which says what the rest is about.
            share = 0.5 if start - low < width / 2 else 0.25
            score = share * score + section_scores.get(_section_number(contents.sections, start), 0)
        spread = min((marks[end - 1].end - start) / width, 1)
        yield score * (1 - 0.05 * spread), score, first, end - 1
        counts[word] -= 1


def _is_prose(field: str, text: str) -> bool:
    return field == "text" or len(text) > 80


def _section_number(sections: Sequence[Section], position: int) -> int:
    return bisect_right(sections, position, key=lambda section: section.start) - 1


def _section_around(contents: Contents, number: int, position: int) -> tuple[Section, int, int]:
    field, text = contents.texts[number]
    if field != "text" or not (sections := contents.sections):
        return _NO_SECTION, 0, len(text)
    after = _section_number(sections, position) + 1
    section = sections[after - 1] if after else _NO_SECTION
    end = sections[after].start if after < len(sections) else len(text)
    return section, min(section.start, len(text)), min(end, len(text))


def _room_around(
    contents: Contents, number: int, position: int, taken: list[tuple[int, int, int]]
) -> tuple[Section, int, int]:
    """The part of a position's section that no earlier excerpt has.

    If one holds the position, the part starts after it.
    """
    section, low, high = _section_around(contents, number, position)
    for other, start, end in taken:
        if other == number:
            low, high = (max(low, end), high) if start <= position else (low, min(high, start))
    return section, low, high


def _widened(
    text: str, cluster: list[Highlight], low: int, high: int, words: int
) -> tuple[int, int]:
    """Widen a cluster of highlights to the budget of words, starting at a sentence if one begins
    shortly before.
    """
    first, last = cluster[0].start, max(mark.end for mark in cluster)
    before = word_bounds(text, max(low, first - words * _MAX_WORD_LENGTH), first + 1)[0]
    anchor = before.pop() if before else first
    after = word_bounds(text, anchor, high, words)[1]
    spare = max(words - bisect_right(after, last - 1) - 1, 0)
    lead = min(max(spare // 2, words - len(after)), len(before))
    start = before[-lead] if lead else anchor
    if lead < len(before) and (sentence := _SENTENCE_END.search(text, max(start - 2, low), anchor)):
        start = max(sentence.end(), start)
    ends = word_bounds(text, start, high, words)[1]
    return start, ends[-1] if ends else start


def _opening(contents: Contents, marks: list[Highlight], words: int) -> Snippet:
    """The start of the text, or else of the longest field."""
    if not contents.texts:
        return Snippet("", [])

    def preference(number: int) -> tuple[bool, bool, int]:
        field, text = contents.texts[number]
        is_long = len(text) > 80 and field not in _NEVER_SHOWN
        return (
            field == "text" and bool(text.strip()),
            is_long or field == "title",
            is_long * len(text),
        )

    number = max(range(len(contents.texts)), key=preference)
    starts, ends = word_bounds(text := contents.texts[number][1], 0, len(text), words)
    start, end = (starts[0], ends[-1]) if starts else (0, 0)
    section, _, _ = _section_around(contents, number, start)
    return _snippet(contents, number, start, end, marks, section)


def _snippet(
    contents: Contents, number: int, start: int, end: int, marks: list[Highlight], section: Section
) -> Snippet:
    field, text = contents.texts[number]
    highlights = merged_spans(
        (max(low, start) - start, min(high, end) - start)
        for text_number, low, high, _, _ in marks
        if text_number == number and low < end and high > start
    )
    return Snippet(
        text[start:end],
        highlights,
        field,
        start,
        bool(word_bounds(text, end, len(text), 1)[0]),
        section,
    )
