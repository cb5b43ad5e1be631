"""The parts of one document that are read for passages. None crosses a section."""

from bisect import bisect_right
from collections.abc import Iterable
from operator import itemgetter
from typing import NamedTuple

from findry.analysis._sentences import whole_sentences
from findry.analysis._word_bounds import word_bounds
from findry.backends.snapshot import Highlight, Stretch
from findry.document._records import Contents
from findry.document.model import DERIVED_TEXT_FIELDS

_CHARACTERS_PER_WORD = 7
_MAX_LABEL_LENGTH = 80  # characters, of a value such as a tag or a name
_NEVER_SHOWN = frozenset({"title", *DERIVED_TEXT_FIELDS})


class Region(NamedTuple):
    text: int  # which of `Contents.texts`
    start: int
    end: int
    section: int  # which of `Contents.sections`, or -1


def regions_around(contents: Contents, leads: Iterable[Stretch], words: int) -> list[Region]:
    """Whole sentences around some stretches, so that any passage that touches one fits."""
    regions: list[Region] = []
    reach = words * _CHARACTERS_PER_WORD
    for number, start, end in sorted(leads):
        _, low, high, section = _section_at(contents, number, start)
        text = contents.texts[number][1]
        start, end = whole_sentences(text, start - reach, min(end, high) + reach, low, high)
        last = regions[-1] if regions else None
        if last and (last.text, last.section) == (number, section) and start <= last.end:
            regions[-1] = last._replace(end=max(end, last.end))
        else:
            regions.append(Region(number, start, end, section))
    return regions


def whole_texts(contents: Contents, numbers: Iterable[int]) -> list[Region]:
    """Some texts of a document that has no sections."""
    return [Region(number, 0, len(contents.texts[number][1]), -1) for number in sorted(numbers)]


def texts_to_show(contents: Contents, marks: list[Highlight]) -> set[int]:
    """The texts with matches, less the title, which is shown anyway, and any tags beside prose."""
    texts = contents.texts
    numbers = {mark.text for mark in marks if texts[mark.text][0] not in _NEVER_SHOWN}
    prose = {
        number
        for number in numbers
        if texts[number][0] == "text" or len(texts[number][1]) > _MAX_LABEL_LENGTH
    }
    return prose or numbers


def is_blank(contents: Contents, region: Region) -> bool:
    return not word_bounds(contents.texts[region.text][1], region.start, region.end, 1)[0]


def opening(contents: Contents, words: int) -> Region:
    """The start of the text, or else of the longest field."""

    def preference(number: int) -> tuple[bool, bool, int]:
        field, text = contents.texts[number]
        is_long = len(text) > _MAX_LABEL_LENGTH and field not in _NEVER_SHOWN
        has_text = field == "text" and bool(text) and not text.isspace()
        return has_text, is_long or field == "title", is_long * len(text)

    number = max(range(len(contents.texts)), key=preference)
    text = contents.texts[number][1]
    start = sum(word_bounds(text, 0, len(text), 1)[0])
    return regions_around(contents, [Stretch(number, start, start)], words)[0]


def page_stretches(contents: Contents, pages: set[int]) -> list[Stretch]:
    """The sections that are on some pages."""
    texts = [number for number, (field, _) in enumerate(contents.texts) if field == "text"]
    return [
        Stretch(texts[0], section.start, _section_at(contents, texts[0], section.start).end)
        for section in contents.sections
        if section.page in pages and texts
    ]


def _section_at(contents: Contents, number: int, position: int) -> Region:
    field, text = contents.texts[number]
    if field != "text" or not (sections := contents.sections):
        return Region(number, 0, len(text), -1)
    after = bisect_right(sections, position, key=itemgetter(0))
    start = sections[after - 1].start if after else 0
    end = sections[after].start if after < len(sections) else len(text)
    return Region(number, min(start, len(text)), min(end, len(text)), after - 1)
