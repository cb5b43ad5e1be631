"""Turns the tokens that a scan of the forward index found into highlights in characters."""

from libc.stdint cimport int64_t

from findry.analysis._tokens cimport PyUnicode_DATA, PyUnicode_KIND, Token, Tokeniser

from findry.backends.snapshot import Highlight

cdef enum:
    WORD = 1  # columns of a scan's rows
    EXACT = 2
    CHUNK = 6
    TOKEN = 7
    OVERHANG = 16  # characters: the last pair of a chunk ends in the next


def in_characters(list scans not None, dict weights not None, int64_t first, list starts not None, list openings not None, texts):
    """The highlights of one document, in order. Only the chunks that hold a match are tokenised.

    Each scan has its rows and the numbers of its words. The document's chunks are numbered from
    `first` and begin at the characters `starts`, and `openings` has each text's first chunk.
    """
    cdef const int64_t[:, :] rows
    cdef Tokeniser tokeniser = Tokeniser()
    cdef dict found = {}
    cdef list marks = []
    cdef str piece
    cdef Token token
    cdef int64_t place, chunk, current = -1, start = 0, following
    cdef Py_ssize_t row, text = 0
    for rows, words in scans:
        for row in range(rows.shape[0]):
            place = (rows[row, CHUNK] - first) << 32 | rows[row, TOKEN]
            found[place] = words[rows[row, WORD]], rows[row, EXACT] > 0
    for place in sorted(found):
        if (chunk := place >> 32) != current:
            if not 0 <= chunk < len(starts):
                raise IndexError(chunk)
            while text + 1 < len(openings) and openings[text + 1] <= chunk:
                text += 1
            if text >= len(texts):
                break
            current, start = chunk, starts[chunk]
            following = starts[chunk + 1] if chunk + 1 < len(starts) else 0
            piece = texts[text][1][start : following + OVERHANG if following else None]
            tokeniser.scan(PyUnicode_DATA(piece), PyUnicode_KIND(piece), len(piece))
        if <size_t>(place & 0xFFFFFFFFu) < tokeniser.count:  # another Python may know other characters as letters
            token, (word, is_exact) = tokeniser.tokens[place & 0xFFFFFFFFu], found[place]
            mark = text, start + token.start, start + token.end, word, weights[word], is_exact
            marks.append(tuple.__new__(Highlight, mark))
    return marks
