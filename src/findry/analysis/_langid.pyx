"""Scores a text under py3langid's naive Bayes model, some twenty times faster than it does."""

cimport cython
from libc.math cimport log1pf
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memset

from findry.support._buffer cimport __builtin_prefetch

import numpy as np

cdef enum:
    MAX_LENGTH = 4096  # bytes
    LANES = 16  # texts that are walked side by side, so that their cache misses overlap
    COUNTERS = 2 * MAX_LENGTH
    WIDTH = 128  # languages, at most


@cython.final
cdef class Classifier:
    """`moves` and `rows` are an automaton over bytes, whose states may each emit a feature."""

    cdef const uint32_t[::1] moves
    cdef const int32_t[:, ::1] states  # where each one's moves start, and its feature
    cdef Py_ssize_t language_count
    cdef const uint8_t[:, ::1] costs

    def __init__(self, moves, rows, emitted, costs):
        self.moves, self.language_count = moves, costs.shape[1]
        self.states = np.stack([rows.astype(np.int32) << 8, emitted], axis=1)
        self.costs = np.pad(costs, ((0, 0), (0, WIDTH - self.language_count)))

    def costs_of(self, list samples not None):
        """For each sample and language: the sum over features of log(1 + count) × cost."""
        totals = np.zeros((len(samples), WIDTH), np.float32)
        cdef float[:, ::1] out = totals
        cdef int32_t[:, ::1] features = np.empty((LANES, MAX_LENGTH + 16), np.int32)  # so that lanes share no cache set
        cdef const uint8_t* texts[LANES]
        cdef size_t[LANES] sizes
        cdef uint32_t[LANES] states
        cdef size_t first, lanes, lane, at, longest
        cdef bytes sample
        for first in range(0, len(samples), <int>LANES):
            lanes, longest = min(len(samples) - first, <size_t>LANES), 0
            for lane in range(lanes):
                sample = samples[first + lane]
                texts[lane] = sample
                sizes[lane], states[lane] = min(len(sample), <int>MAX_LENGTH), 0
                longest = max(longest, sizes[lane])
            with nogil:
                for at in range(longest):
                    for lane in range(lanes):
                        if at < sizes[lane]:
                            states[lane] = self.moves[self.states[states[lane], 0] | texts[lane][at]]
                            features[lane, at] = states[lane]
                for lane in range(lanes):
                    self.add_up(&features[lane, 0], sizes[lane], &out[first + lane, 0])
        return totals[:, : self.language_count]

    cdef void add_up(self, int32_t* features, size_t size, float* out) noexcept nogil:
        cdef uint16_t[COUNTERS] places  # a hash table of 1 + the place of each distinct feature
        cdef uint16_t[MAX_LENGTH] counts
        cdef size_t slots = 64, at, slot, emitted = 0, distinct = 0, language
        cdef uint16_t[WIDTH] once  # the costs of up to 256 features that occur once, which are most
        cdef const uint8_t* costs
        cdef float weight
        while slots < 2 * size:
            slots *= 2
        memset(places, 0, slots * sizeof(uint16_t))
        for at in range(size):  # from states to the features that they emit
            features[emitted] = self.states[features[at], 1]
            emitted += features[emitted] >= 0
        for at in range(emitted):
            slot = (<uint32_t>features[at] * 0x9E3779B1u >> 16) & (slots - 1)
            while places[slot] and features[places[slot] - 1] != features[at]:
                slot = (slot + 1) & (slots - 1)
            if not places[slot]:
                features[distinct], counts[distinct] = features[at], 0
                __builtin_prefetch(&self.costs[features[at], 0])
                __builtin_prefetch(&self.costs[features[at], WIDTH - 1])
                distinct += 1
                places[slot] = distinct
            counts[places[slot] - 1] += 1
        memset(once, 0, sizeof(once))
        for at in range(distinct):
            costs = &self.costs[features[at], 0]
            if counts[at] == 1:
                for language in range(WIDTH):
                    once[language] += costs[language]
            else:
                weight = log1pf(counts[at])
                for language in range(WIDTH):
                    out[language] += weight * costs[language]
            if at % 256 == 255 or at + 1 == distinct:
                for language in range(WIDTH):
                    out[language] += <float>0.69314718 * once[language]
                    once[language] = 0
