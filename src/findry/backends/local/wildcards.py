"""Makes posting lists for a wildcard, which matches spellings although postings are by stem."""

import numpy as np

from findry.arrays import Array, Counts, Integers, offsets_of, run_starts
from findry.backends.local.kernels._lists import Lists
from findry.backends.local.kernels._postings import pack
from findry.backends.local.segment import Segment
from findry.backends.local.visible import Visible


def wildcard_lists(part: Visible, pattern: str, field: int) -> tuple[Lists, int]:
    """The pattern's lists in one segment, and how many visible documents are in them."""
    segment = part.segment
    words = segment.spellings.words[segment.spellings.fitting(pattern)]
    terms = np.sort(segment.word_terms[words])
    firsts = run_starts(terms)
    terms, fitting = terms[firsts], np.diff(firsts, append=len(words))
    lists = _lists(segment, terms, field)
    lists.narrow(words.tolist())

    # A term's postings serve as they are if all its spellings fit. Otherwise `runn*` would match
    # "run", so the documents with that term are read for the spellings themselves.
    is_whole = fitting == segment.words_per_term[terms]
    if is_whole.all():
        fields, docs, counts = lists.postings()
    else:
        whole = _lists(segment, terms[is_whole], field).postings()
        partial = _lists(segment, terms[~is_whole], field)
        partial.narrow(words.tolist())
        read = segment.stream.postings(partial, _distinct(partial.postings()[1]))
        fields, docs, counts = map(np.concatenate, zip(whole, read, strict=True))

    fields, docs, counts = _summed(fields, docs, counts)
    title = segment.fields.get("title", -1)
    lengths = segment.body_lengths, segment.title_lengths
    packed = pack(offsets_of([len(docs)]), fields, docs, counts, *lengths, title)
    lists.replace_postings(segment.postings_in(*packed))
    held = docs if len(segment.fields) == 1 else _distinct(docs)
    return lists, len(held) if part.mask is None else int(np.count_nonzero(part.mask[held]))


def _lists(segment: Segment, terms: Counts, field: int) -> Lists:
    return segment.postings.lists(dict.fromkeys(terms.tolist(), 1.0), field)


def _distinct(docs: Counts) -> Integers:
    docs = np.sort(docs)
    return docs[run_starts(docs)].astype(np.int64)


def _summed(fields: Counts, docs: Counts, counts: Counts) -> tuple[Array, Counts, Counts]:
    """One posting for each field and document, in that order. One sort of packed keys does it."""
    keys = fields.astype(np.int64) << 47 | docs.astype(np.int64) << 23 | np.minimum(counts, 2**23 - 1)
    keys.sort()
    firsts = run_starts(keys >> 23)
    totals = np.add.reduceat(keys & 2**23 - 1, firsts).astype(np.uint32)
    keys = keys[firsts]
    return (keys >> 47).astype(np.uint16), (keys >> 23 & 2**24 - 1).astype(np.uint32), totals
