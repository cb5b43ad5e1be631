"""A query as an embedding model should read it, and how far its words can be trusted."""

import re

import numpy as np

from findry.backends.bm25 import Bm25Params
from findry.query._walks import broadened, scored_leaves
from findry.query._words import plain_words
from findry.query.tree import EVERYTHING, Prefer, Wildcard, Word
from findry.ranking.search import Search

_SYNTAX = re.compile(r'^[+("]+|[)"]*(?:[~^][\d.]*)*$')
_MIN_MATCHED = 0.45  # of a query's words, by their weight or by their number


def wanted_text(search: Search) -> str:
    """The query as it was typed, without its exclusions, fields and operators."""
    leaves = scored_leaves(search.query)
    wanted = {leaf.spelling.lower() for leaf in leaves if isinstance(leaf, Word) and not leaf.field}
    pieces = []
    for piece in search.text.split():
        words = set(map(str, plain_words(piece).children))
        if words & wanted or (wanted and not words):
            pieces.append(_SYNTAX.sub("", piece[:1000]))
    return " ".join(pieces)


def familiarity(search: Search, text: str) -> float:
    """The share of the words that the collection has, which is low in another language.

    There, typo tolerance finds something for most words, so it counts only if it did for all.
    """
    snapshot, typed = search.snapshot, set(plain_words(text).children)
    terms = [
        (leaf, word_terms)
        for leaf, _, word_terms in snapshot.terms_of(search.query)
        if Word(str(leaf).lower()) in typed
    ]
    if all(word_terms for _, word_terms in terms) and len(terms) <= 3:
        return 1.0
    return float(np.mean([snapshot.has_match(Word(str(leaf))) for leaf, _ in terms]))


def is_stray(search: Search, text: str) -> bool:
    """Whether even the best matches hold so little of a plain query that they are accidents."""
    query, typed = search.query, plain_words(text).children
    has_patterns = any(isinstance(leaf, Wildcard) for leaf in scored_leaves(query))
    if has_patterns or isinstance(broadened(query, EVERYTHING), Prefer) or " OR " in search.text:
        return False
    docs, _ = search.snapshot.top(query, Bm25Params(), 10)
    found = search.snapshot.occurrences(query, docs)
    is_typed = np.array([Word(str(leaf).lower()) in typed for leaf in found.leaves], bool)
    has_word = np.zeros((len(docs), len(found.leaves)))
    has_word[found.rows, found.words] = 1
    has_word *= [
        0 if leaf.field else 0.5 if getattr(leaf, "edits", 0) else 1 for leaf in found.leaves
    ]
    return all(
        (has_word @ weights).max(initial=0) < _MIN_MATCHED * weights[is_typed].sum()
        for weights in (found.weights, np.ones(len(found.leaves)))
    )
