"""Which documents meet a Boolean condition.

A condition is a `Clause`, or one of (ALL, conditions), (ANY, conditions), (NOT, condition),
(MASK, one mask for each segment) and (PHRASE, clauses, slop). A phrase may go on to name the
clauses whose postings are worth checking, if not all are.

Matching has two steps, as in Lucene. `advance` leaps to a document that may match, using postings
alone; `holds` settles it, reading the forward index if it must. Top-k search asks the second only about
documents that score well enough.
"""

cimport cython
from libc.stdlib cimport calloc, free, malloc
from libc.string cimport memchr, memcpy

from findry.support._deadline cimport Limit, check_limit, current_limit, tick
from findry.backends.segment.kernels._lists cimport Clause, Word, word_in
from findry.backends.segment.kernels._postings cimport END, seek, step
from findry.backends.segment.kernels._stream cimport MAX_WORDS, anchor_scan, begin_scan, find_phrase, prefetch_chunk

import numpy as np

cdef enum:
    IS_WORD, IS_ALL, IS_ANY, IS_NOT, IS_MASK, IS_PHRASE

cdef enum:
    FEW_CURSORS = 16

ALL, ANY, NOT, MASK, PHRASE = IS_ALL, IS_ANY, IS_NOT, IS_MASK, IS_PHRASE


cdef void rewind(Node* node) noexcept nogil:
    cdef size_t index
    node.doc = -1
    if node.cursors:
        memcpy(node.cursors, node.starts, node.count * sizeof(Cursor))
    elif node.children:
        for index in range(node.count):
            rewind(&node.children[index])


cdef uint32_t advance(Node* node, uint32_t target) noexcept nogil:
    """The first document from `target` on that may match. Targets never fall."""
    cdef uint32_t doc = END
    cdef size_t index
    cdef const uint8_t* found
    if node.doc >= target:
        return node.doc
    if node.kind == IS_WORD and node.own_mask:
        mark_word(node, node.own_mask)
        node.kind, node.mask = IS_MASK, node.own_mask
    if target >= node.doc_count:
        pass
    elif node.kind == IS_WORD:
        for index in range(node.count):
            doc = min(doc, seek(&node.cursors[index], target))
    elif node.kind == IS_ANY:
        for index in range(node.count):
            doc = min(doc, advance(&node.children[index], target))
    elif node.kind == IS_MASK:
        found = <const uint8_t*>memchr(node.mask + target, 1, node.doc_count - target)
        doc = found - node.mask if found else END
    elif node.kind == IS_NOT:
        doc = target
    else:
        doc, index = target, 0
        while index < node.count and doc != END:
            target = advance(&node.children[index], doc)
            index = index + 1 if target == doc or index == 0 else 0
            doc = target
    node.doc = doc
    return doc


cdef int holds(Node* node, uint32_t doc) except -1 nogil:
    """Whether a document matches. Documents never fall."""
    cdef size_t index
    if node.kind == IS_MASK:
        return node.mask[doc]
    if node.kind == IS_WORD:
        return advance(node, doc) == doc
    if node.kind == IS_NOT:
        return not holds(node.children, doc)
    if node.kind == IS_PHRASE:  # its two rarest words rule most documents out
        for index in range(min(node.count, <size_t>2) if node.count > 1 else 0):
            if not holds(&node.children[index], doc):
                return False
        return find_phrase(node.scan, doc, node.slop, 1) > 0
    for index in range(node.count):
        if holds(&node.children[index], doc) == (node.kind == IS_ANY):
            return node.kind == IS_ANY
    return node.kind == IS_ALL


cdef void prefetch(const Node* node, const uint32_t* docs, size_t count) noexcept nogil:
    cdef size_t index
    if node.kind == IS_PHRASE:
        for index in range(count):
            prefetch_chunk(node.scan.order, node.scan.order.doc_chunks[docs[index]])


cdef void mark_word(const Node* node, uint8_t* matches) noexcept nogil:
    cdef size_t index
    cdef Cursor cursor
    for index in range(node.count):
        cursor = node.starts[index]
        while cursor.doc != END:
            matches[cursor.doc] = True
            step(&cursor)


cdef int mark(Node* node, uint8_t* matches, Limit* limit) except -1 nogil:
    cdef size_t index
    cdef uint32_t doc
    check_limit(limit)
    if node.kind == IS_ANY:
        for index in range(node.count):
            mark(&node.children[index], matches, limit)
    elif node.kind == IS_WORD:
        mark_word(node, matches)
    else:
        doc = advance(node, 0)
        while doc != END:
            tick(limit)
            matches[doc] = matches[doc] or node.is_exact or holds(node, doc)
            doc = advance(node, doc + 1)
    return 0


cdef void release(Node* node) noexcept:
    cdef size_t index
    if node.children:
        for index in range(node.count):
            release(&node.children[index])
    if node.scan:
        free(node.scan.found)
    free(node.children)
    free(node.cursors)
    free(node.own_mask)
    free(node.scan)


cdef void* checked(void* memory) except NULL:
    if memory == NULL:
        raise MemoryError()
    return memory


@cython.final
cdef class Matcher:
    """A condition in one segment. It reads forwards."""

    def __init__(self, condition, segment, Py_ssize_t number, uint32_t doc_count):
        self.condition = condition
        self.build(&self.root, condition, segment, number, doc_count)

    def __dealloc__(self):
        release(&self.root)

    cdef int build(self, Node* node, condition, segment, Py_ssize_t number, uint32_t doc_count) except -1:
        cdef const Word* word
        cdef const uint8_t[::1] mask
        cdef size_t index, at
        node.doc, node.doc_count, node.is_exact = -1, doc_count, True
        if isinstance(condition, Clause):
            word = word_in(<Clause>condition, number)
            node.kind, node.count, node.cost = IS_WORD, word.cursor_count, word.postings
            node.starts = word.cursors
            if node.count > FEW_CURSORS:  # merged into a mask when first needed
                node.own_mask = <uint8_t*>checked(calloc(doc_count, 1))
            elif node.count:
                node.cursors = <Cursor*>checked(malloc(node.count * sizeof(Cursor)))
                memcpy(node.cursors, word.cursors, node.count * sizeof(Cursor))
            return 0

        node.kind, operand = condition[0], condition[1]
        node.cost = 0 if node.kind == IS_ANY else doc_count
        if node.kind == IS_MASK:
            mask = operand[number].view(np.uint8)
            if mask.shape[0] != doc_count:
                raise ValueError("a mask doesn't fit its segment")
            node.mask = &mask[0]
            return 0
        if node.kind == IS_PHRASE:
            if not 0 < len(operand) <= MAX_WORDS:
                raise ValueError("a phrase has too many words, or none")
            node.slop, node.scan = condition[2], <Scan*>checked(calloc(1, sizeof(Scan)))
            begin_scan(node.scan, segment.stream, operand, number)
            if node.slop < 0 and len(operand) > 1:
                anchor_scan(node.scan, segment.stream)

        children = [operand] if node.kind == IS_NOT else operand
        if node.kind == IS_PHRASE and len(condition) > 3:
            children = condition[3]
        node.children = <Node*>checked(calloc(len(children) + 1, sizeof(Node)))
        node.count, node.is_exact = len(children), node.kind in (IS_ALL, IS_ANY)
        for index in range(node.count):
            self.build(&node.children[index], children[index], segment, number, doc_count)
            node.is_exact &= node.children[index].is_exact
            if node.kind == IS_ANY:
                node.cost += node.children[index].cost
            elif node.kind != IS_NOT:  # the rarest child leads
                node.cost, at = min(node.cost, node.children[index].cost), index
                while at and node.children[at].cost < node.children[at - 1].cost:
                    node.children[at], node.children[at - 1] = node.children[at - 1], node.children[at]
                    at -= 1
        return 0

    def matches(self):
        """Whether each document of the segment matches."""
        matches = np.zeros(self.root.doc_count, np.uint8)
        cdef uint8_t[::1] view = matches
        cdef Limit* limit = current_limit()
        with nogil:
            mark(&self.root, &view[0], limit)
        return matches.view(bool)
