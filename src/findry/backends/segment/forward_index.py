"""Lays out a segment's forward index and vocabulary, for a new segment and for a merged one."""

from typing import NamedTuple

import numpy as np

from findry.backends.segment.kernels import _invert
from findry.backends.segment.kernels._pairs import pair_filter
from findry.backends.segment.kernels._spellings import index_grams
from findry.backends.segment.kernels._strings import StringTable
from findry.backends.segment.string_table import table_arrays
from findry.support.arrays import Array, Bytes, Counts, offsets_of


class Chunks(NamedTuple):
    docs: Counts
    fields: Array
    characters: Counts  # where each starts in its text
    tokens: Counts  # where each starts, and where the last ends


class ForwardIndex:
    """Packs the tokens of some documents, which are numbers of words that have these `spans`."""

    def __init__(
        self, tokens: Counts, spans: Bytes, chunks: Chunks, doc_count: int, title_field: int
    ) -> None:
        self._tokens, self._spans, self._chunks = tokens, spans, chunks
        self._counts = _invert.count_words(tokens, len(spans))
        # Words are numbered from the commonest down, so that most take one or two bytes.
        capped = np.minimum(self._counts, 2**16 - 1).astype(np.uint16)
        self._by_count = np.argsort(~capped, kind="stable")
        self._numbers = np.empty(len(spans), np.uint32)
        self._numbers[self._by_count] = np.arange(len(spans))
        self._stream, self._offsets, self.chunk_lengths = _invert.pack_stream(
            tokens, chunks.tokens, self._numbers, (spans == 0).view(np.uint8)
        )
        self.doc_chunks = offsets_of(np.bincount(chunks.docs, minlength=doc_count))
        in_title = chunks.fields == title_field
        self.body_lengths, self.title_lengths = (
            np.bincount(chunks.docs, self.chunk_lengths * part, doc_count).astype(np.uint32)
            for part in (~in_title, in_title)
        )

    def term_arrays(self, terms: StringTable, word_terms: Counts) -> dict[str, Array]:
        """All that is stored but the spellings. This turns the tokens into terms, in place."""
        doc_tokens = self._chunks.tokens[self.doc_chunks]
        pairs, pair_starts = pair_filter(self._tokens, doc_tokens, terms, word_terms, self._spans)
        _invert.renumber(self._tokens, word_terms)
        return {
            **table_arrays("terms", terms),
            "doc_freqs": _invert.count_documents(self._tokens, len(terms), doc_tokens),
            "word_terms": word_terms[self._by_count],
            "word_spans": self._spans[self._by_count],
            "word_counts": self._counts[self._by_count],
            "body_lengths": self.body_lengths,
            "title_lengths": self.title_lengths,
            "stream": self._stream,
            "pairs": pairs,
            "pair_starts": pair_starts,
            "doc_chunks": self.doc_chunks,
            "chunk_offsets": self._offsets,
            "chunk_fields": self._chunks.fields,
            "chunk_characters": self._chunks.characters,
        }

    def spelling_arrays(self, table: StringTable, words: Array) -> dict[str, Array]:
        """The sorted spellings with their k-gram index, given the word in each row."""
        return {
            **table_arrays("spellings", table),
            "spelling_grams": index_grams(table),
            "spelling_words": self._numbers[words],
        }
