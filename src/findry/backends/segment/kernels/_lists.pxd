from libc.stdint cimport int64_t, uint8_t, uint32_t

from findry.backends.segment.kernels._postings cimport Cursor


cdef struct Numbers:  # in rising order
    const uint32_t* values
    size_t count

# One query word in one segment.
cdef struct Word:
    const Cursor* cursors  # one for each of its terms in each field
    size_t cursor_count
    const Cursor* chunk_cursors
    size_t chunk_cursor_count
    size_t postings
    Numbers terms
    Numbers exact  # the spellings that the searcher typed
    bint only_exact  # whether other spellings of its terms are no match
    int64_t field  # -1 for any


cdef class Postings:
    cdef const uint8_t[::1] data
    cdef const uint32_t[::1] offsets
    cdef readonly object name
    cdef uint32_t doc_count, chunk_count, field_count

    cdef const uint8_t* open_next(self, Cursor* cursor, const uint8_t* at, size_t term) except NULL
    cdef void prefetch(self, size_t term) noexcept
    cdef const uint8_t* start_of(self, size_t term) except NULL
    cdef const uint8_t* end_of(self, size_t term) noexcept
    cpdef Lists lists(self, list terms, list weights=*, int64_t field=*, list exact=*, bint only_exact=*)


cdef class Lists:
    cdef Word word
    cdef void* memory
    cdef Postings owner


cdef class Clause:
    cdef readonly tuple lists
    cdef readonly double idf, floor


cdef inline Clause clause_of(tuple lists, double idf, double floor):
    cdef Clause clause = Clause.__new__(Clause)
    clause.lists, clause.idf, clause.floor = lists, idf, floor
    return clause


cdef inline size_t place_among(Numbers numbers, uint32_t number) noexcept nogil:
    """The place of the last of some numbers that is at most this one, or else 0."""
    cdef size_t low = 0, size = numbers.count, half
    while size > 1:
        half = size >> 1
        low += half if numbers.values[low + half] <= number else 0
        size -= half
    return low


cdef inline bint contains(Numbers numbers, uint32_t number) noexcept nogil:
    return numbers.count != 0 and numbers.values[place_among(numbers, number)] == number


cdef inline size_t chunk_postings(const Word* word) noexcept nogil:
    cdef size_t index, total = 0
    for index in range(word.chunk_cursor_count):
        total += word.chunk_cursors[index].total
    return total


cdef inline const Word* word_in(Clause clause, Py_ssize_t segment) noexcept:
    return &(<Lists>clause.lists[segment]).word
