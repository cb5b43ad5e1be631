"""Turns the forward index into what a segment stores: postings by term, and a compact stream.

These kernels read only arrays that the builder has just made, so they check nothing.
"""

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from findry.support._buffer cimport __builtin_prefetch
from findry.backends.segment.kernels._postings cimport MAX_COUNT, Packer, count_of

import numpy as np


cdef struct Tally:
    uint32_t run  # the last run that held the term, counting from 1
    uint32_t position


def count_words(const uint32_t[::1] tokens, size_t word_count):
    """How often each word occurs. Unlike `np.bincount`, it doesn't copy the tokens to widen them."""
    counts = np.zeros(word_count, np.uint32)
    cdef uint32_t[::1] view = counts
    cdef Py_ssize_t at
    with nogil:
        for at in range(tokens.shape[0]):
            view[tokens[at]] += 1
    return counts


def renumber(uint32_t[::1] tokens, const uint32_t[::1] numbers):
    """Replace each token with `numbers[token]`, in place."""
    cdef Py_ssize_t at
    with nogil:
        for at in range(tokens.shape[0]):
            tokens[at] = numbers[tokens[at]]


def pack_stream(
    const uint32_t[::1] tokens, const uint32_t[::1] chunk_tokens, const uint32_t[::1] numbers,
    const uint8_t[::1] counted,
):
    """Write each token's new number in 1 to 4 bytes, whose lowest two bits give the size.

    Gives the stream, each chunk's offset in it, and how many `counted` words each chunk holds.
    """
    cdef size_t chunks = len(chunk_tokens) - 1, chunk, at, size = 0
    stream = np.zeros(4 * len(tokens) + 4, np.uint8)
    offsets, lengths = np.zeros(chunks + 1, np.uint32), np.zeros(chunks, np.uint32)
    cdef uint8_t[::1] out = stream
    cdef uint32_t[::1] offset_view = offsets, length_view = lengths
    cdef uint32_t word, extra, length
    with nogil:
        for chunk in range(chunks):
            length = 0
            for at in range(chunk_tokens[chunk], chunk_tokens[chunk + 1]):
                word = numbers[tokens[at]]
                length += counted[tokens[at]]
                extra = (word >= 1u << 6) + (word >= 1u << 14) + (word >= 1u << 22)
                word = word << 2 | extra
                memcpy(&out[size], &word, 4)
                size += 1 + extra
            offset_view[chunk + 1], length_view[chunk] = size, length
    return stream[: size + 4], offsets, lengths


def invert(
    const uint32_t[::1] terms, size_t term_count, const uint32_t[::1] run_starts,
    const uint32_t[::1] run_ends, const uint64_t[::1] run_postings, Packer packer not None,
):
    """Give a packer one posting for each distinct term in each run of tokens, by a counting sort.

    `run_postings` have a count of 0. While it is sorted a posting is 32 bits: its run, and then its
    count. A count that outgrows its bits goes on in a second posting.
    """
    cdef uint32_t runs = len(run_starts), run, term, count_bits = min(32 - int(len(run_starts)).bit_length(), 24)
    cdef uint32_t full = (1u << count_bits) - 1, size, posting
    cdef uint32_t[:, ::1] memory = np.zeros((term_count + 1, 2), np.uint32)
    cdef uint32_t[::1] starts = np.zeros(term_count + 1, np.uint32), postings
    cdef Tally* tallies = <Tally*>&memory[0, 0]
    cdef Tally* tally
    cdef size_t at
    with nogil:
        count_runs(tallies, &terms[0], &run_starts[0], &run_ends[0], runs)
        for run in range(runs):
            for at in range(run_starts[run], run_ends[run] if run_ends[run] - run_starts[run] > full else 0):
                starts[terms[at] + 1] += 1
        for term in range(term_count):
            size = tallies[term].position + starts[term + 1] // full
            starts[term + 1], tallies[term] = starts[term] + size, Tally(0, starts[term])

    postings = np.zeros(starts[term_count] + 1, np.uint32)
    with nogil:
        for run in range(runs):
            for at in range(run_starts[run], run_ends[run]):
                __builtin_prefetch(&postings[tallies[terms[at]].position])
            for at in range(run_starts[run], run_ends[run]):
                tally = &tallies[terms[at]]
                tally.position += tally.run != run + 1
                tally.run = run + 1
                if postings[tally.position - 1] & full == full:
                    tally.position += 1
                postings[tally.position - 1] = (postings[tally.position - 1] | run << count_bits) + 1
        for term in range(term_count):
            packer.make_room(tallies[term].position - starts[term])
            for at in range(starts[term], tallies[term].position):
                posting = postings[at]
                if at == starts[term] or posting >> count_bits != postings[at - 1] >> count_bits:
                    packer.postings[packer.count] = run_postings[posting >> count_bits]
                    packer.count += 1
                packer.postings[packer.count - 1] += min(posting & full, MAX_COUNT - count_of(packer.postings[packer.count - 1]))
            packer.finish_term()


cdef void count_runs(
    Tally* tallies, const uint32_t* terms, const uint32_t* starts, const uint32_t* ends, uint32_t runs
) noexcept nogil:
    """Count in each term's `position` the runs that hold it."""
    cdef uint32_t run
    cdef size_t at
    for run in range(runs):
        for at in range(starts[run], ends[run]):
            __builtin_prefetch(&tallies[terms[at]])
        for at in range(starts[run], ends[run]):
            tallies[terms[at]].position += tallies[terms[at]].run != run + 1
            tallies[terms[at]].run = run + 1


def count_documents(const uint32_t[::1] terms, size_t term_count, const uint32_t[::1] doc_tokens):
    """How many documents hold each term, in any field."""
    memory = np.zeros((term_count + 1, 2), np.uint32)
    cdef uint32_t[:, ::1] view = memory
    with nogil:
        count_runs(<Tally*>&view[0, 0], &terms[0], &doc_tokens[0], &doc_tokens[1], doc_tokens.shape[0] - 1)
    return memory[:term_count, 1].copy()
