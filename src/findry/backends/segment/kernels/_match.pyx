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
from libc.string cimport memchr, memcpy, memset

from findry.support._deadline cimport Limit, check_limit, current_limit, tick
from findry.backends.segment.kernels._lists cimport Clause, Word, word_in
from findry.backends.segment.kernels._pairs cimport Pairs, may_have_pair, pair_key, stem_hash
from findry.backends.segment.kernels._postings cimport END, doc_at, enter_block, seek
from findry.backends.segment.kernels._stream cimport MAX_WORDS, anchor_scan, begin_scan, find_phrase, prefetch_chunk
from findry.backends.segment.kernels._strings cimport StringTable, text_at

import numpy as np

cdef enum:
    FEW_CURSORS = 16
    SPARSE = 512  # documents to a match, beyond which a table of them all costs more than it saves
    SUMMED = 240  # flags, whose sum fits in a byte
    SIFTED = 128  # documents whose cache misses overlap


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
    if node.kind == WORD and node.own_mask:
        mark_word(node, node.own_mask)
        node.kind, node.mask = MASK, node.own_mask
    if target >= node.doc_count:
        pass
    elif node.kind == WORD:
        for index in range(node.count):
            doc = min(doc, seek(&node.cursors[index], target))
    elif node.kind == ANY:
        for index in range(node.count):
            doc = min(doc, advance(&node.children[index], target))
    elif node.kind == MASK:
        found = <const uint8_t*>memchr(node.mask + target, 1, node.doc_count - target)
        doc = found - node.mask if found else END
    elif node.kind == NOT:
        doc = target
    else:
        doc, index = target, 0
        while index < (min(node.count, <size_t>2) if node.pairs else node.count) and doc != END:
            target = advance(&node.children[index], doc)
            if index == 0 and target != END and node.pairs and not has_pairs(node.pairs, target):
                doc = target + 1
                continue
            index = index + 1 if target == doc or index == 0 else 0
            doc = target
    node.doc = doc
    return doc


cdef inline void flag_pairs(const PairTest* test, size_t pair, const uint32_t* docs, size_t count, uint8_t* flags) noexcept nogil:
    """Whether each document may have one of a phrase's pairs."""
    cdef PairFilter filter = test.filter
    cdef size_t way, index
    cdef uint64_t key
    memset(flags, 0, count)
    for way in range(test.key_counts[pair]):
        key = test.keys[pair][way]
        for index in range(count):
            flags[index] |= may_have_pair(filter, key, docs[index])


cdef inline bint has_pairs(const PairTest* test, uint32_t doc) noexcept nogil:
    cdef uint8_t flag = True
    cdef size_t pair = 0
    while flag and pair < test.count:
        flag_pairs(test, pair, &doc, 1, &flag)
        pair += 1
    return flag


cdef size_t sift(const Node* node, uint32_t* docs, int64_t* values, size_t count) noexcept nogil:
    """Drop the documents that one read of memory rules out, with their values. Gives how many are left."""
    cdef uint8_t[SIFTED] is_kept
    cdef size_t tests = node.pairs.count if node.pairs else node.kind == MASK, test, first, index, size, kept
    for index in range(node.count if node.kind == ALL else 0):
        count = sift(&node.children[index], docs, values, count)
    for test in range(tests):
        kept = first = 0
        while first < count:
            size = min(count - first, <size_t>SIFTED)
            if node.pairs:
                flag_pairs(node.pairs, test, docs + first, size, is_kept)
            for index in range(0 if node.pairs else size):
                is_kept[index] = node.mask[docs[first + index]]
            for index in range(size):
                docs[kept], values[kept] = docs[first + index], values[first + index]
                kept += is_kept[index] != 0
            first += size
        count = kept
    return count


cdef int add_pairs(Node* node, Pairs pairs) except -1:
    """Give a phrase the keys of its first few pairs of neighbours."""
    cdef PairTest* test = <PairTest*>checked(calloc(1, sizeof(PairTest)))
    cdef uint32_t[MAX_KEYS + 1] firsts, seconds
    cdef size_t index, key, first_count, second_count
    node.pairs, test.filter = test, pairs.filter
    for index in range(<size_t>node.scan.word_count - 1):
        first_count = stems_of(node.scan.words[index], pairs.terms, firsts)
        second_count = stems_of(node.scan.words[index + 1], pairs.terms, seconds)
        if max(first_count, second_count, first_count * second_count) <= MAX_KEYS and test.count < MAX_PAIRS:
            for key in range(first_count * second_count):
                test.keys[test.count][key] = pair_key(firsts[key // second_count], seconds[key % second_count])
            test.key_counts[test.count] = first_count * second_count
            test.count += 1
    return 0


cdef size_t stems_of(const Word* word, StringTable terms, uint32_t* stems) noexcept:
    """Find a word's distinct stems, up to one more than `MAX_KEYS`, and give their number."""
    cdef size_t count = 0, index, earlier
    for index in range(word.terms.count):
        stems[count], earlier = stem_hash(text_at(terms, word.terms.values[index])), 0
        while stems[earlier] != stems[count]:
            earlier += 1
        count += earlier == count
        if count > MAX_KEYS:
            break
    return count


cdef int holds(Node* node, uint32_t doc) except -1 nogil:
    """Whether a document matches. Documents never fall."""
    cdef size_t index
    if node.kind == MASK:
        return node.mask[doc]
    if node.kind == WORD:
        return advance(node, doc) == doc
    if node.kind == NOT:
        return not holds(node.children, doc)
    if node.kind == PHRASE:  # its pairs and its two rarest words rule most documents out
        if node.pairs and not has_pairs(node.pairs, doc):
            return False
        for index in range(min(node.count, <size_t>2) if node.count > 1 else 0):
            if not holds(&node.children[index], doc):
                return False
        return find_phrase(node.scan, doc, node.slop, 1) > 0
    for index in range(node.count):
        if holds(&node.children[index], doc) == (node.kind == ANY):
            return node.kind == ANY
    return node.kind == ALL


cdef bint is_stateless(const Node* node) noexcept nogil:
    """Whether `holds` reads only the forward index, and so takes documents in any order."""
    return node.kind == PHRASE and node.count == 0


cdef void prefetch(const Node* node, const uint32_t* docs, size_t count) noexcept nogil:
    cdef size_t index
    for index in range(count):
        prefetch_chunk(node.scan.order, node.scan.order.doc_chunks[docs[index]])


cdef void mark_word(const Node* node, uint8_t* matches) noexcept nogil:
    cdef size_t index
    cdef uint32_t place
    cdef Cursor cursor
    for index in range(node.count):
        cursor = node.starts[index]
        while cursor.doc != END:
            for place in range(cursor.size):
                matches[doc_at(&cursor, place)] = True
            enter_block(&cursor, cursor.block + 1)


cdef inline uint32_t next_match(Node* node, uint32_t target, const uint8_t* mask, Limit* limit) except? END nogil:
    cdef uint32_t doc = advance(node, target)
    while doc != END and not ((mask == NULL or mask[doc]) and (node.is_exact or holds(node, doc))):
        tick(limit)
        doc = advance(node, doc + 1)
    return doc


cdef Py_ssize_t count_matches(Node* node, const uint8_t* mask, Limit* limit) except -1 nogil:
    """A union is marked in a table, and anything else is walked through."""
    cdef Py_ssize_t total = 0
    cdef uint32_t doc
    if node.kind == WORD and node.count <= 1 and mask == NULL:
        return node.cost
    if (node.kind == ANY or node.kind == WORD) and node.cost > node.doc_count // SPARSE:
        return count_marked(node, mask, limit)
    doc = next_match(node, 0, mask, limit)
    while doc != END:
        tick(limit)
        doc, total = next_match(node, doc + 1, mask, limit), total + 1
    return total


cdef Py_ssize_t count_marked(Node* node, const uint8_t* mask, Limit* limit) except -1 nogil:
    cdef size_t size = (node.doc_count + SUMMED - 1) // SUMMED * SUMMED, total = 0, run, at
    cdef uint8_t* matches = <uint8_t*>calloc(size, 1)
    cdef uint8_t some
    if matches == NULL:
        raise MemoryError()
    try:
        mark(node, matches, limit)
        for at in range(node.doc_count if mask else 0):
            matches[at] &= mask[at]
        for run in range(size // SUMMED):
            some = 0
            for at in range(SUMMED):
                some += matches[run * SUMMED + at]
            total += some
    finally:
        free(matches)
    return total


cdef int mark(Node* node, uint8_t* matches, Limit* limit) except -1 nogil:
    cdef size_t index
    cdef uint32_t doc
    check_limit(limit)
    if node.kind == ANY:
        for index in range(node.count):
            mark(&node.children[index], matches, limit)
    elif node.kind == WORD:
        mark_word(node, matches)
    else:
        doc = next_match(node, 0, NULL, limit)
        while doc != END:
            tick(limit)
            matches[doc] = True
            doc = next_match(node, doc + 1, NULL, limit)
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
    free(node.pairs)


cdef void* checked(void* memory) except NULL:
    if memory == NULL:
        raise MemoryError()
    return memory


@cython.final
@cython.no_gc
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
            node.kind, node.count, node.cost = WORD, word.cursor_count, word.postings
            node.starts = word.cursors
            if node.count > FEW_CURSORS:  # merged into a mask when first needed
                node.own_mask = <uint8_t*>checked(calloc(doc_count, 1))
            elif node.count:
                node.cursors = <Cursor*>checked(malloc(node.count * sizeof(Cursor)))
                memcpy(node.cursors, word.cursors, node.count * sizeof(Cursor))
            return 0

        node.kind, operand = condition[0], condition[1]
        node.cost = 0 if node.kind == ANY else doc_count
        if node.kind == MASK:
            mask = operand[number].view(np.uint8)
            if mask.shape[0] != doc_count:
                raise ValueError("a mask doesn't fit its segment")
            node.mask = &mask[0]
            return 0
        if node.kind == PHRASE:
            if not 0 < len(operand) <= MAX_WORDS:
                raise ValueError("a phrase has too many words, or none")
            node.slop, node.scan = condition[2], <Scan*>checked(calloc(1, sizeof(Scan)))
            begin_scan(node.scan, segment.stream, operand, number)
            if node.slop < 0 and len(operand) > 1:
                anchor_scan(node.scan, segment.stream)
                if (pairs := segment.pairs) is not None:
                    add_pairs(node, pairs)

        children = [operand] if node.kind == NOT else operand
        if node.kind == PHRASE and len(condition) > 3:
            children = condition[3]
        node.children = <Node*>checked(calloc(len(children) + 1, sizeof(Node)))
        node.count, node.is_exact = len(children), node.kind in (ALL, ANY)
        for index in range(node.count):
            self.build(&node.children[index], children[index], segment, number, doc_count)
            node.is_exact &= node.children[index].is_exact
            if node.kind == ANY:
                node.cost += node.children[index].cost
            elif node.kind != NOT:  # the rarest child leads
                node.cost, at = min(node.cost, node.children[index].cost), index
                while at and node.children[at].cost < node.children[at - 1].cost:
                    node.children[at], node.children[at - 1] = node.children[at - 1], node.children[at]
                    at -= 1
        return 0

    def count(self, const uint8_t[::1] mask):
        """How many documents match, among those of a mask if there is one."""
        cdef Limit* limit = current_limit()
        cdef Py_ssize_t total
        if mask is not None and mask.shape[0] != self.root.doc_count:
            raise ValueError("a mask doesn't fit its segment")
        cdef const uint8_t* flags = NULL if mask is None else &mask[0]
        with nogil:
            total = count_matches(&self.root, flags, limit)
        return total

    def holds(self, list docs not None):
        """Whether each of some rising documents matches."""
        return [0 <= doc < self.root.doc_count and holds(&self.root, doc) != 0 for doc in docs]

    def matches(self):
        """Whether each document of the segment matches."""
        matches = np.zeros(self.root.doc_count, np.uint8)
        cdef uint8_t[::1] view = matches
        cdef Limit* limit = current_limit()
        with nogil:
            mark(&self.root, &view[0], limit)
        return matches.view(bool)
