"""Turns texts into numbers, one for each distinct word, so that Python sees each word only once."""

cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memcmp, memcpy, memset

from findry._buffer cimport reserve
from findry.analysis._tokens cimport PyUnicode_DATA, PyUnicode_KIND, PyUnicode_READ, Token, Tokeniser

import numpy as np

cdef enum:
    CHUNK_TOKENS = 128
    LONGEST = 256

LONGEST_WORD = LONGEST


cdef struct Slot:
    uint64_t head  # the first eight bytes, which settle most look-ups without another cache miss
    uint32_t shape  # size, language and span; 0 in a free slot
    uint32_t word

cdef struct Word:
    uint32_t offset
    uint32_t language
    uint32_t span

cdef struct Chunk:
    uint32_t text
    uint32_t character
    uint32_t token


cdef inline uint64_t hash_of(const uint8_t* word, uint32_t shape) noexcept nogil:
    cdef uint64_t mixed = shape, eight = 0
    cdef uint32_t at = 0, size = shape >> 16
    while at < size:
        memcpy(&eight, word + at, 8)
        if size - at < 8:
            eight &= (<uint64_t>1 << 8 * (size - at)) - 1
        mixed = (mixed ^ eight) * 0x9E3779B97F4A7C15ULL
        mixed ^= mixed >> 32
        at += 8
    return (mixed * 0x9E3779B97F4A7C15ULL) >> 32


cdef inline size_t put_utf8(uint8_t* out, uint32_t character) noexcept nogil:
    """Write one character, in lower case if it is ASCII, and return how many bytes it took."""
    cdef size_t size, at
    if character < 0x80:
        out[0] = character | (character - 65u < 26u) << 5
        return 1
    size = 2 + (character >= 0x800) + (character >= 0x10000)
    for at in range(size - 1, 0, -1):
        out[at] = 0x80 | character & 0x3F
        character >>= 6
    out[0] = <uint8_t>(0xF00 >> size) | character
    return size


cdef object copied(const void* memory, size_t rows, size_t columns):
    array = np.empty((rows, columns), np.uint32)
    cdef uint32_t[:, ::1] view = array
    if rows:
        memcpy(&view[0, 0], memory, 4 * rows * columns)
    return array


@cython.final
cdef class Interner:
    """The tokens of many texts as word numbers, cut into chunks of about a paragraph."""

    cdef Tokeniser tokeniser
    cdef Slot* slots
    cdef size_t slot_count
    cdef uint8_t* letters  # each word, then a newline
    cdef size_t letter_count, letter_capacity
    cdef Word* word_rows
    cdef readonly size_t word_count
    cdef size_t word_capacity
    cdef uint32_t* token_words
    cdef readonly size_t token_count
    cdef size_t token_capacity
    cdef Chunk* chunk_rows
    cdef size_t chunk_count, chunk_capacity
    cdef uint32_t text_count

    def __cinit__(self):
        self.tokeniser = Tokeniser()
        self.rehash(256)

    def __dealloc__(self):
        free(self.slots)
        free(self.letters)
        free(self.word_rows)
        free(self.token_words)
        free(self.chunk_rows)

    def add(self, str text not None, uint8_t language, const uint32_t[::1] cuts=None):
        """Take the next text. A chunk starts at its beginning and at each of the rising `cuts`."""
        cdef const void* data = PyUnicode_DATA(text)
        cdef int width = PyUnicode_KIND(text)
        cdef size_t length = len(text), cut_count = 0 if cuts is None else len(cuts)
        cdef const uint32_t* first_cut = &cuts[0] if cut_count else NULL
        with nogil:
            self.tokeniser.scan(data, width, length)
            self.take(language, first_cut, cut_count)

    cdef int take(self, uint8_t language, const uint32_t* cuts, size_t cut_count) except -1 nogil:
        cdef size_t count = self.tokeniser.count, index, chunk_start = 0, cut = 0
        cdef uint32_t previous_end = 0
        cdef Token token
        cdef bint is_cut
        reserve(<void**>&self.token_words, &self.token_capacity, self.token_count + count, 4)
        self.start_chunk(0)
        for index in range(count):
            token = self.tokeniser.tokens[index]
            # A chunk must tokenise alone as it did here, so it never starts inside a compound.
            # Character pairs overlap without end, and may be cut before any pair.
            if token.start >= previous_end or (token.span and token.end > previous_end):
                is_cut = index - chunk_start >= CHUNK_TOKENS
                while cut < cut_count and cuts[cut] <= token.start:
                    is_cut = True
                    cut += 1
                if is_cut and index:
                    self.start_chunk(token.start)
                    chunk_start = index
            previous_end = max(previous_end, token.end)
            self.token_words[self.token_count] = self.number(token, language)
            self.token_count += 1
        self.text_count += 1
        return 0

    cdef int start_chunk(self, uint32_t character) except -1 nogil:
        reserve(<void**>&self.chunk_rows, &self.chunk_capacity, self.chunk_count + 1, sizeof(Chunk))
        self.chunk_rows[self.chunk_count] = Chunk(self.text_count, character, self.token_count)
        self.chunk_count += 1
        return 0

    cdef inline Py_ssize_t number(self, Token token, uint8_t language) except -1 nogil:
        """The token's word number. The word is written where it will stay if it proves new."""
        reserve(<void**>&self.letters, &self.letter_capacity, self.letter_count + 4 * LONGEST + 8, 1)
        cdef uint8_t* word = self.letters + self.letter_count
        cdef const void* text = self.tokeniser.text
        cdef int width = self.tokeniser.width
        cdef size_t size = 0, at
        cdef uint64_t head = 0
        memset(word, 0, 8)
        for at in range(token.start, min(token.end, token.start + LONGEST)):
            size += put_utf8(word + size, PyUnicode_READ(width, text, at))
        memcpy(&head, word, 8)
        cdef uint32_t shape = size << 16 | language << 8 | token.span
        cdef Slot* slot
        at = hash_of(word, shape)
        while True:
            slot = &self.slots[at & (self.slot_count - 1)]
            if slot.shape == shape and slot.head == head and (
                size <= 8 or memcmp(self.letters + self.word_rows[slot.word].offset, word, size) == 0
            ):
                return slot.word
            if slot.shape == 0:
                break
            at += 1

        slot[0] = Slot(head, shape, self.word_count)
        reserve(<void**>&self.word_rows, &self.word_capacity, self.word_count + 1, sizeof(Word))
        self.word_rows[self.word_count] = Word(self.letter_count, language, token.span)
        self.word_count += 1
        word[size] = b"\n"
        self.letter_count += size + 1
        if 2 * self.word_count > self.slot_count:
            self.rehash(4 * self.slot_count)
        return self.word_count - 1

    cdef int rehash(self, size_t slot_count) except -1 nogil:
        cdef Slot* slots = <Slot*>calloc(slot_count, sizeof(Slot))
        cdef Slot slot
        cdef size_t index, at
        if slots == NULL:
            raise MemoryError()
        for index in range(self.slot_count):
            slot = self.slots[index]
            if slot.shape:
                at = hash_of(self.letters + self.word_rows[slot.word].offset, slot.shape)
                while slots[at & (slot_count - 1)].shape:
                    at += 1
                slots[at & (slot_count - 1)] = slot
        free(self.slots)
        self.slots, self.slot_count = slots, slot_count
        return 0

    def words(self):
        """The words in order of their numbers, a line to each, with their languages and spans."""
        rows = copied(self.word_rows, self.word_count, 3)
        lines = (<char*>self.letters)[: self.letter_count].decode() if self.word_count else ""
        return lines, rows[:, 1].astype(np.uint8), rows[:, 2].astype(np.uint8)

    def tokens(self):
        """Each token's word number."""
        return copied(self.token_words, self.token_count, 1).ravel()

    def chunks(self):
        """For each chunk: the number of its text, its first character, and its first token."""
        return tuple(np.ascontiguousarray(copied(self.chunk_rows, self.chunk_count, 3).T))
