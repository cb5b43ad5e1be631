"""Scores windows of whole sentences by the query words in them, and by their meaning."""

cimport cython
from libc.math cimport fabs
from libc.stdlib cimport free
from libc.string cimport memset

from findry.analysis._sentences cimport Sentence, Sentences
from findry.support._buffer cimport reserve

cdef enum:
    MAX_WORDS = 128  # distinct ones. More than these are told apart only in part
    MAX_STEPS = 16  # windows that start within one window

cdef double K1 = 1.2
cdef double PAIRS = 0.2  # the share of a word's weight that it gains by following its neighbour in the query
cdef double CENTRE = 0.5  # of the score of the strongest sentence, if that is in the middle
cdef double EDGE = 0.5  # of that, which is lost at the edge
cdef double SECTION = 0.5  # of the score of the window's section
cdef double INEXACT = 0.8  # the count of a word in another form than was typed
cdef double POINTER = 0.1  # and of one in a table of contents or an index


cdef struct Match:
    Py_ssize_t start, end, word
    size_t sentence
    double count, pair_count


cdef inline double saturated(double count) noexcept:
    return count / (count + K1)


@cython.final
cdef class Windows:
    """The windows of at most `budget` words in a stretch of one section.

    `marks` are the highlights in it, and `pointers` the stretches of it that only point elsewhere.
    `weights` replace the highlights' own, and `context` has the words of the document's titles.
    """

    cdef Sentences sentences
    cdef Match* matches
    cdef size_t count, capacity
    cdef size_t* firsts  # each sentence's first match
    cdef size_t firsts_capacity
    cdef double[MAX_WORDS] weights, context
    cdef size_t word_count
    cdef Py_ssize_t budget
    cdef double section_score
    cdef public list meanings  # stretches, each with a start, an end and what it adds to a score

    def __init__(
        self, str text not None, Py_ssize_t low, Py_ssize_t high, Py_ssize_t budget, list marks not None,
        list pointers not None, dict weights not None, list context not None, section_score,
    ):
        cdef dict slots = {}
        cdef size_t slot, sentence = 0
        cdef Py_ssize_t start, end, word, pointer = 0, previous = -1, step
        cdef Match* match
        self.sentences, self.budget = Sentences(text, low, high, budget), budget
        self.section_score = -1 if section_score is None else section_score
        self.meanings, self.count, self.word_count = [], 0, 0
        memset(self.context, 0, sizeof(self.context))
        for _, _, _, number, weight, _ in context + marks:
            if number not in slots:
                slot = slots[number] = min(len(slots), MAX_WORDS - 1)
                self.weights[slot], self.word_count = weights.get(number, weight), slot + 1
        for mark in context:
            self.context[<size_t>slots[mark[3]]] = 1
        reserve(<void**>&self.matches, &self.capacity, len(marks) + 1, sizeof(Match))
        reserve(<void**>&self.firsts, &self.firsts_capacity, self.sentences.count + 1, sizeof(size_t))
        self.firsts[0] = 0
        for _, start, end, word, _, is_exact in marks if self.sentences.count else ():
            while sentence + 1 < self.sentences.count and self.sentences.items[sentence + 1].start <= start:
                sentence += 1
                self.firsts[sentence] = self.count
            while pointer < len(pointers) and pointers[pointer][1] <= start:
                pointer += 1
            match = &self.matches[self.count]
            match[0] = Match(start, end, slots[word], sentence, 1 if is_exact else INEXACT, 0)
            if pointer < len(pointers) and pointers[pointer][0] <= start:
                match.count = POINTER
            # Stop words may stand between the two, as they did in the query.
            step = word - previous
            if self.count and 0 < step <= 3 and start - self.matches[self.count - 1].end <= 6 * step - 3:
                match.pair_count = match.count
            previous = word
            self.count += 1
        for sentence in range(sentence + 1, self.sentences.count + 1):
            self.firsts[sentence] = self.count

    def __dealloc__(self):
        free(self.matches)
        free(self.firsts)

    def best(self, Py_ssize_t low, Py_ssize_t high):
        """The best window between two characters: its score, start, end and number of matches."""
        cdef const Sentence* items = self.sentences.items
        cdef size_t first = 0, end, stop = self.sentences.count, best_first = 0, best_end = 0
        cdef Py_ssize_t words = 0
        cdef double score, best = -1
        while first < stop and items[first].start < low:
            first += 1
        while stop > first and items[stop - 1].end > high:
            stop -= 1
        end = first
        while end < stop:
            while end < stop and words + items[end].words <= self.budget:
                words += items[end].words
                end += 1
            score = self.by_words(first, end) + self.by_meaning(items[first].start, items[end - 1].end)
            if score > best + 1e-9:
                best, best_first, best_end = score, first, end
            for _ in range(max((end - first) // MAX_STEPS, 1)):
                words -= items[first].words
                first += 1
        if best < 0:
            return None
        return best, items[best_first].start, items[best_end - 1].end, self.firsts[best_end] - self.firsts[best_first]

    cdef double by_words(self, size_t first, size_t end) noexcept:
        """BM25 of the words and of adjacent pairs, and of the strongest sentence near the middle."""
        cdef double[MAX_WORDS] counts, pair_counts, in_sentence
        cdef double total = 0, pairs = 0, strongest = 0, sentence_score = 0, trusted = 0, offset
        cdef double start = self.sentences.items[first].start, length = self.sentences.items[end - 1].end - start
        cdef size_t index, word, low = self.firsts[first], high = self.firsts[end]
        cdef const Match* match
        cdef const Sentence* sentence
        for word in range(self.word_count):
            counts[word], pair_counts[word], in_sentence[word] = self.context[word], 0, 0
        for index in range(low, high):
            match = &self.matches[index]
            counts[match.word] += match.count
            pair_counts[match.word] += match.pair_count
            if match.pair_count and index > low:
                pair_counts[self.matches[index - 1].word] += match.pair_count
            trusted += match.count > POINTER
            sentence_score += self.weights[match.word] * (
                saturated(in_sentence[match.word] + match.count) - saturated(in_sentence[match.word])
            )
            in_sentence[match.word] += match.count
            if index + 1 == high or self.matches[index + 1].sentence != match.sentence:
                sentence = &self.sentences.items[match.sentence]
                offset = fabs((sentence.start + sentence.end - 2 * start) / length - 1)
                strongest, sentence_score = max(strongest, sentence_score * (1 - EDGE * offset)), 0
                memset(in_sentence, 0, self.word_count * sizeof(double))
        for word in range(self.word_count):
            total += self.weights[word] * saturated(counts[word])
            pairs += self.weights[word] * saturated(pair_counts[word])
        if self.section_score < 0:  # the window then stands in for its section
            total *= 1 + SECTION
        else:
            total += SECTION * self.section_score * (trusted / (high - low) if high > low else 1)
        return total + PAIRS * pairs + CENTRE * strongest

    cdef double by_meaning(self, double start, double end) except -1:
        """The most that one of `meanings` gives, by how far the window covers it or is covered."""
        cdef double best = 0, low, high, value, covered, offset
        for low, high, value in self.meanings:
            covered = (min(end, high) - max(start, low)) / max(min(end - start, high - low), 1)
            if covered > 0:
                offset = fabs(low + high - start - end) / (end - start) if high - low < end - start else 0
                best = max(best, value * covered * (1 - 0.05 * offset))
        return best
