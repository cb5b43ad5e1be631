"""Resolves the leaves of a query that are more than plain words."""

from collections.abc import Sequence
from typing import Protocol

from findry.analysis.languages import analyzer_for
from findry.analysis.typos import likelihoods
from findry.analysis.word_forms import COMPOUNDING
from findry.backends.segment.kernels._lexicon import Lexicon, ResolvedWord
from findry.backends.segment.kernels._lists import Clause
from findry.backends.segment.live_segment import LiveSegment
from findry.backends.segment.wildcards import wildcard_lists
from findry.backends.snapshot import Spelling
from findry.query.tree import LOOSE_SHARE, Term, Wildcard, Word
from findry.support._deadline import check_deadline

_GUESS_SHARE = 0.3  # for a correction, beside a form that really holds the word
_MAX_NEIGHBOURS = 50


class Words(Protocol):
    """What a lexicon has to know of the whole snapshot."""

    @property
    def doc_count(self) -> int: ...

    @property
    def analyzer_codes(self) -> list[str]:
        """The codes of the stemmers that analysed its documents."""

    def near(self, spelling: str, edits: int) -> list[Spelling]: ...

    def text_field(self, name: str) -> str:
        """A name such as "body" stands for the role that it took, unless it is a field itself."""


def nearest(found: list[Spelling]) -> list[Spelling]:
    """The spellings that a word with typos stands for, the likeliest first."""
    return sorted(found, key=lambda spelling: (spelling.edits, -spelling.occurrences))[
        :_MAX_NEIGHBOURS
    ]


class TermResolver(Lexicon):
    """Resolves every kind of leaf: also terms, wildcards, and words with typos or looser forms."""

    def __init__(self, parts: Sequence[LiveSegment], vocabulary: Words, lemmas: bool) -> None:
        analyzers = [analyzer_for(code, lemmas) for code in vocabulary.analyzer_codes]
        super().__init__(parts, vocabulary, analyzers)
        self._parts = parts
        self._vocabulary = vocabulary

    def resolve_other(self, leaf: Word | Term) -> ResolvedWord:
        if isinstance(leaf, Word):
            return self._resolve_loosely(leaf)
        lists, doc_freq = self.lists(leaf, {leaf.name: 1.0}, [])
        return ResolvedWord(Clause(lists, self.idf(doc_freq)), doc_freq)

    def resolve_wildcard(self, leaf: Wildcard, most_stems: int) -> ResolvedWord:
        """Resolve a wildcard. The result isn't cached, since it may have thousands of lists."""
        check_deadline()
        fields = [self.field_in(part, leaf) for part in self._parts]
        lists, doc_freq, stems = wildcard_lists(self._parts, leaf.pattern, fields, most_stems)
        resolved = ResolvedWord(Clause(lists, self.idf(doc_freq)), min(doc_freq, self.doc_count))
        resolved.size = stems
        return resolved

    def terms_of(self, word: Word | Term) -> list[str]:
        """The terms of a word that a visible document holds, or else those of its likeliest
        correction.
        """
        if isinstance(word, Word) and self.resolve(word).is_corrected:
            return next((self.terms_of(Word(form[0])) for form in self._looser_forms(word)), [])
        terms = [word.name] if isinstance(word, Term) else self.variants(word.spelling)[0]
        return [term for term in terms if self.lists(word, {term: 1.0}, [])[1]]

    def _resolve_loosely(self, word: Word) -> ResolvedWord:
        own_terms, exact = self.variants(word.spelling)
        own_lists, own_freq = self.lists(word, own_terms, exact)
        loose_terms: dict[str, float] = {}
        for spelling, weight, languages in self._looser_forms(word):
            terms, spelled = self.variants(spelling, True)
            exact = exact if any(exact) else spelled  # the likeliest stands in for what was typed
            for term in terms.keys() - own_terms.keys():
                if not languages or term.rpartition("/")[2] in languages:
                    loose_terms.setdefault(term, weight)
        loose_lists, loose_freq = self.lists(word, loose_terms, exact)
        share = LOOSE_SHARE if own_freq else 1
        weighted = {term: share * weight for term, weight in loose_terms.items()}
        lists, doc_freq = self.lists(word, weighted | own_terms, exact)
        resolved = ResolvedWord(Clause(lists, self.idf(own_freq or loose_freq)), doc_freq)
        resolved.is_corrected = not own_freq
        if own_freq:
            own = Clause(own_lists, self.idf(own_freq), floor=LOOSE_SHARE * self.idf(own_freq))
            loose = Clause(loose_lists, LOOSE_SHARE * self.idf(max(own_freq, loose_freq)))
            resolved.scoring[0] = (own, loose) if loose_freq else (own,)
        return resolved

    def _looser_forms(self, word: Word) -> list[tuple[str, float, tuple[str, ...]]]:
        """What else a word matches, the likeliest first: each spelling, weight and languages."""
        near = nearest(self._vocabulary.near(word.spelling, word.edits)) if word.edits else []
        begun = [form.spelling for form in word.forms if form.kind == "begun"]
        guesses = [spelling[:2] for spelling in near]
        guesses += [(spelling, len(begun) - place) for place, spelling in enumerate(begun)]
        certain = [
            (spelling, 1.0, COMPOUNDING if kind == "compound" else ())
            for spelling, kind in word.forms
            if kind not in ("begun", "split")
        ]
        share = _GUESS_SHARE if certain else 1
        ranked = likelihoods(word.spelling, guesses)
        return certain + [(spelling, share * weight, ()) for spelling, weight in ranked]
