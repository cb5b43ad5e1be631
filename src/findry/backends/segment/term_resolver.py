"""Resolves a query's words to the terms, statistics and posting lists of one snapshot."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol

from findry.analysis.languages import Analyzer, analyzer_for, is_stop
from findry.analysis.normalization import fold_accents
from findry.analysis.typos import likelihoods
from findry.analysis.word_forms import COMPOUNDING
from findry.backends.bm25 import inverse_doc_freq
from findry.backends.segment.kernels._lists import Clause, Lists
from findry.backends.segment.live_segment import LiveSegment
from findry.backends.segment.wildcards import wildcard_lists
from findry.backends.snapshot import Spelling
from findry.query.tree import LOOSE_SHARE, Leaf, Term, Wildcard, Word
from findry.support._deadline import check_deadline

_MAX_KEPT = 50_000
_GUESS_SHARE = 0.3  # for a correction, beside a form that really holds the word
_MAX_NEIGHBOURS = 50
_NO_FIELD = 2**31


class ResolvedWord:
    """One word or wildcard in one snapshot.

    `stop_in` has a bit for each language in which it is a stop word. There it scores only if the
    query has nothing else, so `scoring` holds its clauses for each set of such languages.
    """

    __slots__ = ("clause", "doc_freq", "is_corrected", "is_plain", "scoring", "size", "stop_in")

    def __init__(self, clause: Clause, doc_freq: int, stop_in: int = 0) -> None:
        self.clause = clause  # everything that it matches
        self.doc_freq = doc_freq
        self.size = 1  # in stems
        self.is_corrected = False  # whether it matches only looser forms
        self.stop_in = stop_in
        self.is_plain = not stop_in  # whether `clause` is also what it scores, in any query
        self.scoring: dict[int, tuple[Clause, ...]] = {stop_in: (clause,)}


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


def variant_terms(
    spelling: str, analyzers: Sequence[Analyzer], written: Iterable[tuple[str, str]]
) -> dict[str, float]:
    """A query word's terms: one in each language, and those of the ways in which it is `written`.

    Those are the collection's words that differ from it only in accents, each with its term. Typed
    without its accents, a word may stem differently.
    """
    terms = {analyzer.terms([spelling])[0]: 1.0 for analyzer in analyzers}
    for text, term in written:
        # "thé" is not "the", and nor is "IT" "it".
        if text == spelling or not is_stop(term) or fold_accents(spelling) == spelling:
            terms[term] = 1.0
    return terms


class TermResolver(dict[Leaf, ResolvedWord]):
    """Resolves query words to their terms and posting lists, each the first time that it is asked
    for.
    """

    def __init__(self, parts: Sequence[LiveSegment], vocabulary: Words, lemmas: bool) -> None:
        self._parts = parts
        self._vocabulary = vocabulary
        self._doc_count = vocabulary.doc_count
        codes = vocabulary.analyzer_codes
        self._analyzers = [analyzer_for(code, lemmas) for code in codes]
        self._bits = {f"/{code}/stop": 1 << number for number, code in enumerate(codes)}

    def __missing__(self, leaf: Leaf) -> ResolvedWord:
        assert not isinstance(leaf, Wildcard)
        check_deadline()
        if len(self) >= _MAX_KEPT:
            self.clear()
        if isinstance(leaf, Term):
            lists, doc_freq = self._lists(leaf, {leaf.name: 1.0}, [()] * len(self._parts))
            return self.setdefault(leaf, ResolvedWord(Clause(lists, self._idf(doc_freq)), doc_freq))
        return self.setdefault(
            leaf, self._resolve_loosely(leaf) if leaf.edits or leaf.forms else self._resolve(leaf)
        )

    def resolve_wildcard(self, leaf: Wildcard, most_stems: int) -> ResolvedWord:
        """Resolve a wildcard. The result isn't cached, since it may have thousands of lists."""
        check_deadline()
        fields = [self._field(part, leaf) for part in self._parts]
        lists, doc_freq, stems = wildcard_lists(self._parts, leaf.pattern, fields, most_stems)
        resolved = ResolvedWord(Clause(lists, self._idf(doc_freq)), min(doc_freq, self._doc_count))
        resolved.size = stems
        return resolved

    def scoring(self, leaf: Leaf, resolved: ResolvedWord, only_stops_in: int) -> tuple[Clause, ...]:
        """The clauses that score, given the languages in which the query is all stop words."""
        kept = resolved.stop_in & only_stops_in
        if kept not in resolved.scoring:
            assert isinstance(leaf, Word)
            terms, exact = self._variants(leaf.spelling)
            terms = {term: 1.0 for term in terms if not self._stop_bit(term) & ~kept}
            lists, doc_freq = self._lists(leaf, terms, exact)
            resolved.scoring[kept] = (Clause(lists, resolved.clause.idf),) if doc_freq else ()
        return resolved.scoring[kept]

    def terms_of(self, word: Word | Term) -> list[str]:
        """The terms of a word that a visible document holds, or else those of its likeliest
        correction.
        """
        if isinstance(word, Word) and self[word].is_corrected:
            return next((self.terms_of(Word(form[0])) for form in self._looser_forms(word)), [])
        terms = [word.name] if isinstance(word, Term) else self._variants(word.spelling)[0]
        no_spellings = [()] * len(self._parts)
        return [term for term in terms if self._lists(word, {term: 1.0}, no_spellings)[1]]

    def _resolve(self, word: Word) -> ResolvedWord:
        # Every variant shares one idf. With its own, "the" in a document taken for Dutch would be
        # a rare word, and lift that document to the top.
        terms, exact = self._variants(word.spelling)
        lists, doc_freq = self._lists(word, terms, exact)
        stop_in = 0
        for term in () if word.spelling.isupper() else terms:
            stop_in |= self._stop_bit(term)
        return ResolvedWord(Clause(lists, self._idf(doc_freq)), doc_freq, stop_in)

    def _resolve_loosely(self, word: Word) -> ResolvedWord:
        own_terms, exact = self._variants(word.spelling)
        own_lists, own_freq = self._lists(word, own_terms, exact)
        loose_terms: dict[str, float] = {}
        for spelling, weight, languages in self._looser_forms(word):
            terms, spelled = self._variants(spelling)
            exact = exact if any(exact) else spelled  # the likeliest stands in for what was typed
            for term in terms.keys() - own_terms.keys():
                if not languages or term.rpartition("/")[2] in languages:
                    loose_terms.setdefault(term, weight)
        loose_lists, loose_freq = self._lists(word, loose_terms, exact)
        share = LOOSE_SHARE if own_freq else 1
        weighted = {term: share * weight for term, weight in loose_terms.items()}
        lists, doc_freq = self._lists(word, weighted | own_terms, exact)
        resolved = ResolvedWord(Clause(lists, self._idf(own_freq or loose_freq)), doc_freq)
        resolved.is_corrected = not own_freq
        if own_freq:
            own = Clause(own_lists, self._idf(own_freq), floor=LOOSE_SHARE * self._idf(own_freq))
            loose = Clause(loose_lists, LOOSE_SHARE * self._idf(max(own_freq, loose_freq)))
            resolved.scoring[0], resolved.is_plain = (own, loose) if loose_freq else (own,), False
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

    def _variants(self, spelling: str) -> tuple[dict[str, float], list[list[int]]]:
        """A spelling's terms, and the words of each segment that count as spelled that way."""
        folded, written = fold_accents(spelling), []
        exact: list[list[int]] = [[] for _ in self._parts]
        alike: list[list[int]] = [[] for _ in self._parts]
        for number, part in enumerate(self._parts):
            segment, spellings = part.segment, part.segment.spellings
            for row in spellings.equal_to(folded):
                word = spellings.words.item(row)
                if not part.word_counts.item(word):
                    continue
                text = spellings[row]
                (exact if text == spelling else alike)[number].append(word)
                written.append((text, segment.terms.text(segment.word_terms.item(word))))
        return variant_terms(spelling, self._analyzers, written), exact if any(exact) else alike

    def _lists(
        self, word: Leaf, terms: Mapping[str, float], exact: Sequence[Iterable[int]]
    ) -> tuple[tuple[Lists, ...], int]:
        lists, doc_freq, ordered = [], 0, sorted(terms.items())
        for part, spelled in zip(self._parts, exact, strict=True):
            segment, rows, weights = part.segment, [], []
            for term, weight in ordered:
                if (row := segment.terms.find(term)) >= 0:
                    rows.append(row)
                    weights.append(weight)
                    doc_freq += part.doc_freqs.item(row)
            lists.append(
                segment.postings.lists(rows, weights, self._field(part, word), sorted(spelled))
            )
        return tuple(lists), doc_freq

    def _stop_bit(self, term: str) -> int:
        return self._bits.get(term[term.find("/") :], 0)

    def _idf(self, doc_freq: int) -> float:
        return inverse_doc_freq(doc_freq, self._doc_count)

    def _field(self, part: LiveSegment, leaf: Leaf) -> int:
        if leaf.field is None:
            return -1
        return part.segment.fields.get(self._vocabulary.text_field(leaf.field), _NO_FIELD)
