from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t

from findry.backends.segment.kernels._pairs cimport PairFilter
from findry.backends.segment.kernels._postings cimport Cursor
from findry.backends.segment.kernels._stream cimport Scan


cpdef enum Kind:
    WORD, ALL, ANY, NOT, MASK, PHRASE

cdef enum:
    MAX_PAIRS = 8  # of a phrase, that are looked up in the pair filter
    MAX_KEYS = 6  # ways to make one pair of its words' stems

cdef struct PairTest:
    PairFilter filter
    size_t count
    size_t key_counts[MAX_PAIRS]
    uint64_t keys[MAX_PAIRS][MAX_KEYS]

cdef struct Node:
    Kind kind
    int64_t doc  # no document before this one can match; -1 at the start
    size_t cost  # about how many documents match
    bint is_exact  # whether every document that `advance` stops at matches
    Node* children
    Cursor* cursors
    const Cursor* starts
    size_t count  # of whichever it has
    const uint8_t* mask
    uint8_t* own_mask
    Scan* scan
    PairTest* pairs  # or NULL
    int slop
    uint32_t doc_count


cdef class Matcher:
    cdef Node root
    cdef object condition

    cdef int build(self, Node* node, condition, segment, Py_ssize_t number, uint32_t doc_count) except -1


cdef void rewind(Node* node) noexcept nogil
cdef bint is_stateless(const Node* node) noexcept nogil
cdef void prefetch(const Node* node, const uint32_t* docs, size_t count) noexcept nogil
cdef size_t sift(const Node* node, uint32_t* docs, int64_t* values, size_t count) noexcept nogil
cdef uint32_t advance(Node* node, uint32_t target) noexcept nogil
cdef int holds(Node* node, uint32_t doc) except -1 nogil
