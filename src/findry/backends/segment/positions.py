"""Where a query's words stand in documents: by position for ranking, by character for display."""

from bisect import bisect_right
from collections.abc import Sequence

import numpy as np

from findry.analysis._tokens import tokenise
from findry.backends.segment.kernels._lists import Clause
from findry.backends.segment.kernels._stream import MAX_SCANNED_WORDS, SHORT_CHUNKS
from findry.backends.segment.planner import Planner, Scored
from findry.backends.segment.reader import SegmentReader, by_segment
from findry.backends.snapshot import Highlight, Occurrences, SectionCounts
from findry.document.model import LINK_LIST_FIELD, Contents
from findry.query.tree import Phrase, Query, Term, scored_leaves, scored_parts
from findry.support.arrays import Floats, Integers

_ROW, _WORD, _EXACT, _START, _END, _FIELD, _CHUNK, _TOKEN = range(8)
_EXACT_FAVOUR = 1.1
_OVERHANG = 16  # characters: the last pair of a chunk ends in the next


def occurrences(
    planner: Planner,
    segments: Sequence[SegmentReader],
    bases: Sequence[int],
    query: Query,
    docs: Integers,
) -> Occurrences:
    typed = (pair for pair in scored_leaves(query).items() if not isinstance(pair[0], Term))
    scored, clauses, weights = _scannable(planner.scored(typed))
    found = [np.empty((0, 8), np.int64)]
    for number, segment, places, local_docs in by_segment(segments, bases, docs):
        ranges = segment.doc_chunks[local_docs], segment.doc_chunks[local_docs + 1]
        rows = segment.stream.occurrences(clauses, weights, number, *ranges, SHORT_CHUNKS)
        # Words that stand together in a list of links say nothing about the page.
        found.append(rows[rows[:, _FIELD] != segment.fields.get(LINK_LIST_FIELD, -1)])
        found[-1][:, _ROW] = places[found[-1][:, _ROW]]
    rows = found[-1] if len(found) == 2 else np.concatenate(found)
    return Occurrences([word.leaf for word in scored], weights, *rows.T[: _END + 1])


def section_counts(
    planner: Planner,
    segments: Sequence[SegmentReader],
    bases: Sequence[int],
    query: Query,
    docs: Integers,
) -> SectionCounts | None:
    if not any(segment.has_sections for segment in segments):
        return None
    leaves = scored_leaves(query).items()
    _, clauses, weights = _scannable(
        planner.scored(leaf for leaf in leaves if leaf[0].field in (None, "text"))
    )
    found = []
    for number, segment, places, local_docs in by_segment(segments, bases, docs):
        if segment.has_sections:
            sections = segment.sections
            matched, counts = sections.counts(
                [clause.lists[number] for clause in clauses], local_docs
            )
            owners, numbers = sections.places(matched)
            order = np.argsort(local_docs)
            rows = places[
                order[np.searchsorted(local_docs[order], owners).clip(max=len(local_docs) - 1)]
            ]
            lengths = sections.lengths[matched], sections.heading_lengths[matched]
            found.append((rows, numbers, counts[:, 0], counts[:, 1], *lengths))
    return SectionCounts(weights, *map(np.concatenate, zip(*found, strict=True))) if found else None


class Highlighter:
    """Finds what to highlight. It serves all the hits of one query."""

    def __init__(self, planner: Planner, query: Query) -> None:
        self.query = query
        parts, weighted = [part for part, _ in scored_parts(query)], scored_leaves(query)
        numbers = {leaf: place for place, leaf in enumerate(weighted)}
        loose = {part for part in parts if not isinstance(part, Phrase)}
        scored = [
            scored_word
            for scored_word in planner.scored(weighted.items())
            if scored_word.leaf in loose
        ]
        scored, self._clauses, self._weights = _scannable(scored)
        self._words = [
            (numbers[scored_word.leaf], weight)
            for scored_word, weight in zip(scored, self._weights.tolist(), strict=True)
        ]
        self._phrases = []
        for phrase in dict.fromkeys(part for part in parts if isinstance(part, Phrase)):
            words = phrase.words[:MAX_SCANNED_WORDS]
            clauses = [planner.resolve(word).clause for word in words]
            weights = [
                (numbers[word], _EXACT_FAVOUR * clause.idf)
                for word, clause in zip(words, clauses, strict=True)
            ]
            self._phrases.append((clauses, -1 if phrase.slop is None else phrase.slop, weights))

    def highlights(
        self,
        segment: SegmentReader,
        number: int,
        doc: int,
        contents: Contents,
        paragraphs: int,
        sections: Sequence[int],
    ) -> list[Highlight]:
        """A phrase's words are marked only where they make the phrase."""
        first, end = segment.doc_chunks[doc : doc + 2].tolist()
        ranges = [(first, end)]
        if end - first > SHORT_CHUNKS:  # of which only the best paragraphs are read
            ranges += [segment.sections.chunks(doc, section) for section in sections]
            in_title = segment.chunk_fields[first:end] == segment.fields.get("title", -1)
            ranges += [
                (chunk, chunk + 1) for chunk in (first + np.flatnonzero(in_title)[:2]).tolist()
            ]
        firsts, ends = np.array(list(zip(*ranges, strict=True)), np.uint32)
        stream = segment.stream
        scans = [
            (
                stream.occurrences(self._clauses, self._weights, number, firsts, ends, paragraphs),
                self._words,
            )
        ]
        for clauses, slop, words in self._phrases:
            scans.append((stream.phrases(clauses, number, doc, slop, paragraphs), words))
        found = {
            (chunk - first, token): (words[word], exact)
            for rows, words in scans
            for _, word, exact, _, _, _, chunk, token in rows.tolist()
        }
        return _in_characters(
            segment, segment.chunk_characters[first:end].tolist(), contents, found
        )


def _scannable(scored: list[Scored]) -> tuple[list[Scored], list[Clause], Floats]:
    """The words that one scan can look for, with their clauses and weights.

    If there are too many, the heaviest are kept.
    """
    weights = [word.weight * word.resolved.clause.idf for word in scored]
    if len(scored) > MAX_SCANNED_WORDS:
        kept = sorted(np.argsort(np.negative(weights), kind="stable")[:MAX_SCANNED_WORDS])
        scored, weights = (
            [scored[position] for position in kept],
            [weights[position] for position in kept],
        )
    clauses = [
        word.clauses[0] if len(word.clauses) == 1 else word.resolved.clause for word in scored
    ]
    return scored, clauses, np.array(weights, float)


def _in_characters(
    segment: SegmentReader,
    starts: list[int],
    contents: Contents,
    found: dict[tuple[int, int], tuple[tuple[int, float], int]],
) -> list[Highlight]:
    """Tokenise just the chunks that hold a match, to learn where their tokens are."""
    openings = [chunk for chunk, start in enumerate(starts) if not start]
    unstored = len(openings) - len(contents.texts)  # a record has its file's name as a last text
    if starts and (starts[0] or unstored not in (0, 1)):
        raise segment.file.damaged("its forward index doesn't fit its documents")
    marked, current, text, start, tokens = [], -1, 0, 0, np.empty(0, np.uint32)
    for (chunk, token), ((word, weight), exact) in sorted(found.items()):
        if chunk != current:
            current, start, text = chunk, starts[chunk], bisect_right(openings, chunk) - 1
            if text == len(contents.texts):
                break
            following = starts[chunk + 1] if chunk + 1 < len(starts) else 0
            tokens = tokenise(
                contents.texts[text][1][start : following + _OVERHANG if following else None]
            )
        if token < len(tokens):  # another Python may know other characters as letters
            low, high = start + tokens.item(token, 0), start + tokens.item(token, 1)
            marked.append(
                tuple.__new__(Highlight, (text, low, high, word, weight * _EXACT_FAVOUR**exact))
            )
    return marked
