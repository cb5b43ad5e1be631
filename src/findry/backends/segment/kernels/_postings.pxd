# Reading a posting list. docs/format.md gives the layout.
#
# A posting is its distance from the start of its block, not from the posting before. That costs
# about three bits more, and lets a cursor search a block without unpacking it.
#
# Opening a list reads only its header. Whatever its bytes are, a cursor stays within them and gives
# no document past `limit`: a block that can't be right ends the list.

from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy


cdef enum:
    BLOCK = 64
    END = 0x7FFFFFFF
    CHUNK_FIELD = 0xFFFF  # the list of chunks, in long documents, that hold the term
    MAX_COUNT = 0xFFFFFF

# No posting of a list or block has a higher count than `top_count`, nor fewer words to each
# occurrence than `sparseness` stands for. That bounds BM25 for any k1 and b.
cdef packed struct Peak:
    uint8_t top_count
    uint8_t sparseness

cdef packed struct Skip:
    uint32_t last
    uint32_t offset
    uint8_t width
    uint8_t count_bits
    Peak peak

cdef struct Cursor:
    const Skip* skips  # NULL if there is only one block
    const uint8_t* data
    uint32_t total, blocks, field
    Peak peak
    double weight
    uint32_t limit  # the number of documents, or of chunks
    uint32_t room  # the bytes of its blocks
    # The current block and posting.
    const uint8_t* bits
    Skip skip
    uint32_t block, base, size, index, doc


# Before it is packed a posting is one number, made of its field, document and count.
cdef inline uint32_t field_of(uint64_t posting) noexcept nogil:
    return posting >> 48


cdef inline uint32_t doc_of(uint64_t posting) noexcept nogil:
    return posting >> 24 & 0xFFFFFF


cdef inline uint32_t count_of(uint64_t posting) noexcept nogil:
    return posting & MAX_COUNT


cdef inline uint64_t packed_at(const uint8_t* bits, uint32_t width, uint32_t index) noexcept nogil:
    cdef uint64_t eight = 0
    memcpy(&eight, bits + (index * width >> 3), 8)
    return eight >> (index * width & 7) & ((<uint64_t>1 << width) - 1)


cdef inline uint32_t doc_in(const Cursor* cursor, uint64_t packed) noexcept nogil:
    return min(cursor.base + <uint32_t>(packed >> cursor.skip.count_bits), cursor.skip.last)


cdef inline uint32_t doc_at(const Cursor* cursor, uint32_t index) noexcept nogil:
    return doc_in(cursor, packed_at(cursor.bits, cursor.skip.width, index))


cdef inline uint32_t count_here(const Cursor* cursor) noexcept nogil:
    return count_at(cursor, cursor.index)


cdef inline uint32_t count_at(const Cursor* cursor, uint32_t index) noexcept nogil:
    cdef uint64_t packed = packed_at(cursor.bits, cursor.skip.width, index)
    return 1 + <uint32_t>(packed & ((<uint64_t>1 << cursor.skip.count_bits) - 1))


cdef inline size_t block_bytes(uint32_t size, uint8_t width) noexcept nogil:
    return (size * width + 7) >> 3


cdef inline bint fits(Skip skip, uint32_t size, size_t room) noexcept nogil:
    """Whether a block's widths are possible, and it ends within `room` bytes."""
    return (skip.count_bits < 32) & (skip.width <= 56) & (skip.offset + block_bytes(size, skip.width) <= room)


cdef inline void enter_block(Cursor* cursor, uint32_t block) noexcept nogil:
    """Move to the first posting of a block, or to the end."""
    if block >= cursor.blocks:
        cursor.doc = END
        return
    cursor.skip = cursor.skips[block]
    cursor.block, cursor.index = block, 0
    cursor.base = cursor.skips[block - 1].last + 1 if block else 0
    cursor.size = min(<uint32_t>BLOCK, cursor.total - block * BLOCK)
    cursor.bits = cursor.data + cursor.skip.offset
    if fits(cursor.skip, cursor.size, cursor.room) and cursor.base <= cursor.skip.last < cursor.limit:
        cursor.doc = doc_at(cursor, 0)
    else:
        cursor.doc = END


cdef inline void step(Cursor* cursor) noexcept nogil:
    cursor.index += 1
    if cursor.index < cursor.size:
        cursor.doc = doc_at(cursor, cursor.index)
    else:
        enter_block(cursor, cursor.block + 1)


cdef inline uint32_t seek(Cursor* cursor, uint32_t target) noexcept nogil:
    """Move to the first posting at or after `target`, and return its document."""
    cdef uint32_t at, size, half
    if cursor.doc >= target:
        return cursor.doc
    if cursor.skip.last < target:
        at = cursor.block + 1
        while at + 8 < cursor.blocks and cursor.skips[at + 7].last < target:
            at += 8
        while at < cursor.blocks and cursor.skips[at].last < target:
            at += 1
        enter_block(cursor, at)
        if cursor.doc >= target:
            return cursor.doc
    at, size = cursor.index, cursor.size - 1 - cursor.index
    while size > 1:  # the posting at `at` is before the target, and the one at `at + size` is not
        half = size >> 1
        at += half if doc_at(cursor, at + half) < target else 0
        size -= half
    cursor.index = min(at + 1, cursor.size - 1)
    cursor.doc = max(doc_at(cursor, cursor.index), target)
    return cursor.doc


cdef const uint8_t* open_list(Cursor* cursor, const uint8_t* at, const uint8_t* end, uint32_t docs, uint32_t chunks) noexcept nogil
cdef bint is_sound(Cursor cursor) noexcept nogil
cdef double least_words_per_count(Peak peak) noexcept nogil


cdef class Packer:
    cdef uint8_t* out
    cdef size_t size, capacity, term
    cdef uint64_t* postings  # of the current term, by field and then by document
    cdef size_t count, posting_capacity
    cdef uint32_t[::1] offsets
    cdef const uint32_t[::1] body_lengths, title_lengths
    cdef int64_t title_field

    cdef int make_room(self, size_t more) except -1 nogil
    cdef int finish_term(self) except -1 nogil
