"""The spelling and term of each distinct word of a new segment, worked out as the words arrive."""

from libc.stdint cimport uint8_t

from findry.analysis._analyzer cimport Analyzer, is_stop
from findry.backends.segment.kernels._stream cimport STOP_BIT

from findry.analysis.languages import analyzer_for
from findry.analysis.normalization import fold_accents, normalize

cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object text)


cdef class NewWords:
    """The words that a segment's builder has met. Each list is in the order of the interner's numbers.

    A word's key puts it among those that differ from it only by accents.
    """

    cdef readonly list keys, terms
    cdef readonly bytearray spans
    cdef bint lemmas
    cdef dict numbers

    def __init__(self, bint lemmas):
        self.keys, self.terms, self.spans, self.lemmas, self.numbers = [], [], bytearray(), lemmas, {}

    def number_of(self, language):
        """What the interner is to call a language."""
        return self.numbers.setdefault(language, len(self.numbers))

    def extend(self, str lines not None, const uint8_t[::1] languages, const uint8_t[::1] spans):
        # The interner has put ASCII in lower case, which is all but this of what `normalize` does.
        cdef list spellings = lines.replace("`", "'").split("\n")
        cdef list analyzers = [analyzer_for(code, self.lemmas) for code in self.numbers]
        cdef str spelling, term
        cdef Py_ssize_t word
        cdef bint is_plain
        for word in range(spans.shape[0]):
            spelling = spellings[word]
            is_plain = PyUnicode_IS_ASCII(spelling) and not "A" <= spelling[0] <= "Z"
            if not PyUnicode_IS_ASCII(spelling):
                spelling = normalize(spelling)
            term = (<Analyzer?>analyzers[languages[word]]).term(spelling)
            if not is_plain:
                spelling = spelling.lower() if spelling.isupper() and not is_stop(term) else spelling  # only IT needs its capitals
                folded = fold_accents(spelling)
                spelling = spelling if folded == spelling else f"{folded}\0{spelling}"
            self.keys.append(spelling)
            self.terms.append(term)
            self.spans.append(spans[word] | STOP_BIT * is_stop(term))
