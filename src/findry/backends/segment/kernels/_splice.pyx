"""Joins the posting lists of several segments, without their deleted documents."""

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t

from findry.backends.segment.kernels._lists cimport Postings
from findry.backends.segment.kernels._postings cimport CHUNK_FIELD, END, MAX_COUNT, Cursor, Packer, count_here, step

cdef enum:
    NO_LIST = CHUNK_FIELD + 1


@cython.final
cdef class Splice:
    """One segment's postings, with the new number of each term, field, document and chunk, or -1."""

    cdef Postings postings
    cdef const int64_t[::1] terms, fields, docs, chunks
    cdef Py_ssize_t next_term
    cdef const uint8_t* at
    cdef const uint8_t* end
    cdef Cursor cursor
    cdef uint32_t field  # the new number of the open list's

    def __init__(self, Postings postings not None, terms, fields, docs, chunks):
        self.postings, self.terms, self.fields, self.docs, self.chunks = postings, terms, fields, docs, chunks
        if (len(fields), len(docs), len(chunks)) != (postings.field_count, postings.doc_count, postings.chunk_count):
            raise ValueError("the new numbers don't fit their segment")

    cdef int open_term(self, int64_t term) except -1:
        """Move to the first of the lists that this segment has of the next term."""
        while self.next_term < self.terms.shape[0] and self.terms[self.next_term] < term:
            self.next_term += 1
        self.at = self.end = NULL
        if self.next_term < self.terms.shape[0] and self.terms[self.next_term] == term:
            self.at, self.end = self.postings.start_of(self.next_term), self.postings.end_of(self.next_term)
        return self.open_list()

    cdef int open_list(self) except -1:
        self.field = NO_LIST
        while self.at < self.end and self.field == NO_LIST:
            self.at = self.postings.open_next(&self.cursor, self.at, self.next_term)
            if self.cursor.field == CHUNK_FIELD:
                self.field = CHUNK_FIELD
            elif self.fields[self.cursor.field] >= 0:
                self.field = self.fields[self.cursor.field]
        return 0


cdef int add_list(Packer packer, Cursor* cursor, uint64_t field, const int64_t* numbers) except -1:
    cdef uint64_t posting
    packer.make_room(cursor.total)
    while cursor.doc != END:
        posting = field << 48 | <uint64_t>numbers[cursor.doc] << 24 | min(count_here(cursor), <uint32_t>MAX_COUNT)
        if numbers[cursor.doc] >= 0 and not (packer.count and posting >> 24 <= packer.postings[packer.count - 1] >> 24):
            packer.postings[packer.count] = posting
            packer.count += 1
        step(cursor)
    return 0


def splice(list sources not None, Py_ssize_t term_count, Packer packer not None):
    """Give a packer each term's postings, a field at a time, from sources whose documents follow each other."""
    cdef Py_ssize_t term
    cdef Splice source
    cdef uint32_t field
    for term in range(term_count):
        for source in sources:
            source.open_term(term)
        while True:
            field = NO_LIST
            for source in sources:
                field = min(field, source.field)
            if field == NO_LIST:
                break
            for source in sources:
                if source.field == field:
                    add_list(packer, &source.cursor, field, &source.chunks[0] if field == CHUNK_FIELD else &source.docs[0])
                    source.open_list()
        packer.finish_term()
