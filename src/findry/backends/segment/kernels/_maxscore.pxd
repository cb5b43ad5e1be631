from libc.stdint cimport int64_t, uint8_t, uint32_t

from findry.support._deadline cimport Limit
from findry.backends.segment.kernels._best cimport Best
from findry.backends.segment.kernels._lists cimport Numbers
from findry.backends.segment.kernels._match cimport Node
from findry.backends.segment.kernels._postings cimport Cursor, Peak, least_words_per_count


cdef struct Lengths:
    const uint8_t* capped  # at 255, and so small enough to stay in the cache
    const uint32_t* full

# A posting adds weight × count / (base + slope × length) to its word's normalised frequency.
cdef struct Source:
    Cursor cursor
    const Cursor* start
    Lengths lengths
    double weight, base, slope
    double top
    bint is_stray

# A word scores weight × frequency / (k1 + frequency), and at least its floor.
cdef struct Scorer:
    Source* sources
    size_t count, postings
    double weight, k1, top
    int64_t floor, bound
    int64_t below  # the sum of the bounds of the scorers before this one
    bint is_required

cdef struct Search:
    Best* best
    const uint32_t* id_ranks
    const uint32_t* id_docs
    const uint8_t* mask  # or NULL
    Node* condition  # or NULL
    Scorer* scorers  # with room for one more, whose `below` is the sum of all
    size_t count
    Limit* limit  # or NULL
    Numbers settled  # documents that have had their turn


cdef inline int64_t saturate(const Scorer* scorer, double frequency) noexcept nogil:
    return max(scorer.floor, <int64_t>(scorer.weight * (frequency / (scorer.k1 + frequency))))


cdef inline double top_frequency(const Source* source, Peak peak) noexcept nogil:
    cdef double base = source.base / peak.top_count if 0 < peak.top_count < 255 else 0
    return source.weight / max(base + source.slope * least_words_per_count(peak), 1e-15) * (1 + 1e-9)


cdef int search_postings(Search* search) except -1 nogil
cdef int search_matches(Search* search, Node* matches) except -1 nogil
