"""Where a query's words stand in documents: by position for ranking, by character for display."""

from collections.abc import Sequence

import numpy as np

from findry.analysis._tokens import tokenise
from findry.arrays import Floats, Integers
from findry.backends.local.kernels._lists import Clause
from findry.backends.local.kernels._stream import MOST_SCANNED_WORDS, SHORT_CHUNKS
from findry.backends.local.plan import Planner, Scored
from findry.backends.local.segment import Segment, by_segment
from findry.backends.snapshot import Mark, Occurrences, SectionCounts
from findry.document import LINK_LIST_FIELD, Contents
from findry.query.tree import Leaf, Phrase, Query, Term, scored_leaves, scored_parts

_ROW, _WORD, _EXACT, _START, _END, _FIELD, _CHUNK, _TOKEN = range(8)
_EXACT_FAVOUR = 1.1
_OVERHANG = 16  # characters: the last pair of a chunk ends in the next


def occurrences(
    planner: Planner,
    segments: Sequence[Segment],
    bases: Sequence[int],
    query: Query,
    docs: Integers,
) -> Occurrences:
    typed = (one for one in scored_leaves(query).items() if not isinstance(one[0], Term))
    scored, clauses, weights = _scannable(planner.scored(typed))
    found = [np.empty((0, 8), np.int64)]
    for number, segment, places, own in by_segment(segments, bases, docs):
        ranges = segment.doc_chunks[own], segment.doc_chunks[own + 1]
        rows = segment.stream.occurrences(clauses, weights, number, *ranges, SHORT_CHUNKS)
        # Words that stand together in a list of links say nothing about the page.
        found.append(rows[rows[:, _FIELD] != segment.fields.get(LINK_LIST_FIELD, -1)])
        found[-1][:, _ROW] = places[found[-1][:, _ROW]]
    rows = found[-1] if len(found) == 2 else np.concatenate(found)
    return Occurrences([one.leaf for one in scored], weights, *rows.T[: _END + 1])


def section_counts(
    planner: Planner,
    segments: Sequence[Segment],
    bases: Sequence[int],
    query: Query,
    docs: Integers,
) -> SectionCounts | None:
    if not any(segment.has_sections for segment in segments):
        return None
    leaves = scored_leaves(query).items()
    _, clauses, weights = _scannable(
        planner.scored(one for one in leaves if one[0].field in (None, "text"))
    )
    found = []
    for number, segment, places, own in by_segment(segments, bases, docs):
        if segment.has_sections:
            sections = segment.sections
            held, counts = sections.counts([clause.lists[number] for clause in clauses], own)
            owners, numbers = sections.places(held)
            order = np.argsort(own)
            rows = places[order[np.searchsorted(own[order], owners).clip(max=len(own) - 1)]]
            lengths = sections.lengths[held], sections.heading_lengths[held]
            found.append((rows, numbers, counts[:, 0], counts[:, 1], *lengths))
    return SectionCounts(weights, *map(np.concatenate, zip(*found, strict=True))) if found else None


def marks(
    planner: Planner,
    segment: Segment,
    number: int,
    doc: int,
    query: Query,
    contents: Contents,
    paragraphs: int,
    sections: Sequence[int],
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
    first, end = segment.doc_chunks[doc : doc + 2].tolist()
    ranges = [(first, end), *(segment.sections.chunks(doc, at) for at in sections)]
    if "title" in segment.fields:
        in_title = np.flatnonzero(segment.chunk_fields[first:end] == segment.fields["title"])
        ranges += [(first + at, first + at + 1) for at in in_title[:2].tolist()]
    firsts, ends = np.array(ranges, np.uint32).T.copy()
    rows = segment.stream.occurrences(clauses, weights, number, firsts, ends, paragraphs)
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
            marked.append(
                Mark(text, start + tokens[token][0], start + tokens[token][1], word, weight)
            )
    return marked
