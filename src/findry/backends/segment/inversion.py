"""Builds the searchable part of a new segment from its tokens."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np

from findry.analysis._intern import Interner
from findry.backends.segment.forward_index import Chunks, ForwardIndex
from findry.backends.segment.kernels import _invert, _postings
from findry.backends.segment.kernels._new_words import NewWords
from findry.backends.segment.kernels._stream import SHORT_CHUNKS
from findry.backends.segment.kernels._strings import StringTable, sort_strings
from findry.backends.segment.sections import SectionsBuilder
from findry.support.arrays import Array, Counts, Mask, run_starts

_WORTH_A_THREAD = 200_000  # tokens


def invert(
    interner: Interner,
    words: NewWords,
    sections: SectionsBuilder,
    text_docs: Counts,
    text_fields: Array,
    doc_count: int,
    title_field: int,
) -> dict[str, Array]:
    """Turn a segment's tokens into its posting lists and forward index.

    The `text_` arrays are by the interner's texts. The interner and the `words` are used up.
    """
    tokens = interner.tokens()
    chunk_texts, characters, starts = interner.chunks()
    starts = np.append(starts, np.uint32(len(tokens)))
    chunks = Chunks(text_docs[chunk_texts], text_fields[chunk_texts], characters, starts)
    spans = np.frombuffer(words.spans, np.uint8)
    with ThreadPoolExecutor(1, "findry") as pool:
        aside: Callable[..., Future[Any]]
        aside = pool.submit if len(tokens) > _WORTH_A_THREAD else _at_once
        sorting_terms = aside(sort_strings, words.terms, True)
        forward = ForwardIndex(tokens, spans, chunks, doc_count, title_field)
        spellings = aside(lambda: forward.spelling_arrays(*_sorted_spellings(words.keys)))
        terms, word_terms = sorting_terms.result()
        words.terms.clear()
        arrays = forward.term_arrays(terms, word_terms)
        arrays |= sections.arrays(doc_count, chunk_texts, characters, forward.chunk_lengths)
        is_long = (np.diff(forward.doc_chunks) > SHORT_CHUNKS)[chunks.docs]
        packer = _postings.Packer(
            len(terms), forward.body_lengths, forward.title_lengths, title_field
        )
        runs = _runs(chunks, is_long | (arrays["chunk_sections"] > 0))
        _invert.invert(tokens, len(terms), *runs, packer)
    return {**arrays, **packer.arrays(), **spellings.result()}


def _at_once(function: Callable[..., Any], /, *arguments: Any) -> Future[Any]:
    done: Future[Any] = Future()
    done.set_result(function(*arguments))
    return done


def _sorted_spellings(keys: list[str]) -> tuple[StringTable, Counts]:
    """A table of the spellings, and the word in each row."""
    table, rows = sort_strings(keys, distinct=False)
    order = np.empty(len(keys), np.uint32)
    order[rows] = np.arange(len(keys))
    return table, order


def _runs(chunks: Chunks, is_long: Mask) -> tuple[Counts, Counts, Array]:
    """The stretches of tokens that postings count: their starts, ends and postings.

    Each field of each document is one, in order of field. So is each chunk of a long or sectioned
    document, with its own number in place of the document's.
    """
    firsts = run_starts(chunks.docs, chunks.fields)
    ends = np.append(firsts[1:], len(chunks.docs))[: len(firsts)]
    by_field = np.argsort(chunks.fields[firsts], kind="stable")
    firsts, ends, long = firsts[by_field], ends[by_field], np.flatnonzero(is_long)
    fields = np.concatenate([chunks.fields[firsts], np.full(len(long), _postings.CHUNKS)])
    return (
        chunks.tokens[np.concatenate([firsts, long])],
        chunks.tokens[np.concatenate([ends, long + 1])],
        _postings.make_postings(fields, np.concatenate([chunks.docs[firsts], long])),
    )
