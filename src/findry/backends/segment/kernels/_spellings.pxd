# A key of a table of spellings is a folded spelling in UTF-8. A zero byte, and the spelling with
# its accents, may follow it.

from findry.backends.segment.kernels._strings cimport StringTable, Text, compare, text_at


cdef inline Text folded_at(StringTable table, size_t row) noexcept nogil:
    cdef Text key = text_at(table, row)
    cdef size_t size = 0
    while size < key.size and key.data[size]:
        size += 1
    return Text(key.data, size)


cdef inline Text written_at(StringTable table, size_t row) noexcept nogil:
    cdef Text key = text_at(table, row)
    cdef size_t skipped = folded_at(table, row).size + 1
    return Text(key.data + skipped, key.size - skipped) if skipped <= key.size else key


cdef inline (size_t, size_t) rows_spelled(StringTable table, Text folded) noexcept nogil:
    """The first and the end of the rows that have a spelling, whatever their accents."""
    cdef size_t first = table.rank_of(folded), end = first
    while end < table.count and compare(folded_at(table, end), folded) == 0:
        end += 1
    return first, end
