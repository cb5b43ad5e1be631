"""Packs posting lists, and opens them again."""

cimport cython
from libc.math cimport exp2, log2
from libc.stdlib cimport free
from libc.string cimport memset

from findry.support._buffer cimport reserve

import numpy as np

CHUNKS = CHUNK_FIELD

cdef double[256] WORDS_PER_COUNT
for _code in range(256):
    # A shade low, so that the bound holds however another machine rounded its logarithm.
    WORDS_PER_COUNT[_code] = (exp2(_code / 16.0) - 1) * 0.999999


cdef double least_words_per_count(Peak peak) noexcept nogil:
    return WORDS_PER_COUNT[peak.sparseness]


cdef inline uint8_t bit_length(uint32_t number) noexcept nogil:
    cdef uint8_t length = 0
    while number:
        number >>= 1
        length += 1
    return length


cdef inline uint8_t* put_number(uint8_t* out, uint32_t number) noexcept nogil:
    while number >= 0x80:
        out[0] = number | 0x80
        number >>= 7
        out += 1
    out[0] = number
    return out + 1


cdef inline const uint8_t* take_number(const uint8_t* at, uint32_t* number) noexcept nogil:
    cdef int shift
    number[0] = 0
    for shift in range(0, 28, 7):
        number[0] |= <uint32_t>(at[0] & 0x7F) << shift
        if at[0] < 0x80:
            return at + 1
        at += 1
    return at


cdef Skip put_block(
    uint8_t* out, const uint64_t* postings, uint32_t size, uint32_t base, const uint32_t* lengths
) noexcept nogil:
    cdef uint32_t index, top_count = 1, filled = 0
    cdef uint64_t pending = 0
    cdef double words_per_count = 1e9 if lengths else 0
    cdef Skip skip
    for index in range(size):
        top_count = max(top_count, count_of(postings[index]))
        if lengths and lengths[doc_of(postings[index])] < words_per_count * count_of(postings[index]):
            words_per_count = <double>lengths[doc_of(postings[index])] / count_of(postings[index])
    skip.last, skip.offset = doc_of(postings[size - 1]), 0
    skip.count_bits = bit_length(top_count - 1)
    skip.width = skip.count_bits + bit_length(skip.last - base)
    skip.peak = Peak(min(top_count, 255u), <uint8_t>min(16 * log2(1 + words_per_count), 255.0))
    for index in range(size):
        pending |= (<uint64_t>(doc_of(postings[index]) - base) << skip.count_bits | (count_of(postings[index]) - 1)) << filled
        memcpy(out, &pending, 8)
        filled += skip.width
        out += filled >> 3
        pending >>= filled & ~7u
        filled &= 7
    return skip


cdef uint8_t* put_list(uint8_t* out, const uint64_t* postings, uint32_t total, const uint32_t* lengths) noexcept nogil:
    out = put_number(put_number(out, field_of(postings[0])), total)
    cdef Peak* peak = <Peak*>out
    cdef Skip skip
    out += sizeof(Peak)
    if total <= BLOCK:
        skip = put_block(out + 2, postings, total, 0, lengths)
        peak[0], out[0], out[1] = skip.peak, skip.width, skip.count_bits
        return out + 2 + block_bytes(total, skip.width)

    cdef uint32_t blocks = (total + BLOCK - 1) // BLOCK, block, first, size, offset = 0
    cdef Skip* skips = <Skip*>out
    out += blocks * sizeof(Skip)
    peak[0] = Peak(0, 255)
    for block in range(blocks):
        first = block * BLOCK
        size = min(<uint32_t>BLOCK, total - first)
        skip = put_block(out + offset, postings + first, size, skips[block - 1].last + 1 if block else 0, lengths)
        skip.offset = offset
        skips[block] = skip
        offset += block_bytes(size, skip.width)
        peak.top_count = max(peak.top_count, skip.peak.top_count)
        peak.sparseness = min(peak.sparseness, skip.peak.sparseness)
    return out + offset


def make_postings(fields, docs):
    """Postings with a count of 0."""
    return fields.astype(np.uint64) << 48 | docs.astype(np.uint64) << 24


@cython.final
cdef class Packer:
    """Packs the postings of one term after another."""

    def __init__(
        self, size_t term_count, const uint32_t[::1] body_lengths, const uint32_t[::1] title_lengths, int64_t title_field
    ):
        self.offsets = np.zeros(term_count + 1, np.uint32)
        self.body_lengths, self.title_lengths, self.title_field = body_lengths, title_lengths, title_field

    def __dealloc__(self):
        free(self.out)
        free(self.postings)

    cdef int make_room(self, size_t more) except -1 nogil:
        return reserve(<void**>&self.postings, &self.posting_capacity, self.count + more, 8)

    cdef int finish_term(self) except -1 nogil:
        cdef size_t first = 0, end
        cdef const uint32_t* lengths
        cdef uint32_t field
        while first < self.count:
            field, end = field_of(self.postings[first]), first + 1
            while end < self.count and field_of(self.postings[end]) == field:
                end += 1
            lengths = &self.body_lengths[0]
            if field == self.title_field:
                lengths = &self.title_lengths[0]
            elif field == CHUNK_FIELD:
                lengths = NULL
            reserve(<void**>&self.out, &self.capacity, self.size + 64 + 8 * (end - first), 1)
            self.size = put_list(self.out + self.size, self.postings + first, end - first, lengths) - self.out
            first = end
        self.term += 1
        self.offsets[self.term], self.count = self.size, 0
        return 0

    def arrays(self):
        """The segment's arrays. They take over the packer's memory."""
        reserve(<void**>&self.out, &self.capacity, self.size + 16, 1)
        memset(self.out + self.size, 0, 16)  # readers load eight bytes at a time
        cdef cython.view.array memory = <uint8_t[:self.size + 16]>self.out
        memory.callback_free_data = free
        self.out, self.size, self.capacity = NULL, 0, 0
        return {"postings": np.asarray(memory), "postings_offsets": np.asarray(self.offsets)}


cdef const uint8_t* open_list(
    Cursor* cursor, const uint8_t* at, const uint8_t* end, uint32_t docs, uint32_t chunks
) noexcept nogil:
    """Put a cursor on the list at `at`. Gives where the list ends, or NULL if that is past `end`."""
    cdef Skip skip
    cdef uint32_t size
    at = take_number(take_number(at, &cursor.field), &cursor.total)
    cursor.peak = (<const Peak*>at)[0]
    at += sizeof(Peak)
    cursor.blocks = (cursor.total + BLOCK - 1) // BLOCK
    cursor.weight, cursor.limit = 1, chunks if cursor.field == CHUNK_FIELD else docs
    if cursor.blocks == 1:
        skip = Skip(cursor.limit - 1, 0, at[0], at[1], cursor.peak)
        cursor.skips, cursor.data = NULL, at + 2
    elif cursor.blocks and <Py_ssize_t>(cursor.blocks * sizeof(Skip)) <= end - at:
        cursor.skips, cursor.data = <const Skip*>at, at + cursor.blocks * sizeof(Skip)
        skip = cursor.skips[cursor.blocks - 1]
    else:
        return NULL
    size = cursor.total - (cursor.blocks - 1) * BLOCK
    if cursor.data > end or cursor.total > cursor.limit or not fits(skip, size, end - cursor.data):
        return NULL
    cursor.room = skip.offset + block_bytes(size, skip.width)
    if cursor.skips:
        enter_block(cursor, 0)
    else:
        cursor.bits, cursor.skip, cursor.size = cursor.data, skip, cursor.total
        cursor.block = cursor.base = cursor.index = 0
        cursor.skip.last = doc_at(cursor, cursor.total - 1)
        cursor.doc = doc_at(cursor, 0)
    return cursor.data + cursor.room


cdef bint is_sound(Cursor cursor) noexcept nogil:
    """Whether a newly opened list has as many documents as it says, and they rise."""
    cdef int64_t previous = -1
    cdef uint32_t count = 0
    while cursor.doc != END and cursor.doc > previous:
        previous, count = cursor.doc, count + 1
        step(&cursor)
    return count == cursor.total
