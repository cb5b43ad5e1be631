"""Finds the words in a text.

A compound (`get_user`, `camelCase`, `e-mail`, `3.11`, `ida@mill.example`) gives one token for the
whole, then one for each part. Scripts without spaces work the same way: each pair of characters is a whole, and each
character a part.
"""

cimport cython
from libc.stdint cimport uint64_t
from libc.stdlib cimport free
from libc.string cimport memcpy, memmove, memset

from findry.support._buffer cimport __builtin_ctzll, reserve

import numpy as np

from findry.analysis.characters import kind_of


cdef enum:
    LOOKAHEAD = 16
    MAX_PARTS = 15
    MAX_CAMEL_CASE_LENGTH = 64  # anything longer is encoded data, whose parts would be noise

cdef uint8_t[0x110000] KINDS
for _code_point in range(256):
    KINDS[_code_point] = kind_of(_code_point)


cdef inline bint is_letter(uint8_t kind) noexcept nogil:
    return kind <= UPPER


cdef inline size_t skip(const uint8_t* kinds, size_t at, uint8_t kind) noexcept nogil:
    while kinds[at] == kind:
        at += 1
    return at


cdef inline size_t skip_run(const uint8_t* kinds, size_t at, uint8_t kind) noexcept nogil:
    """Like `skip`, but eight at a time, so that a word's length isn't a branch to mispredict."""
    cdef uint64_t eight = 0
    while True:
        memcpy(&eight, kinds + at, 8)
        eight ^= 0x0101010101010101ULL * kind
        if eight:
            return at + (__builtin_ctzll(eight) >> 3)
        at += 8


cdef inline size_t next_piece(const uint8_t* kinds, size_t end) noexcept nogil:
    """Where the compound goes on after the piece that ends at `end`, or 0 if it stops."""
    cdef uint8_t joiner = kinds[end]
    cdef size_t after = end + 1
    cdef bint joined = False
    if joiner == SPACE:
        return 0
    if joiner == UNDERSCORE:
        after = skip(kinds, end, UNDERSCORE)
        joined = kinds[after] <= DIGIT
    elif joiner == HYPHEN or joiner == AT:
        joined = kinds[after] <= DIGIT
    elif joiner == APOSTROPHE:
        joined = is_letter(kinds[after])
    elif joiner == DOT:  # 3.11, U.S.A, Node.js and ASP.NET, but not two sentences.With no space
        joined = (
            (kinds[end - 1] == DIGIT and kinds[after] == DIGIT)
            or kinds[after] == LOWER
            or (kinds[after] == UPPER and kinds[after + 1] != LOWER)
        )
    elif joiner == COMMA:  # 1,000
        joined = kinds[end - 1] == DIGIT and skip(kinds, after, DIGIT) == after + 3
    return after if joined else 0


@cython.final
cdef class Tokeniser:
    """Holds the tokens of the text that it scanned last."""

    def __dealloc__(self):
        free(self.tokens)
        free(self.kinds)

    cdef int scan(self, const void* text, int width, size_t length) except -1 nogil:
        cdef size_t at = 0, end
        self.text, self.width, self.length, self.count = text, width, length, 0
        self.classify()
        cdef const uint8_t* kinds = self.kinds
        while at < length:
            if kinds[at] <= DIGIT:
                end = skip_run(kinds, at + 1, DIGIT if kinds[at] == DIGIT else LOWER)
                if kinds[end] == SPACE or (kinds[end] >= HYPHEN and kinds[end + 1] == SPACE and kinds[end] != HASH):
                    self.emit(at, end, 0)  # nearly every word
                    at = end
                else:
                    at = self.compound(at)
                at = skip_run(kinds, at, SPACE)
            elif kinds[at] == UNDERSCORE:
                at = self.compound(at)
            elif kinds[at] == UNSPACED:
                end = skip(kinds, at + 1, MARK)
                if kinds[end] == UNSPACED:
                    self.emit(at, skip(kinds, end + 1, MARK), 2)
                self.emit(at, end, 0)
                at = end
            elif kinds[at] == EMOJI:
                end = skip(kinds, at + 1 + (self.is_flag_letter(at) and self.is_flag_letter(at + 1)), MARK)
                self.emit(at, end, 0)
                at = end
            else:
                at += 1
        return 0

    cdef inline bint is_flag_letter(self, size_t at) noexcept nogil:
        return at < self.length and <uint32_t>PyUnicode_READ(self.width, self.text, at) - 0x1F1E6u < 26u

    cdef int classify(self) except -1 nogil:
        cdef size_t length = self.length
        reserve(<void**>&self.kinds, &self.kind_capacity, length + LOOKAHEAD, 1)
        cdef uint8_t* kinds = self.kinds
        cdef const uint8_t* narrow = <const uint8_t*>self.text
        cdef uint32_t character
        cdef size_t at
        if self.width == 1:
            for at in range(length):
                kinds[at] = KINDS[narrow[at]]
        else:
            for at in range(length):
                character = PyUnicode_READ(self.width, self.text, at)
                if KINDS[character] == UNKNOWN:
                    with gil:
                        KINDS[character] = kind_of(character)
                kinds[at] = KINDS[character]
        memset(kinds + length, SPACE, LOOKAHEAD)
        kinds[length + 4] = COMMA  # ends the last run of spaces
        return 0

    cdef Py_ssize_t compound(self, size_t start) except -1 nogil:
        """Emit the pieces that are joined by punctuation from `start` on, and return their end."""
        cdef const uint8_t* kinds = self.kinds
        cdef size_t first = self.count, at = skip(kinds, start, UNDERSCORE), end, following
        if kinds[at] > DIGIT:
            return at
        while True:
            end = at + 1
            while kinds[end] <= MARK:
                end += 1
            end = self.suffix_end(at, end)
            self.piece(at, end)
            following = next_piece(kinds, end)
            if not following:
                break
            at = following
        following = skip(kinds, end, UNDERSCORE)
        if kinds[end] == PLUS and kinds[end + 1] == PLUS and not is_letter(kinds[end + 2]):
            following = end + 2  # Notepad++
        if at != start or following != end:
            self.cover(first, start, following)
        return following

    cdef size_t suffix_end(self, size_t start, size_t end) noexcept nogil:
        """Extend a piece over what belongs to it: C++, C#, and the endings of it's and we'll."""
        cdef const uint8_t* kinds = self.kinds
        cdef Py_UCS4 first, second
        if end - start == 1 and is_letter(kinds[start]):
            if kinds[end] == PLUS and kinds[end + 1] == PLUS and not is_letter(kinds[end + 2]):
                return end + 2
            if kinds[end] == HASH and not is_letter(kinds[end + 1]):
                return end + 1
        if kinds[end] == APOSTROPHE and is_letter(kinds[end + 1]):
            first = <uint32_t>PyUnicode_READ(self.width, self.text, end + 1) | 32
            if kinds[end + 2] > MARK:
                return end + 2 if first in "stdm" else end
            if kinds[end + 3] > MARK:
                second = <uint32_t>PyUnicode_READ(self.width, self.text, end + 2) | 32
                if (first == "l" and second == "l") or (first in "rv" and second == "e"):
                    return end + 3
        return end

    cdef int piece(self, size_t start, size_t end) except -1 nogil:
        """Emit a run of letters and digits, with its parts if it is in camel case."""
        cdef const uint8_t* kinds = self.kinds
        cdef size_t first = self.count, part = start, at
        cdef uint8_t before = kinds[start]
        if end - start <= MAX_CAMEL_CASE_LENGTH:
            for at in range(start + 1, end):
                # HTTPServer splits before its S, but URLs doesn't split before its L.
                if kinds[at] == UPPER and before != APOSTROPHE and (
                    before == LOWER or (kinds[at + 1] == LOWER and kinds[at + 2] == LOWER)
                ):
                    self.emit(part, at, 0)
                    part = at
                if kinds[at] != MARK:
                    before = kinds[at]
        self.emit(part, end, 0)
        if part != start:
            self.cover(first, start, end)
        return 0

    cdef inline int emit(self, size_t start, size_t end, uint32_t span) except -1 nogil:
        if self.count == self.token_capacity:
            reserve(<void**>&self.tokens, &self.token_capacity, self.count + 1, sizeof(Token))
        self.tokens[self.count] = Token(start, end, span)
        self.count += 1
        return 0

    cdef int cover(self, size_t first, size_t start, size_t end) except -1 nogil:
        """Put a token for the whole before its parts, which are the tokens from `first` on."""
        cdef size_t parts = 0, index
        for index in range(first, self.count):
            parts += self.tokens[index].span == 0
        if parts <= MAX_PARTS:
            self.emit(0, 0, 0)
            memmove(self.tokens + first + 1, self.tokens + first, (self.count - 1 - first) * sizeof(Token))
            self.tokens[first] = Token(start, end, parts)
        return 0


def tokenise(str text not None):
    """A row of (start, end, span) for each token."""
    cdef Tokeniser tokeniser = Tokeniser()
    tokeniser.scan(PyUnicode_DATA(text), PyUnicode_KIND(text), len(text))
    rows = (<char*>tokeniser.tokens)[: tokeniser.count * sizeof(Token)] if tokeniser.count else b""
    return np.frombuffer(rows, np.uint32).reshape(-1, 3)
