"""Builds and opens a segment's pair filter."""

from libc.stdint cimport uint8_t
from libc.string cimport memset

from findry.backends.segment.kernels._strings cimport text_at
from findry.support._buffer cimport __builtin_prefetch

import numpy as np

from findry.errors import DamagedIndexError

cdef enum:
    TOKENS_PER_LINE = 146  # of 512 bits, which lets about one in six absent pairs through
    AHEAD = 16  # tokens
    MAX_ENDING = 4  # tokens that end together: a part, its piece and its whole


cdef class Pairs:
    """A segment's pair filter, to read."""

    def __init__(
        self, name, const uint64_t[::1] words not None, const uint32_t[::1] starts not None,
        StringTable terms not None, uint32_t doc_count,
    ):
        sizes = np.diff(np.asarray(starts, np.int64))
        if len(sizes) != (doc_count - 1 >> REGION_BITS) + 1 or sizes.min() < 1 or 8 * <size_t>starts[len(sizes)] != len(words):
            raise DamagedIndexError(name, "its pair filter is malformed")
        self.filter, self.terms, self.arrays = PairFilter(&words[0], &starts[0]), terms, (words, starts)


def pair_filter(
    const uint32_t[::1] tokens, const uint32_t[::1] doc_tokens, StringTable terms not None,
    const uint32_t[::1] word_terms, const uint8_t[::1] spans,
):
    """The filter's words, and where its regions start. The tokens are numbers of words."""
    cdef uint32_t doc_count = doc_tokens.shape[0] - 1, doc
    sizes = np.diff(np.append(np.asarray(doc_tokens)[: doc_count : 1 << REGION_BITS], doc_tokens[doc_count]))
    starts = np.append(0, np.cumsum(sizes // TOKENS_PER_LINE + 1)).astype(np.uint32)
    words = np.zeros(8 * starts[len(sizes)], np.uint64)
    cdef const uint32_t[::1] start_view = starts
    cdef uint64_t[::1] word_view = words
    cdef uint32_t[::1] codes = np.empty(spans.shape[0], np.uint32)  # each word's stem, and then its span
    cdef Py_ssize_t word
    with nogil:
        for word in range(spans.shape[0]):
            codes[word] = stem_hash(text_at(terms, word_terms[word])) << 4 | spans[word] & 15
        for doc in range(doc_count):
            add_pairs(&word_view[0], &start_view[0], doc, &tokens[0] + doc_tokens[doc], doc_tokens[doc + 1] - doc_tokens[doc], &codes[0])
    return words, starts


cdef inline void add_pairs(
    uint64_t* words, const uint32_t* starts, uint32_t doc, const uint32_t* tokens, size_t count, const uint32_t* codes
) noexcept nogil:
    """Pair each token with those that end where it starts."""
    cdef uint32_t[16][MAX_ENDING] wholes  # by the position at which they end, modulo 16
    cdef uint8_t[16] whole_counts
    cdef uint32_t position = 0, previous = 0, stem, span, slot
    cdef size_t at, index
    memset(whole_counts, 0, 16)
    for at in range(count):
        __builtin_prefetch(&codes[tokens[min(at + AHEAD, count - 1)]])
        stem, span = codes[tokens[at]] >> 4, codes[tokens[at]] & 15
        add_pair(words, starts, doc, previous, stem)
        for index in range(whole_counts[position & 15]):
            add_pair(words, starts, doc, wholes[position & 15][index], stem)
        slot = position + span & 15
        if not span:
            whole_counts[slot], previous, position = 0, stem, position + 1
        elif whole_counts[slot] < MAX_ENDING:
            wholes[slot][whole_counts[slot]] = stem
            whole_counts[slot] += 1


cdef inline void add_pair(uint64_t* words, const uint32_t* starts, uint32_t doc, uint32_t first, uint32_t second) noexcept nogil:
    cdef uint64_t hash = line_hash(pair_key(first, second), doc)
    words[place_of(starts, hash, doc)] |= bits_of(hash, doc)
