from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from findry.support._buffer cimport __builtin_ctzll, __builtin_prefetch
from findry.backends.segment.kernels._lists cimport Word


cdef enum:
    MAX_WORDS = 64  # one bit each
    SPAN_BITS = 15  # of `word_spans`
    STOP_BIT = 16

cdef struct Order:
    const uint8_t* stream
    const uint32_t* chunk_offsets
    const uint16_t* chunk_fields
    const uint32_t* chunk_characters
    const uint32_t* doc_chunks
    const uint32_t* word_terms
    const uint8_t* word_spans
    uint32_t word_count
    uint32_t size

cdef struct Occurrence:
    uint64_t words  # a bit for each query word that the token matches
    uint64_t exact  # and for each that it spells as typed
    uint64_t reach  # and for each that ends a matched beginning of the phrase here
    int64_t start  # positions, which count plain words
    int64_t end
    uint32_t chunk
    uint32_t token  # within the chunk
    bint in_phrase

cdef struct Scan:
    const Order* order
    const Word* words[MAX_WORDS]
    int word_count
    uint64_t bitset[16]  # a bit for each wanted term, modulo 1,024
    bint wants_one  # whether to stop reading at the first occurrence
    int anchor  # the query word that `may_follow` looks for, or -1
    uint8_t first_bytes[256]  # a bit for each of its spellings, modulo 8, that starts with the byte
    uint8_t second_bytes[256]
    int64_t position
    Occurrence* found
    size_t count, capacity


cdef class Stream:
    cdef Order order
    cdef object arrays
    cdef uint32_t doc_count, term_count
    cdef uint32_t[::1] first_words, next_words


cdef inline uint32_t next_word(const Order* order, size_t* at) noexcept nogil:
    cdef uint32_t four = 0, extra
    memcpy(&four, order.stream + at[0], 4)
    extra = four & 3
    at[0] += 1 + extra
    return min((four & 0xFFFFFFFFu >> (24 - 8 * extra)) >> 2, order.word_count - 1u)


cdef inline void prefetch_chunk(const Order* order, uint32_t chunk) noexcept nogil:
    cdef const uint8_t* start = order.stream + order.chunk_offsets[chunk]
    __builtin_prefetch(start)
    __builtin_prefetch(start + 64)
    __builtin_prefetch(start + 128)
    __builtin_prefetch(start + 192)
    __builtin_prefetch(order.chunk_characters + chunk)


cdef inline int word_of(const Occurrence* found) noexcept nogil:
    """The first query word that a token spells as typed, or else the first that it matches."""
    return __builtin_ctzll(found.exact or found.words)


cdef int begin_scan(Scan* scan, Stream stream, clauses, Py_ssize_t segment) except -1
cdef int anchor_scan(Scan* scan, Stream stream) except -1
cdef int find_phrase(Scan* scan, uint32_t doc, int slop, size_t wanted) except -1 nogil
cdef int read_chunks(Scan* scan, uint32_t first, uint32_t end) except -1 nogil
cdef int read_phrases(Scan* scan, uint32_t first, uint32_t end, int slop) except -1 nogil
