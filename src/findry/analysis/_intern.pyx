"""Turns texts into numbers, one for each distinct word, so that Python sees each word only once."""

cimport cython
cimport cython.view
from cpython.unicode cimport PyUnicode_GET_LENGTH
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memcmp, memcpy

from findry.support._buffer cimport __builtin_prefetch, reserve
from findry.analysis._tokens cimport UPPER, PyUnicode_DATA, PyUnicode_KIND, PyUnicode_READ, Token, Tokeniser

import numpy as np

cdef enum:
    CHUNK_TOKENS = 128
    MAX_LENGTH = 256
    BATCH = 32
    MAX_ACRONYM = 4

MAX_WORD_LENGTH, MAX_ACRONYM_LENGTH = MAX_LENGTH, MAX_ACRONYM


cdef struct Slot:
    uint64_t head  # a word of up to eight bytes, which saves a cache miss, or a longer one's offset
    uint32_t shape  # size, language and span; 0 in a free slot
    uint32_t word

cdef struct Text:
    const void* data
    int width
    size_t length
    uint8_t language
    const uint32_t* cuts
    size_t cut_count

cdef struct Key:
    const uint8_t* word
    uint32_t shape
    uint32_t hash

cdef struct Word:
    uint32_t offset
    uint32_t language
    uint32_t span

cdef struct Chunk:
    uint32_t text
    uint32_t character
    uint32_t token


cdef inline uint64_t first_bytes(const uint8_t* word, size_t size) noexcept nogil:
    cdef uint64_t eight = 0
    memcpy(&eight, word, 8)
    return eight & ~<uint64_t>0 >> (64 - 8 * min(size, <size_t>8))


cdef inline uint32_t hash_of(const uint8_t* word, uint32_t shape) noexcept nogil:
    cdef uint64_t mixed = shape
    cdef size_t at = 0, size = shape >> 16
    while at < size:
        mixed = (mixed ^ mixed >> 32 ^ first_bytes(word + at, size - at)) * 0x9E3779B97F4A7C15ULL
        at += 8
    return ((mixed ^ mixed >> 32) * 0x9E3779B97F4A7C15ULL) >> 32


cdef inline bint put_acronym(uint8_t* out, Tokeniser tokeniser, Token token) noexcept nogil:
    """Write a token as it is if it is a few ASCII capitals, which may tell IT from it."""
    cdef size_t at
    cdef uint32_t letter
    if tokeniser.kinds[token.start + 1] != UPPER or not 2 <= token.end - token.start <= MAX_ACRONYM:
        return False
    for at in range(token.start, token.end):
        letter = PyUnicode_READ(tokeniser.width, tokeniser.text, at)
        if letter - 65u >= 26u:
            return False
        out[at - token.start] = letter
    return True


cdef inline size_t put_word(uint8_t* out, Tokeniser tokeniser, Token token) noexcept nogil:
    """Write a token as UTF-8 with its ASCII letters in lower case, and return its size."""
    cdef size_t length = min(token.end - token.start, <uint32_t>MAX_LENGTH), size = 0, at
    cdef uint64_t eight = 0, seen = 0, ones = 0x0101010101010101ULL
    if put_acronym(out, tokeniser, token):
        return length
    if tokeniser.width == 1 and token.end + 8 <= tokeniser.length:  # eight letters at a time
        for at in range(0, length, 8):
            memcpy(&eight, <const uint8_t*>tokeniser.text + token.start + at, 8)
            seen |= eight
            eight |= ((eight + ones * (128 - 65)) & ~(eight + ones * (128 - 91)) & ones * 128) >> 2
            memcpy(out + at, &eight, 8)
        if not seen & ones * 128:
            return length
    for at in range(token.start, token.start + length):
        size += put_utf8(out + size, PyUnicode_READ(tokeniser.width, tokeniser.text, at))
    return size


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

    def extend(self, list texts not None, list languages not None, dict cuts not None):
        """Take some texts. A chunk starts where each does, and at the rising `cuts` under its index."""
        cdef size_t count = len(texts), index
        cdef Text* given = <Text*>calloc(count + 1, sizeof(Text))
        cdef const uint32_t[::1] own_cuts
        if given == NULL:
            raise MemoryError()
        try:
            for index in range(count):
                text = texts[index]
                if not isinstance(text, str):
                    raise TypeError(type(text))
                given[index] = Text(PyUnicode_DATA(text), PyUnicode_KIND(text), PyUnicode_GET_LENGTH(text), languages[index], NULL, 0)
            for index, own_cuts in cuts.items():
                given[index].cuts, given[index].cut_count = &own_cuts[0], own_cuts.shape[0]
            with nogil:
                for index in range(count):
                    self.tokeniser.scan(given[index].data, given[index].width, given[index].length)
                    self.take(given[index].language, given[index].cuts, given[index].cut_count)
        finally:
            free(given)

    cdef int take(self, uint8_t language, const uint32_t* cuts, size_t cut_count) except -1 nogil:
        cdef size_t count = self.tokeniser.count, first = 0
        self.cut_chunks(cuts, cut_count)
        reserve(<void**>&self.token_words, &self.token_capacity, self.token_count + count, 4)
        while first < count:
            self.number_tokens(self.tokeniser.tokens + first, min(count - first, <size_t>BATCH), language)
            first += BATCH
        self.text_count += 1
        return 0

    cdef int cut_chunks(self, const uint32_t* cuts, size_t cut_count) except -1 nogil:
        cdef size_t index, chunk_start = 0, cut = 0
        cdef uint32_t previous_end = 0
        cdef Token token
        cdef bint is_cut
        self.start_chunk(0, 0)
        for index in range(self.tokeniser.count):
            token = self.tokeniser.tokens[index]
            # A chunk must tokenise alone as it did here, so it never starts inside a compound.
            # Character pairs overlap without end, and may be cut before any pair.
            if token.start >= previous_end or (token.span and token.end > previous_end):
                is_cut = index - chunk_start >= CHUNK_TOKENS
                while cut < cut_count and cuts[cut] <= token.start:
                    is_cut = True
                    cut += 1
                if is_cut and index:
                    self.start_chunk(token.start, index)
                    chunk_start = index
            previous_end = max(previous_end, token.end)
        return 0

    cdef int start_chunk(self, uint32_t character, size_t token) except -1 nogil:
        reserve(<void**>&self.chunk_rows, &self.chunk_capacity, self.chunk_count + 1, sizeof(Chunk))
        self.chunk_rows[self.chunk_count] = Chunk(self.text_count, character, self.token_count + token)
        self.chunk_count += 1
        return 0

    cdef int number_tokens(self, const Token* tokens, size_t count, uint8_t language) except -1 nogil:
        """Hash a batch before looking any of it up, so that its cache misses overlap."""
        cdef uint8_t[BATCH * (4 * MAX_LENGTH + 8)] scratch
        cdef Key[BATCH] keys
        cdef uint8_t* word = scratch
        cdef size_t index, size
        cdef Slot* slot
        for index in range(count):
            size = put_word(word, self.tokeniser, tokens[index])
            keys[index].word, keys[index].shape = word, size << 16 | language << 8 | tokens[index].span
            keys[index].hash = hash_of(word, keys[index].shape)
            __builtin_prefetch(&self.slots[keys[index].hash & (self.slot_count - 1)])
            word += size + 8
        for index in range(count):
            slot = &self.slots[keys[index].hash & (self.slot_count - 1)]
            __builtin_prefetch(self.letters + (slot.head if slot.shape >> 16 > 8 else 0))
        for index in range(count):
            self.token_words[self.token_count + index] = self.number(keys[index])
        self.token_count += count
        return 0

    cdef inline Py_ssize_t number(self, Key key) except -1 nogil:
        cdef size_t size = key.shape >> 16, at = key.hash
        cdef uint64_t head = first_bytes(key.word, size)
        cdef Slot* slot
        while True:
            slot = &self.slots[at & (self.slot_count - 1)]
            if slot.shape == key.shape and (
                slot.head == head if size <= 8 else memcmp(self.letters + slot.head, key.word, size) == 0
            ):
                return slot.word
            if slot.shape == 0:
                slot[0] = Slot(head if size <= 8 else self.letter_count, key.shape, self.word_count)
                self.add_word(key)
                return self.word_count - 1
            at += 1

    cdef int add_word(self, Key key) except -1 nogil:
        cdef size_t size = key.shape >> 16
        reserve(<void**>&self.word_rows, &self.word_capacity, self.word_count + 1, sizeof(Word))
        reserve(<void**>&self.letters, &self.letter_capacity, self.letter_count + size + 8, 1)
        self.word_rows[self.word_count] = Word(self.letter_count, key.shape >> 8 & 0xFF, key.shape & 0xFF)
        memcpy(self.letters + self.letter_count, key.word, size)
        self.letters[self.letter_count + size] = b"\n"
        self.word_count += 1
        self.letter_count += size + 1
        if 2 * self.word_count > self.slot_count:
            self.rehash(4 * self.slot_count)
        return 0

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

    def words(self, size_t first=0):
        """The words from a number on, a line to each, with their languages and spans."""
        cdef size_t count = self.word_count - min(first, self.word_count)
        rows = copied(self.word_rows + first, count, 3)
        lines = (<char*>self.letters)[rows[0, 0] : self.letter_count].decode() if count else ""
        return lines, rows[:, 1].astype(np.uint8), rows[:, 2].astype(np.uint8)

    def tokens(self):
        """Each token's word number. The array takes over their memory, so ask only once, at the end."""
        if not self.token_count:
            return np.empty(0, np.uint32)
        cdef cython.view.array memory = <uint32_t[:self.token_count]>self.token_words
        memory.callback_free_data = free
        self.token_words, self.token_count, self.token_capacity = NULL, 0, 0
        return np.asarray(memory)

    def chunks(self):
        """For each chunk: the number of its text, its first character, and its first token."""
        return tuple(np.ascontiguousarray(copied(self.chunk_rows, self.chunk_count, 3).T))
