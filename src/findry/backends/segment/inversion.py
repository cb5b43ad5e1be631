"""Builds the searchable part of a segment: vocabulary, forward index and postings."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import compress, count
from typing import Any, NamedTuple

import numpy as np

from findry.analysis._intern import Interner
from findry.analysis.normalization import fold_accents, where_not_ascii
from findry.backends.segment.kernels import _invert, _postings
from findry.backends.segment.kernels._spellings import index_grams
from findry.backends.segment.kernels._stream import SHORT_CHUNKS
from findry.backends.segment.kernels._strings import sort_strings
from findry.backends.segment.new_words import NewWords
from findry.backends.segment.sections import SectionsBuilder
from findry.backends.segment.string_table import table_arrays
from findry.support.arrays import Array, Counts, Mask, offsets_of, run_starts

_WORTH_A_THREAD = 200_000  # tokens


class _Chunks(NamedTuple):
    docs: Counts
    fields: Array
    tokens: Counts  # where each starts, and where the last ends


def spelling_key(spelling: str) -> str:
    """A sort key that puts a spelling among those that differ from it only by accents."""
    folded = fold_accents(spelling)
    return spelling if folded == spelling else f"{folded}\0{spelling}"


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
    chunks = _Chunks(
        text_docs[chunk_texts], text_fields[chunk_texts], np.append(starts, np.uint32(len(tokens)))
    )
    doc_chunks = offsets_of(np.bincount(chunks.docs, minlength=doc_count))
    spellings, spans = words.spellings, np.frombuffer(words.spans, np.uint8)

    with ThreadPoolExecutor(1, "findry") as pool:
        aside: Callable[..., Future[Any]]
        aside = pool.submit if len(tokens) > _WORTH_A_THREAD else _at_once
        counting = aside(_invert.count_words, tokens, len(spellings))
        sorting = aside(_spelling_arrays, spellings)
        counted = spans == 0

        # Words are numbered from the commonest down, so that most take one or two bytes.
        by_count = np.argsort(
            ~np.minimum(counting.result(), 2**16 - 1).astype(np.uint16), kind="stable"
        )
        numbers = np.empty(len(spellings), np.uint32)
        numbers[by_count] = np.arange(len(spellings))
        streaming = aside(
            _invert.pack_stream, tokens, chunks.tokens, numbers, counted.view(np.uint8)
        )
        term_table, word_terms = sort_strings(words.terms, distinct=True)
        words.terms.clear()

        stream, chunk_offsets, chunk_lengths = streaming.result()
        _invert.renumber(tokens, word_terms)
        doc_freqs = aside(
            _invert.count_documents, tokens, len(term_table), chunks.tokens[doc_chunks]
        )
        in_title = chunks.fields == title_field
        body_lengths, title_lengths = (
            np.bincount(chunks.docs, chunk_lengths * part, doc_count).astype(np.uint32)
            for part in (~in_title, in_title)
        )
        section_arrays = sections.arrays(doc_count, chunk_texts, characters, chunk_lengths)
        is_long = (np.diff(doc_chunks) > SHORT_CHUNKS)[chunks.docs] | (
            section_arrays["chunk_sections"] > 0
        )
        postings = _invert.invert(tokens, len(term_table), *_runs(chunks, is_long))
        data, offsets = _postings.pack(*postings, body_lengths, title_lengths, title_field)

    spelling_arrays, spelling_order = sorting.result()
    return {
        **table_arrays("terms", term_table),
        "doc_freqs": doc_freqs.result(),
        "postings": data,
        "postings_offsets": offsets,
        **spelling_arrays,
        "spelling_words": numbers[spelling_order],
        "word_terms": word_terms[by_count],
        "word_spans": spans[by_count],
        "word_counts": counting.result()[by_count],
        "body_lengths": body_lengths,
        "title_lengths": title_lengths,
        "stream": stream,
        "doc_chunks": doc_chunks,
        "chunk_offsets": chunk_offsets,
        "chunk_fields": chunks.fields,
        "chunk_characters": characters,
        **section_arrays,
    }


def _at_once(function: Callable[..., Any], /, *arguments: Any) -> Future[Any]:
    done: Future[Any] = Future()
    done.set_result(function(*arguments))
    return done


def _spelling_arrays(spellings: list[str]) -> tuple[dict[str, Array], Counts]:
    """The sorted spellings with their k-gram index, and the word in each row."""
    keys = where_not_ascii(spelling_key, spellings.copy())
    for position in compress(count(), map(str.isupper, spellings)):
        keys[position] = spelling_key(spellings[position])
    table, rows = sort_strings(keys, distinct=False)
    order = np.empty(len(keys), np.uint32)
    order[rows] = np.arange(len(keys))
    return {**table_arrays("spellings", table), "spelling_grams": index_grams(table)}, order


def _runs(chunks: _Chunks, is_long: Mask) -> tuple[Counts, Counts, Array]:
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
