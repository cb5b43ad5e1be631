# The pair filter: whether a document may have one stem directly before another.
#
# It is a Bloom filter (Bloom 1970) of each pair with its document, with both of an entry's bits in
# one word (Putze, Sanders and Singler 2007). Each run of documents has a region of its own, in which
# all of one pair's entries share a cache line. So a search reads one line for each region, however
# many of its documents are candidates.

from libc.stdint cimport uint32_t, uint64_t

from findry.backends.segment.kernels._strings cimport StringTable, Text

cdef enum:
    REGION_BITS = 9  # a region serves 2 ** this documents

cdef struct PairFilter:
    const uint64_t* words
    const uint32_t* starts  # of each region, in lines of eight words, and the end of the last


cdef inline uint32_t stem_hash(Text term) noexcept nogil:
    """28 bits that a word's terms mostly share, since they leave out its language and its case."""
    cdef uint32_t hash = 0x811C9DC5u
    cdef size_t at = 0
    while at < term.size and term.data[at] != b"/":
        hash = (hash ^ (term.data[at] | 32)) * 0x01000193u
        at += 1
    return hash >> 4


cdef inline uint64_t pair_key(uint32_t first, uint32_t second) noexcept nogil:
    cdef uint64_t key = (<uint64_t>first << 32 | second) * 0x9E3779B97F4A7C15ULL
    return key ^ key >> 32


cdef inline uint64_t line_hash(uint64_t key, uint32_t doc) noexcept nogil:
    return (key ^ doc >> REGION_BITS) * 0xD6E8FEB86659FD93ULL


cdef inline size_t place_of(const uint32_t* starts, uint64_t hash, uint32_t doc) noexcept nogil:
    starts += doc >> REGION_BITS
    return 8 * (starts[0] + ((hash >> 32) * (starts[1] - starts[0]) >> 32)) + ((hash >> 29) + doc & 7)


cdef inline uint64_t bits_of(uint64_t hash, uint32_t doc) noexcept nogil:
    return <uint64_t>1 << ((hash >> 23) + (doc >> 3) & 63) | <uint64_t>1 << ((hash >> 17) + 11 * (doc >> 3) & 63)


cdef inline bint may_have_pair(PairFilter filter, uint64_t key, uint32_t doc) noexcept nogil:
    cdef uint64_t hash = line_hash(key, doc)
    return not bits_of(hash, doc) & ~filter.words[place_of(filter.starts, hash, doc)]


cdef class Pairs:
    cdef PairFilter filter
    cdef StringTable terms
    cdef object arrays
