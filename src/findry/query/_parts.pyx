"""The parts of a query that its text stands for: words, phrases and wildcards."""

cimport cython

from findry.query._walks cimport all_of, any_of, replace_words
from findry.query._words cimport Compound, apart, compounds, joined, phrase

from findry.analysis.characters import UNSPACED, kind_of
from findry.analysis.normalization import fold_accents, normalize
from findry.errors import LimitError
from findry.query.tree import Boost, Graded, Wildcard, Word

MAX_SLOP = 1000
MAX_EDITS = 3
_LETTERS_FOR_WILDCARDS = str.maketrans("*?", "xx")


@cython.final
@cython.no_gc
cdef class Part:
    cpdef Part boosted(self, weight):
        if isinstance(weight, str):
            return part_of(Graded(self.query, "label", weight), self.role, Graded(self.loose, "label", weight))
        return self if weight == 1 else part_of(Boost(self.query, weight), self.role, Boost(self.loose, weight))


cpdef Part part_of(query, Role role, loose=None):
    cdef Part part = Part.__new__(Part)
    part.query, part.role, part.loose = query, role, query if loose is None else loose
    return part


cpdef Part text_part(str text, field=None):
    """The part of a query for plain text, or None if the text holds no word."""
    cdef Role role = RESTRICTING if field else OPTIONAL
    if ("*" in text or "?" in text) and (patterns := with_wildcards(text.rstrip("?!.,;"), field)):
        return part_of(all_of(patterns), role, any_of(patterns))
    cdef list found = compounds(text)
    if not found:
        return None
    query = joined(found, field)
    return part_of(query, role, query if type(query) is Word else apart(found, field))


def words_part(operand, field):
    """The part for an operand's text, with its quotes, its ~ and its weight."""
    text, _, is_quoted, tilde, weight = operand
    cdef Part part
    if is_quoted:
        slop = int(tilde) if tilde else 0
        if slop > MAX_SLOP:
            raise LimitError(f"Near words can be at most {MAX_SLOP:,} apart, not {slop:,}.")
        query = phrase(text, field, slop or None)
        part = None if query is None else part_of(query, RESTRICTING if field else REQUIRED)
    else:
        part = text_part(text, field)
        part = blurred(part, tilde) if part is not None and tilde is not None else part
    return None if part is None else part.boosted(weight)


cdef Part blurred(Part part, str tilde):
    def blur(word):
        return word._replace(edits=min(int(tilde), MAX_EDITS) if tilde else 1 + (len(word.spelling) > 4))

    return part_of(replace_words(part.query, blur), part.role, replace_words(part.loose, blur))


cdef list with_wildcards(str text, field):
    """The text's words and patterns, or nothing if it has no wildcard."""
    cdef list found = [], pieces = compounds(text.translate(_LETTERS_FOR_WILDCARDS))
    cdef Compound compound
    if len(pieces) > 1 and "?" in text:  # a URL, or two sentences with no space between them
        return []
    for compound in pieces:
        piece = text[compound.start : compound.end]
        letters = piece.replace("*", "").replace("?", "")
        if letters == piece:
            found.append(joined([compound], field))
        elif is_not_a_pattern(piece, letters):
            return []
        elif letters.strip("-_"):
            found.append(Wildcard(fold_accents(normalize(piece)), field))
    return found if Wildcard in map(type, found) else []


cdef bint is_not_a_pattern(str piece, str letters) except -1:
    """Whether a * or ? is no wildcard: 6*7 is a sum, and scripts without spaces match anywhere as it is."""
    is_sum = letters.isdecimal() and piece[0].isdecimal() and piece[len(piece) - 1].isdecimal()
    return is_sum or UNSPACED in [kind_of(ord(letter)) for letter in letters]
