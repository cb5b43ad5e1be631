"""Resolves a query's words to the terms, statistics and posting lists of one snapshot."""

cimport cython
from cpython.unicode cimport PyUnicode_DecodeUTF8

from findry.analysis._analyzer cimport Analyzer, is_stop
from findry.backends._idf cimport inverse_doc_freq
from findry.backends.segment.kernels._lists cimport clause_of
from findry.backends.segment.kernels._spellings cimport rows_spelled, written_at
from findry.backends.segment.kernels._strings cimport Text, text_at, text_of
from findry.support._buffer cimport __builtin_prefetch
from findry.support._deadline cimport check_limit, current_limit

from findry.analysis import normalization
from findry.query import tree

cdef enum:
    MAX_KNOWN = 2048  # words. The stages of one search ask about the same ones again and again

NO_FIELD = 2**31

cdef object Word = tree.Word, fold_accents = normalization.fold_accents


@cython.final
@cython.no_gc
cdef class ResolvedWord:
    """One word or wildcard in one snapshot.

    `stop_in` has a bit for each language in which it is a stop word. There it scores only if the
    query has nothing else, so `scoring` holds its clauses for each set of such languages.
    """

    def __init__(self, Clause clause not None, int64_t doc_freq, int64_t stop_in=0):
        self.clause, self.doc_freq, self.stop_in, self.size = clause, doc_freq, stop_in, 1
        self.scoring = {stop_in: (clause,)}


@cython.final
cdef class SegmentWords:
    """A segment's vocabulary, with the counts of the documents that one audience can see."""

    def __init__(self, segment, word_counts, doc_freqs):
        self.spellings, self.spelling_words = segment.spellings.keys, segment.spellings.words
        self.terms, self.word_terms, self.postings = segment.terms, segment.word_terms, segment.postings
        self.word_counts, self.doc_freqs = word_counts, doc_freqs

    cdef str term_of(self, uint32_t word):
        """A word's term, whose statistics and postings will be asked for next."""
        cdef uint32_t row = self.word_terms[word]
        __builtin_prefetch(&self.doc_freqs[row])
        self.postings.prefetch(row)
        term = decoded(text_at(self.terms, row))
        self.latest_term, self.latest_row = term, row
        return term

    cdef Py_ssize_t row_of(self, term) except -2:
        return self.latest_row if term == self.latest_term else self.terms.row_of(text_of(term))


cdef inline str decoded(Text text):
    return PyUnicode_DecodeUTF8(<const char*>text.data, text.size, "replace")


cpdef dict variant_terms(str spelling, list analyzers, list written):
    """A query word's terms: one in each language, and those of the ways in which it is `written`.

    Those are the collection's words that differ from it only in accents, each with its term. Typed
    without its accents, a word may stem differently.
    """
    cdef dict terms = {}
    cdef Analyzer analyzer
    cdef str text, term
    for analyzer in analyzers:
        for text, term in written:
            if text == spelling and analyzer.has_made(term):  # which spares the stemmer
                break
        else:
            term = analyzer.term(spelling)
        terms[term] = 1.0
    for text, term in written:
        # "thé" is not "the", and nor is "IT" "it".
        if text == spelling or not is_stop(term) or fold_accents(spelling) == spelling:
            terms[term] = 1.0
    return terms


cdef class Lexicon:
    """Resolves plain words. A subclass resolves the other leaves, in `resolve_other`."""

    def __init__(self, parts, vocabulary, list analyzers not None):
        self.parts, self.vocabulary, self.analyzers = list(parts), vocabulary, analyzers
        self.stop_endings = [(<Analyzer?>analyzer).stop_ending for analyzer in analyzers]
        self.doc_count, self.known = vocabulary.doc_count, {}

    cpdef ResolvedWord resolve(self, leaf):
        cdef ResolvedWord resolved = self.known.get(leaf)
        cdef int64_t stop_in = 0, doc_freq
        cdef dict terms
        if resolved is not None:
            return resolved
        check_limit(current_limit())
        if type(leaf) is not Word or leaf.edits or leaf.forms:
            resolved = self.resolve_other(leaf)
        else:
            spelling = str(leaf.spelling)
            terms, exact = self.variants(spelling)
            lists, doc_freq = self.lists(leaf, terms, exact)
            for term in terms:
                stop_in |= self.stop_bit(term)
            # Every variant shares one idf. With its own, "the" in a document taken for Dutch would
            # be a rare word, and lift that document to the top.
            clause = clause_of(lists, self.idf(doc_freq), 0)
            resolved = ResolvedWord(clause, doc_freq, 0 if stop_in and spelling.isupper() else stop_in)
        if len(self.known) >= MAX_KNOWN:
            self.known = {}
        return self.known.setdefault(leaf, resolved)

    cpdef tuple scoring(self, leaf, ResolvedWord resolved, int64_t only_stops_in):
        """The clauses that score, given the languages in which the query is all stop words."""
        cdef int64_t kept = resolved.stop_in & only_stops_in
        if (clauses := resolved.scoring.get(kept)) is None:
            terms, exact = self.variants(leaf.spelling)
            lists, doc_freq = self.lists(leaf, {term: 1.0 for term in terms if not self.stop_bit(term) & ~kept}, exact)
            clauses = resolved.scoring[kept] = (clause_of(lists, resolved.clause.idf, 0),) if doc_freq else ()
        return clauses

    cpdef tuple variants(self, str spelling, bint is_written=False):
        """A spelling's terms, and the words of each segment that count as spelled that way.

        One that `is_written` so in the collection is taken to be of just the languages that it has there.
        """
        cdef list written = [], exact = [], alike = []
        cdef bint has_exact = False
        cdef SegmentWords words
        cdef size_t row, end
        cdef uint32_t word
        folded = fold_accents(spelling)
        for part in self.parts:
            words = part.words
            exact.append(own := [])
            alike.append(others := [])
            row, end = rows_spelled(words.spellings, text_of(folded))
            for row in range(row, end):
                word = words.spelling_words[row]
                if words.word_counts[word]:
                    text = decoded(written_at(words.spellings, row))
                    has_exact |= text == spelling
                    (own if text == spelling else others).append(word)
                    written.append((text, words.term_of(word)))
        return variant_terms(spelling, [] if is_written else self.analyzers, written), exact if has_exact else alike

    cpdef tuple lists(self, leaf, dict terms, list exact):
        """The lists of some weighted terms in each segment, and the sum of their document frequencies."""
        cdef list lists = [], ordered = list(terms), rows, weights, spelled
        cdef int64_t doc_freq = 0
        cdef Py_ssize_t row, number
        cdef SegmentWords words
        ordered.sort()
        for number in range(len(self.parts)):
            part, rows, weights = self.parts[number], [], []
            words = part.words
            for term in ordered:
                row = words.row_of(term)
                if row >= 0:
                    rows.append(row)
                    weights.append(terms[term])
                    doc_freq += words.doc_freqs[row]
            if spelled := exact[number] if exact else None:
                spelled.sort()
            lists.append(words.postings.lists(rows, weights, -1 if leaf.field is None else self.field_in(part, leaf), spelled))
        return tuple(lists), doc_freq

    cpdef int64_t occurrences(self, spelling) except -1:
        """How often a word occurs, with or without its accents."""
        cdef SegmentWords words
        cdef size_t row, end
        cdef int64_t count = 0
        folded = fold_accents(spelling)
        for part in self.parts:
            words = part.words
            row, end = rows_spelled(words.spellings, text_of(folded))
            for row in range(row, end):
                count += words.word_counts[words.spelling_words[row]]
        return count

    def written_among(self, spellings):
        return {spelling for spelling in spellings if self.occurrences(spelling)}

    def field_in(self, part, leaf):
        """The number of a leaf's field in one segment, or -1 for any."""
        return -1 if leaf.field is None else part.segment.fields.get(self.vocabulary.text_field(leaf.field), NO_FIELD)

    cpdef double idf(self, int64_t doc_freq) noexcept:
        return inverse_doc_freq(doc_freq, self.doc_count)

    cdef int64_t stop_bit(self, str term) except -1:
        cdef Py_ssize_t number
        for number in range(len(self.stop_endings) if is_stop(term) else 0):
            if term.endswith(self.stop_endings[number]):
                return <int64_t>1 << number
        return 0
