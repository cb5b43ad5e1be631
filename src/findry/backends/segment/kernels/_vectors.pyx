"""Term vectors, counted from the forward index."""

from libc.stdint cimport int64_t, uint32_t
from libc.stdlib cimport free
from libc.string cimport memset

from findry.support._buffer cimport reserve
from findry.backends.segment.kernels._lists cimport Numbers, contains
from findry.backends.segment.kernels._stream cimport SPAN_BITS, STOP_BIT, Order, Stream, next_word, prefetch_chunk

import numpy as np


cdef struct Entry:
    uint32_t row
    uint32_t term
    uint32_t count
    uint32_t title_count
    uint32_t first  # how many words come before its first occurrence in its text

cdef struct Tally:
    Entry* entries
    size_t count, capacity
    uint32_t* slots  # a hash table of 1 + the place of each entry of the current document
    size_t slot_capacity


cdef int add_document(
    Tally* tally, const Order* order, uint32_t doc, uint32_t row, int64_t title_field, Numbers kept, size_t paragraphs
) except -1 nogil:
    cdef uint32_t chunk, word, term, position = 0, field_start = order.doc_chunks[doc]
    cdef size_t at = order.chunk_offsets[order.doc_chunks[doc]], slots = 16, slot
    cdef size_t most = min(order.chunk_offsets[order.doc_chunks[doc + 1]] - at, <size_t>order.word_count)
    cdef Entry* entry
    while slots < most + most // 2:
        slots *= 2
    reserve(<void**>&tally.slots, &tally.slot_capacity, slots, 4)
    reserve(<void**>&tally.entries, &tally.capacity, tally.count + most, sizeof(Entry))
    memset(tally.slots, 0, 4 * slots)
    for chunk in range(order.doc_chunks[doc], order.doc_chunks[doc + 1]):
        if order.chunk_fields[chunk] != order.chunk_fields[field_start]:
            field_start = chunk
        if chunk - field_start >= paragraphs:
            continue
        at = order.chunk_offsets[chunk]
        position = position if order.chunk_characters[chunk] else 0
        while at < order.chunk_offsets[chunk + 1]:
            word = next_word(order, &at)
            term = order.word_terms[word]
            if not order.word_spans[word] & STOP_BIT or contains(kept, term):
                slot = (term * 0x9E3779B1u >> 8) & (slots - 1)
                while tally.slots[slot] and tally.entries[tally.slots[slot] - 1].term != term:
                    slot = (slot + 1) & (slots - 1)
                if not tally.slots[slot]:
                    tally.entries[tally.count] = Entry(row, term, 0, 0, position)
                    tally.count += 1
                    tally.slots[slot] = tally.count
                entry = &tally.entries[tally.slots[slot] - 1]
                entry.count += 1
                entry.title_count += order.chunk_fields[chunk] == title_field
                entry.first = min(entry.first, position)
            position += not order.word_spans[word] & SPAN_BITS
    return 0


def term_vectors(
    Stream stream not None, const int64_t[::1] docs, int64_t title_field, const uint32_t[::1] kept, size_t paragraphs
):
    """A row for each term of each document: place in `docs`, term, count, count in the title, first position.

    Stop words are left out, except those whose terms are in the sorted `kept`. Only the first
    `paragraphs` chunks of each field are read.
    """
    cdef Tally tally = Tally(NULL, 0, 0, NULL, 0)
    cdef Numbers kept_terms = Numbers(&kept[0], kept.shape[0])
    cdef Py_ssize_t row
    for row in range(docs.shape[0]):
        if not 0 <= docs[row] < stream.doc_count:
            raise IndexError(docs[row])
        prefetch_chunk(&stream.order, stream.order.doc_chunks[docs[row]])
    try:
        with nogil:
            for row in range(docs.shape[0]):
                add_document(&tally, &stream.order, docs[row], row, title_field, kept_terms, paragraphs)
        memory = (<char*>tally.entries)[: tally.count * sizeof(Entry)] if tally.count else b""
        return np.frombuffer(memory, np.uint32).reshape(-1, 5)
    finally:
        free(tally.entries)
        free(tally.slots)
