"""Finds a query's words in one document's forward index, and gives their places in characters."""

cimport cython
from libc.stdint cimport int64_t, uint32_t
from libc.stdlib cimport free, qsort

from findry.analysis._tokens cimport PyUnicode_DATA, PyUnicode_KIND, Token, Tokeniser
from findry.backends.segment.kernels._stream cimport Occurrence, Order, Scan, Stream, begin_scan, read_chunks, read_phrases, word_of
from findry.support._buffer cimport reserve

from findry.backends.snapshot import Highlight

cdef enum:
    OVERHANG = 16  # characters: the last pair of a chunk ends in the next


cdef struct Mark:
    uint32_t chunk, token
    size_t arrival  # of two marks on one token, the later counts
    int64_t word
    bint is_exact


cdef int by_place(const void* a, const void* b) noexcept nogil:
    cdef const Mark* left = <const Mark*>a
    cdef const Mark* right = <const Mark*>b
    if left.chunk != right.chunk:
        return 1 if left.chunk > right.chunk else -1
    if left.token != right.token:
        return 1 if left.token > right.token else -1
    return 1 if left.arrival > right.arrival else -1


@cython.final
cdef class Marks:
    """Gathers the matches in one document, whose stored `texts` are cut into chunks."""

    cdef Stream stream
    cdef list texts
    cdef list openings  # each text's first chunk, and the end of the last
    cdef Mark* marks
    cdef size_t count, capacity

    def __init__(self, segment, uint32_t doc, list texts not None):
        self.stream, self.texts = <Stream?>segment.stream, texts
        cdef const Order* order = &self.stream.order
        if doc >= self.stream.doc_count:
            raise IndexError(doc)
        cdef uint32_t first = order.doc_chunks[doc], end = order.doc_chunks[doc + 1], chunk
        self.openings = [chunk for chunk in range(first, end) if not order.chunk_characters[chunk]]
        # A record has its file's name as a last text, which isn't stored.
        if first < end and (order.chunk_characters[first] or len(self.openings) - len(texts) not in (0, 1)):
            raise segment.file.damaged("its forward index doesn't fit its documents")
        self.openings.append(end)

    def __dealloc__(self):
        free(self.marks)

    def find(self, list clauses not None, Py_ssize_t segment, slop, list words not None, list stretches):
        """Add every match of some words, or given a `slop` those that make a phrase.

        Only the chunks that hold the stretches are read, or with None all.
        """
        cdef Scan scan
        cdef const Occurrence* found
        cdef uint32_t first, end
        cdef size_t index
        if len(words) != len(clauses):
            raise ValueError("each clause needs a number")
        if not clauses or len(self.openings) == 1:
            return
        ranges = [(self.openings[0], self.openings[len(self.openings) - 1])] if stretches is None else map(self.chunks_of, stretches)
        begin_scan(&scan, self.stream, clauses, segment)
        try:
            for first, end in ranges:
                if slop is None:
                    read_chunks(&scan, first, end)
                else:
                    read_phrases(&scan, first, end, slop)
            reserve(<void**>&self.marks, &self.capacity, self.count + scan.count + 1, sizeof(Mark))
            for index in range(scan.count):
                found = &scan.found[index]
                self.marks[self.count] = Mark(found.chunk, found.token, self.count, words[word_of(found)], found.exact != 0)
                self.count += 1
        finally:
            free(scan.found)

    def highlights(self, dict weights not None):
        """What has been found, in order. Only the chunks that hold a match are tokenised."""
        cdef const uint32_t* starts = self.stream.order.chunk_characters
        cdef Tokeniser tokeniser = Tokeniser()
        cdef list highlights = []
        cdef int64_t current = -1, start = 0, text = 0, end
        cdef size_t index
        cdef Mark mark
        cdef Token token
        cdef str piece
        if self.count:
            qsort(self.marks, self.count, sizeof(Mark), by_place)
        for index in range(self.count):
            mark = self.marks[index]
            if index + 1 < self.count and self.marks[index + 1].chunk == mark.chunk and self.marks[index + 1].token == mark.token:
                continue
            if mark.chunk != current:
                while (end := self.openings[text + 1]) <= mark.chunk:
                    text += 1
                if text >= len(self.texts):
                    break
                current, start = mark.chunk, starts[mark.chunk]
                piece = self.texts[text][1][start : starts[current + 1] + OVERHANG if current + 1 < end else None]
                tokeniser.scan(PyUnicode_DATA(piece), PyUnicode_KIND(piece), len(piece))
            if mark.token < tokeniser.count:  # another Python may know other characters as letters
                token = tokeniser.tokens[mark.token]
                values = text, start + token.start, start + token.end, mark.word, weights[mark.word], mark.is_exact
                highlights.append(tuple.__new__(Highlight, values))
        return highlights

    def chunks_of(self, stretch):
        """The first chunk that holds part of a stretch, and the first after it that doesn't."""
        cdef int64_t text, start, end
        text, start, end = stretch
        if not 0 <= text < len(self.openings) - 1:
            raise IndexError(text)
        cdef uint32_t high = self.openings[text + 1]
        cdef uint32_t first = self.first_from(start + 1, self.openings[text] + 1, high) - 1
        return first, self.first_from(end, first + 1, high)

    cdef uint32_t first_from(self, int64_t character, uint32_t low, uint32_t high) noexcept:
        """The first of some chunks that starts at or after a character."""
        cdef uint32_t middle
        while low < high:
            middle = low + (high - low) // 2
            if self.stream.order.chunk_characters[middle] < character:
                low = middle + 1
            else:
                high = middle
        return low
