"""The stage that gives a query its looser forms."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from findry.analysis import word_forms
from findry.analysis._intern import MAX_ACRONYM_LENGTH
from findry.backends._idf import inverse_doc_freq
from findry.backends.snapshot import Snapshot
from findry.query._walks import all_of, any_of, broadened, free_words, replace_words
from findry.query._words import compounds, together
from findry.query.tree import LOOSE_SHARE, NOTHING, Boost, Form, Query, Word
from findry.ranking.expand.loose.groupings import (
    Group,
    Grouping,
    joined_and_split,
    phrase_of,
    regrouped_codes,
)
from findry.ranking.expand.loose.words import forms_of, is_compounding
from findry.ranking.search import Search, Typed
from findry.ranking.stage import Expander

_MAX_WORDS = 24  # of a query. A longer one is prose, whose other words make up for any one
_MAX_SHOUTED_WORDS = 2  # in a query of only capitals, for those to mark acronyms
_OPERATORS = ("AND", "OR", "NOT")
_REGROUPED_SHARE, _PART_SHARE = 0.6, 0.5  # of the weight of what was typed
_CODE_SIGN = re.compile(r"[\d@]")
_MIN_CODE_LENGTH, _MIN_CODE_DIGITS = 5, 2


@dataclass(frozen=True)
class LooseForms(Expander):
    """Let words and codes match as the collection writes them, below the form that was typed.

    Words in phrases, exclusions and fields are left as they are.
    """

    def apply(self, search: Search) -> Search:
        runs = _runs_of(search)
        if not 0 < sum(map(len, runs)) <= _MAX_WORDS:
            return search
        return _Loosening(search, runs).search()


class _Loosening:
    def __init__(self, search: Search, runs: list[list[Group]]) -> None:
        self._search, self._snapshot, self._runs = search, search.snapshot, runs
        self._groups = groups = [group for run in runs for group in run]
        self._acronyms = {} if search.text.islower() else _acronyms(self._snapshot, groups)
        self._has_codes = any(_CODE_SIGN.search(group.spelling) for group in groups)
        facts = {group.spelling: self._snapshot.word_facts(self._word(group)) for group in groups}
        self._doc_freqs = {
            word: known.doc_freq for word, known in facts.items() if not known.is_stop_word
        }
        self._unknown = {word for word, doc_freq in self._doc_freqs.items() if not doc_freq}

    def search(self) -> Search:
        snapshot, search = self._snapshot, self._search
        is_known = {
            word: word not in self._unknown
            for word in self._doc_freqs
            if word not in self._acronyms
        }
        forms = forms_of(snapshot, is_known, may_guess=search.settings.typos != "off")
        codes = list(regrouped_codes(snapshot, self._runs)) if self._has_codes else []
        groupings = [*joined_and_split(snapshot, self._runs, self._doc_freqs), *codes]
        beside = self._compound_parts(groupings) if self._unknown else {}
        if not (forms or groupings or beside or self._acronyms or self._has_codes):
            return search
        across: list[Query] = []
        for grouping in groupings:
            if len(grouping.typed) == 1:
                word = grouping.typed[0].spelling
                beside.setdefault(word, []).append(self._weighted(grouping))
                forms.setdefault(word, []).append(Form(" ".join(grouping.words), "split"))
            else:
                across.append(self._weighted(grouping))

        def loosened(word: Word) -> Query:
            if word.field:
                return word
            spelling = self._acronyms.get(word.spelling, word.spelling)
            own = word._replace(spelling=spelling, forms=tuple(forms.get(word.spelling, ())))
            return any_of([own, *beside.get(word.spelling, ())])

        query = (
            replace_words(search.query, loosened)
            if forms or beside or self._acronyms
            else search.query
        )
        looser = [
            Word(form.spelling)
            for found in forms.values()
            for form in found
            if form.kind != "split"
        ]
        typed = self._typed(any_of([*looser, *(phrase_of(way.words) for way in groupings)]), codes)
        return search._replace(
            query=broadened(query, any_of(across)) if across else query, typed=typed
        )

    def _word(self, group: Group) -> Word:
        return Word(self._acronyms.get(group.spelling, group.spelling))

    def _idf(self, doc_freq: int) -> float:
        return inverse_doc_freq(max(doc_freq, 1), self._snapshot.doc_count)

    def _weight_of(self, words: Sequence[str]) -> float:
        facts = (self._snapshot.word_facts(Word(word)) for word in words)
        return sum(self._idf(doc_freq) for doc_freq, is_stop_word in facts if not is_stop_word)

    def _weighted(self, grouping: Grouping) -> Query:
        """A grouping, with a weight that makes it score somewhat less than what was typed would."""
        typed, words, doc_count = grouping
        spellings, own_weight = [group.spelling for group in typed], self._weight_of(words)
        if any(group.has_digit for group in typed):
            parts = [part for group in typed for part in group.parts]
            weight = _REGROUPED_SHARE * self._weight_of(parts)
        elif typed[1:]:
            # The joined word also matches high-speed, whose parts have already scored.
            unhyphenated = min(self._snapshot.spelling_count(words[0]) / doc_count, 1)
            weight = _REGROUPED_SHARE * unhyphenated * self._weight_of(spellings)
        else:
            weight = min(self._idf(doc_count), _REGROUPED_SHARE * own_weight)
        if len(typed) == 1 and (doc_freq := self._doc_freqs.get(spellings[0])):
            weight = LOOSE_SHARE * min(weight, self._idf(doc_freq))
        return Boost(
            phrase_of(words, " ".join(spellings)), weight / own_weight if own_weight else 1
        )

    def _compound_parts(self, groupings: list[Grouping]) -> dict[str, list[Query]]:
        """For a compound that the collection has in no form, the two parts of it that it has."""
        lacking = self._unknown - {group.spelling for way in groupings for group in way.typed}
        splits = {
            word: list(word_forms.compound_splits(word))
            for word in lacking
            if is_compounding(self._snapshot, word)
        }
        written = self._snapshot.written_among(
            {part for ways in splits.values() for way in ways for part in way}
        )
        return {
            word: [Boost(Word(part, stands_for=word), _PART_SHARE) for part in parts]
            for word, ways in splits.items()
            if (parts := next((way for way in ways if written.issuperset(way)), None))
        }

    def _typed(self, loosely: Query, regrouped: list[Grouping]) -> Typed | None:
        codes: dict[tuple[Group, ...], list[Query]] = {}
        for grouping in regrouped:
            if _is_identifier(grouping.typed):
                codes.setdefault(grouping.typed, []).append(phrase_of(grouping.words))
        taken = {group for code in codes for group in code}
        codes |= {
            code: [] for run in self._runs for code in _codes_in(run) if taken.isdisjoint(code)
        }
        if not codes and loosely == NOTHING:
            return None
        in_codes = {group for code in codes for group in code}
        written = [together(" ".join(group.text for group in code)) or NOTHING for code in codes]
        words = [group for group in self._groups if group.spelling in self._doc_freqs]
        exactly = all_of(
            [*written, *(self._word(group) for group in words if group not in in_codes)]
        )
        if not codes:
            return Typed(exactly, loosely)
        weights = {group: self._weight_of(group.parts) for group in words}
        share = sum(weights.get(group, 0) for group in in_codes) / (sum(weights.values()) or 1)
        however = all_of(
            any_of([own, *others]) for own, others in zip(written, codes.values(), strict=True)
        )
        return Typed(exactly, loosely, however, share)


def _runs_of(search: Search) -> list[list[Group]]:
    """The query's groups that are in no phrase, exclusion or field, in runs of neighbours."""
    free = {word.spelling for word in free_words(search.query) if not word.field}
    runs: list[list[Group]] = [[]]
    for number, piece in enumerate(search.text.split()[: 2 * _MAX_WORDS]):
        for compound in compounds(piece):
            text, (spelling, *more) = piece[compound.start : compound.end], compound.readings[0]
            if spelling in free and not more and text not in _OPERATORS:
                runs[-1].append(Group(text, spelling, tuple(compound.readings[-1]), number))
            else:
                runs.append([])
    return [run for run in runs if run]


def _acronyms(snapshot: Snapshot, groups: list[Group]) -> dict[str, str]:
    """The stop words that were typed in capitals and that the collection has so, such as IT."""
    if len(groups) > _MAX_SHOUTED_WORDS and not any(
        map(str.islower, "".join(g.text for g in groups))
    ):
        return {}
    return {
        spelling: text
        for text, spelling, *_ in groups
        if 1 < len(text) <= MAX_ACRONYM_LENGTH
        and text == spelling.upper()
        and text.isascii()
        and snapshot.word_facts(Word(spelling)).is_stop_word
        and snapshot.has_match(Word(text))
    }


def _codes_in(run: list[Group]) -> Iterator[tuple[Group, ...]]:
    """The plain identifiers of a query: neighbouring pieces with digits, and addresses."""
    pieces = (tuple(groups) for _, groups in groupby(run, lambda group: group.piece))
    for is_code, alike in groupby(
        pieces, lambda piece: any(g.has_digit or "@" in g.text for g in piece)
    ):
        code = tuple(group for piece in alike for group in piece)
        if is_code and _is_identifier(code):
            yield code


def _is_identifier(groups: tuple[Group, ...]) -> bool:
    letters = "".join(group.letters for group in groups)
    has_digits = sum(map(str.isdigit, letters)) >= _MIN_CODE_DIGITS
    return (has_digits and len(letters) >= _MIN_CODE_LENGTH) or "@" in groups[0].text
