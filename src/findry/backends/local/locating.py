"""Where a query's words stand in documents: by position for ranking, by character for display."""

from collections.abc import Sequence

import numpy as np

from findry.analysis._tokens import tokenise
from findry.arrays import Floats, Integers
from findry.backends.local.kernels._lists import Clause
from findry.backends.local.kernels._stream import MOST_SCANNED_WORDS, SHORT_CHUNKS
from findry.backends.local.plan import Planner, Scored
from findry.backends.local.segment import Segment
from findry.backends.snapshot import Mark, Occurrences
from findry.document import Contents
from findry.query.tree import Leaf, Phrase, Query, scored_leaves, scored_parts

_ROW, _WORD, _EXACT, _START, _END, _FIELD, _CHUNK, _TOKEN = range(8)
_EXACT_FAVOUR = 1.1
_OVERHANG = 16  # characters: the last pair of a chunk ends in the next


def occurrences(
    planner: Planner, segments: Sequence[Segment], bases: Sequence[int], query: Query, docs: Integers
) -> Occurrences:
    scored, clauses, weights = _scannable(planner.scored(scored_leaves(query).items()))
    found = [
        segment.stream.occurrences(clauses, weights, number, docs, base, SHORT_CHUNKS)
        for number, (segment, base) in enumerate(zip(segments, bases, strict=False))
    ]
    rows = found[0] if len(found) == 1 else np.concatenate([np.empty((0, 8), np.int64), *found])
    if len(found) > 1:
        rows = rows[np.argsort(rows[:, _ROW], kind="stable")]
    return Occurrences([one.leaf for one in scored], weights, *rows.T[: _END + 1])


def marks(
    planner: Planner,
    segment: Segment,
    number: int,
    doc: int,
    query: Query,
    contents: Contents,
    paragraphs: int,
) -> list[Mark]:
    """A phrase's words are marked only where they make the phrase."""
    parts = list(scored_parts(query))
    phrases = {part for part, _ in parts if isinstance(part, Phrase)}
    loose = {part for part, _ in parts if not isinstance(part, Phrase)}
    weighted = scored_leaves(query)
    numbers = {leaf: place for place, leaf in enumerate(weighted)}
    found: dict[tuple[int, int], tuple[int, float]] = {}

    def note(rows: Integers, leaves: Sequence[Leaf], weights: Sequence[float]) -> None:
        for _, word, exact, _, _, _, chunk, token in rows.tolist():
            found[chunk, token] = numbers[leaves[word]], weights[word] * _EXACT_FAVOUR**exact

    scored = [one for one in planner.scored(weighted.items()) if one.leaf in loose]
    scored, clauses, weights = _scannable(scored)
    rows = segment.stream.occurrences(clauses, weights, number, np.array([doc]), 0, paragraphs)
    note(rows, [one.leaf for one in scored], weights.tolist())
    for phrase in phrases:
        words = phrase.words[:MOST_SCANNED_WORDS]
        clauses = [planner.binding(word).clause for word in words]
        slop = -1 if phrase.slop is None else phrase.slop
        rows = segment.stream.phrases(clauses, number, doc, slop, paragraphs)
        note(rows, words, [_EXACT_FAVOUR * clause.idf for clause in clauses])
    return _in_characters(segment, doc, contents, found)


def _scannable(scored: list[Scored]) -> tuple[list[Scored], list[Clause], Floats]:
    """As many of the words as one scan can look for, the heaviest if there are more."""
    weights = [one.weight * one.binding.clause.idf for one in scored]
    if len(scored) > MOST_SCANNED_WORDS:
        kept = sorted(np.argsort(np.negative(weights), kind="stable")[:MOST_SCANNED_WORDS])
        scored, weights = [scored[at] for at in kept], [weights[at] for at in kept]
    clauses = [one.clauses[0] if len(one.clauses) == 1 else one.binding.clause for one in scored]
    return scored, clauses, np.array(weights, float)


def _in_characters(
    segment: Segment, doc: int, contents: Contents, found: dict[tuple[int, int], tuple[int, float]]
) -> list[Mark]:
    """Tokenise just the chunks that hold a match, to learn where their tokens are."""
    first, end = segment.doc_chunks[doc : doc + 2].tolist()
    starts = segment.chunk_characters[first:end]
    text_numbers = np.cumsum(starts == 0) - 1
    if len(starts) and (starts[0] or text_numbers[-1] + 1 != len(contents.texts)):
        raise segment.file.damaged("its word order doesn't fit its documents")
    marked, current, tokens = [], -1, []
    for (chunk, token), (word, weight) in sorted(found.items()):
        chunk -= first
        start, text = starts.item(chunk), text_numbers.item(chunk)
        if chunk != current:
            following = starts.item(chunk + 1) if chunk + 1 < len(starts) else 0
            piece = contents.texts[text][1][start : following + _OVERHANG if following else None]
            current, tokens = chunk, tokenise(piece).tolist()
        if token < len(tokens):  # another Python may know other characters as letters
            marked.append(Mark(text, start + tokens[token][0], start + tokens[token][1], word, weight))
    return marked
