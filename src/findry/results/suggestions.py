"""Completions and "did you mean", from the collection's own words and its searchers'."""

import numpy as np

from findry.analysis.normalization import normalize
from findry.analysis.typos import allowed_edits, likelihoods
from findry.backends.snapshot import Snapshot, TermDictionary
from findry.query._walks import all_of, scored_leaves
from findry.query._words import compounds, plain_words
from findry.query.tree import Phrase, Query, Word
from findry.ranking.people import Crowd

_MAX_CORRECTED = 16
_CANDIDATES = 40  # for the last word, of which the earlier words choose
_MAX_EARLIER_WORDS = 3
_DWARFED = 200  # a word is taken for a typo in the collection if a neighbour is this much commoner


def did_you_mean(snapshot: TermDictionary, text: str, query: Query, level: str) -> str | None:
    """The text with its doubtful words corrected and all else as typed, if it has any."""
    words = [leaf for leaf in scored_leaves(query) if isinstance(leaf, Word)]
    searched = {word.spelling for word in words if all(form.kind == "begun" for form in word.forms)}
    searched -= {part for word in words for part in word.stands_for.split()}
    level = "normal" if level == "off" else level
    pieces, position, budget = [], 0, _MAX_CORRECTED
    for compound in compounds(text):
        word = compound.readings[0][0]
        if not budget or word not in searched or text[compound.end : compound.end + 1] == ":":
            continue
        if len(compound.words) > 1 and all(
            snapshot.has_match(Word(part)) for part in compound.readings[-1]
        ):
            continue
        budget -= 1
        if correction := _correction(snapshot, word, allowed_edits(word, level)):
            typed = text[compound.start : compound.end]
            pieces += [
                text[position : compound.start],
                correction.capitalize() if typed.istitle() else correction,
            ]
            position = compound.end
    return "".join([*pieces, text[position:]]) if pieces else None


def completions(snapshot: Snapshot, text: str, limit: int, crowd: Crowd | None) -> list[str]:
    """Other people's queries, then the text with its last word finished in the likeliest ways."""
    last = next(reversed(compounds(text)), None)
    if last is None or not limit:
        return []
    found = _good_queries(snapshot, crowd.examples(text), (limit + 1) // 2) if crowd else []
    if not text[last.end :].strip("_-'"):
        earlier = [
            word for compound in compounds(text[: last.start]) for word in compound.readings[-1]
        ]
        words = _last_words(
            snapshot, earlier[-_MAX_EARLIER_WORDS:], normalize(text[last.start :]), limit
        )
        found += [text[: last.start] + word for word in words]
    return list(dict.fromkeys(found))[:limit]


def _last_words(snapshot: Snapshot, earlier: list[str], prefix: str, limit: int) -> list[str]:
    """The words with a prefix: those that follow the word before, then those that share documents
    with the earlier words, then the commonest.
    """
    candidates = snapshot.completions(prefix, max(limit, _CANDIDATES) if earlier else limit)
    words = [Word(spelling.text) for spelling in candidates]
    if earlier:
        context = [
            Word(word) for word in earlier if not snapshot.word_facts(Word(word)).is_stop_word
        ]
        tests: list[Query] = [Phrase((Word(earlier[-1]), word)) for word in words]
        tests += [all_of([*context, word]) for word in words]
        counts = np.reshape(snapshot.counts(tests), (2, -1))
        words = [words[position] for position in np.lexsort(-counts[::-1])]
    return [word.spelling for word in words[:limit]]


def _good_queries(
    snapshot: Snapshot, examples: dict[str, dict[str, float]], limit: int
) -> list[str]:
    """The completions from people's queries: only those whose words this audience could find, and
    which led to a document that it sees.
    """
    scored = []
    for query, votes in examples.items():
        seen = np.array(list(votes.values()))[snapshot.find_all(list(votes)) >= 0]
        if len(seen) and all(map(snapshot.has_match, scored_leaves(plain_words(query)))):
            scored.append((-seen.sum(), query))
    return [query for _, query in sorted(scored)[:limit]]


def _correction(snapshot: TermDictionary, word: str, most_edits: int) -> str | None:
    count = snapshot.spelling_count(word)
    if count or snapshot.has_match(Word(word)):
        least, most_edits = _DWARFED * max(count, 1), min(most_edits, 1)
    else:
        least = 1
    for edits in range(1, most_edits + 1):
        near = [near[:2] for near in snapshot.near_spellings(word, edits, least)]
        if ranked := likelihoods(word, near):
            return ranked[0][0]
    return None
