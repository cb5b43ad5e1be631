"""The index's own synonyms."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated

from findry.analysis._analyzer import Analyzer
from findry.analysis.languages import analyzer_for
from findry.backends._idf import inverse_doc_freq
from findry.backends.snapshot import Snapshot
from findry.query._walks import any_of, replace_words, scored_leaves
from findry.query._words import compounds, together
from findry.query.tree import And, Boost, Or, Prefer, Query, Word
from findry.ranking.parameters import Range
from findry.ranking.search import NO_RANKING, Search
from findry.ranking.stage import Expander

_Table = dict[tuple[str, ...], list[str]]  # from the terms of an entry to its alternatives


@dataclass(frozen=True)
class Synonyms(Expander):
    """Let each word or run of words in the index's `synonyms` match the others of its group.

    Words in phrases and exclusions are left as they are.
    """

    weight: Annotated[float, Range(0, 1)] = 0.7

    def apply(self, search: Search) -> Search:
        if not search.settings.synonyms:
            return search
        snapshot = search.snapshot
        language = next(iter(snapshot.languages()), "en")
        analyzer = analyzer_for(language, snapshot.schema.lemmas)
        table = _table(search.settings.synonyms, analyzer)
        longest = max(map(len, table), default=0)

        def alternatives(words: list[Word]) -> Iterator[Query]:
            for text in table.get(tuple(analyzer.terms([word.spelling for word in words])), ()):
                if other := together(text, words[0].field):
                    yield Boost(other, self.weight * _damping(snapshot, words, other))

        def with_runs(query: Query) -> Query:
            """A run of optional words, as in `paid time off`, can be a synonym too."""
            match query:
                case Or(children):
                    runs = (
                        children[start : start + size]
                        for size in range(2, longest + 1)
                        for start in range(len(children) - size + 1)
                    )
                    plain = (
                        words
                        for run in runs
                        if len(words := [child for child in run if isinstance(child, Word)])
                        == len(run)
                    )
                    return any_of(
                        [
                            query,
                            *(
                                alternative
                                for words in plain
                                for alternative in alternatives(words)
                            ),
                        ]
                    )
                case And(children):
                    return And(tuple(map(with_runs, children)))
                case Prefer(required, optional):
                    return Prefer(with_runs(required), with_runs(optional))
            return query

        def with_own(word: Word) -> Query:
            return any_of([word, *alternatives([word])]) if word in typed else word

        typed = scored_leaves(search.query)
        return search.with_query(replace_words(with_runs(search.query), with_own))


def _damping(snapshot: Snapshot, typed: list[Word], other: Query) -> float:
    """A factor that keeps a rare synonym, or one of several words, below what was typed."""

    def weight(query: Query) -> float:
        doc_freqs = snapshot.term_vectors(query, NO_RANKING.docs).query.doc_freqs
        return sum(inverse_doc_freq(int(freq), snapshot.doc_count) for freq in doc_freqs)

    return min(weight(any_of(typed)) / (weight(other) or 1), 1)


@lru_cache(maxsize=16)
def _table(groups: tuple[tuple[str, ...], ...], analyzer: Analyzer) -> _Table:
    table: _Table = {}
    for group in groups:
        for text in group:
            for side in (0, -1):  # `e-mail` as one word and as two
                words = [word for compound in compounds(text) for word in compound.readings[side]]
                known = table.setdefault(tuple(analyzer.terms(words)), [])
                known += [other for other in group if other != text and other not in known]
    return table
