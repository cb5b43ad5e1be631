"""Builds the searchable part of a segment: vocabulary, word order and postings."""

from typing import NamedTuple

import numpy as np

from findry.analysis._intern import Interner
from findry.analysis.languages import Rules, is_stop
from findry.analysis.spelling import fold, spell
from findry.arrays import Array, Bytes, Counts, Mask, offsets_of, run_starts
from findry.backends.local.kernels import _invert, _postings
from findry.backends.local.kernels._spellings import index_grams
from findry.backends.local.kernels._stream import SHORT_CHUNKS
from findry.backends.local.kernels._strings import sort_strings
from findry.backends.local.tables import table_arrays


class _Chunks(NamedTuple):
    docs: Counts
    fields: Array
    tokens: Counts  # where each starts, and where the last ends


def spelling_key(spelling: str) -> str:
    """Sorts a spelling among those that differ from it only by accents."""
    folded = fold(spelling)
    return spelling if folded == spelling else f"{folded}\0{spelling}"


def invert(
    interner: Interner,
    rules: list[Rules],
    text_docs: Counts,
    text_fields: Array,
    doc_count: int,
    title_field: int,
) -> dict[str, Array]:
    """`rules` are by the interner's language numbers, and the `text_` arrays by its texts."""
    tokens = interner.tokens()
    arrays, counted = _vocabulary(interner, rules, tokens)
    chunk_texts, characters, starts = interner.chunks()
    chunks = _Chunks(
        text_docs[chunk_texts], text_fields[chunk_texts], np.append(starts, np.uint32(len(tokens)))
    )
    doc_chunks = offsets_of(np.bincount(chunks.docs, minlength=doc_count))
    stream, chunk_offsets, chunk_lengths = _invert.pack_stream(tokens, chunks.tokens, counted)
    in_title = chunks.fields == title_field
    body_lengths, title_lengths = (
        np.bincount(chunks.docs, chunk_lengths * part, doc_count).astype(np.uint32)
        for part in (~in_title, in_title)
    )

    _invert.renumber(tokens, arrays["word_terms"])
    term_count = len(arrays["terms_offsets"]) - 1
    is_long = (np.diff(doc_chunks) > SHORT_CHUNKS)[chunks.docs]
    postings = _invert.invert(tokens, term_count, *_runs(chunks, is_long))
    data, offsets = _postings.pack(*postings, body_lengths, title_lengths, title_field)
    return arrays | {
        "doc_freqs": _invert.count_documents(tokens, term_count, chunks.tokens[doc_chunks]),
        "postings": data,
        "postings_offsets": offsets,
        "body_lengths": body_lengths,
        "title_lengths": title_lengths,
        "stream": stream,
        "doc_chunks": doc_chunks,
        "chunk_offsets": chunk_offsets,
        "chunk_fields": chunks.fields,
        "chunk_characters": characters,
    }


def _vocabulary(
    interner: Interner, rules: list[Rules], tokens: Counts
) -> tuple[dict[str, Array], Bytes]:
    """Renumbers the tokens' words from the commonest down, so that most take one or two bytes.

    Also gives whether each word counts towards a document's length.
    """
    lines, languages, spans = interner.words()
    spellings = lines.split("\n")[:-1]
    if "`" in lines or not lines.isascii():  # the interner has done all the rest that ASCII needs
        spellings = [word if word.isascii() and "`" not in word else spell(word) for word in spellings]
    terms = _terms(spellings, languages, rules)
    term_table, word_terms = sort_strings(terms, distinct=True)
    keys = [word if word.isascii() else spelling_key(word) for word in spellings]
    spelling_table, spelling_rows = sort_strings(keys, distinct=False)

    counts = _invert.count_words(tokens, len(spellings))
    by_count = np.argsort(~counts, kind="stable")
    numbers, spelling_words = np.empty((2, len(spellings)), np.uint32)
    numbers[by_count] = np.arange(len(spellings))
    spelling_words[spelling_rows] = numbers
    _invert.renumber(tokens, numbers)

    counted = (spans == 0) & ~np.fromiter(map(is_stop, terms), bool, len(terms))
    arrays = {
        **table_arrays("terms", term_table),
        **table_arrays("spellings", spelling_table),
        "spelling_words": spelling_words,
        "spelling_grams": index_grams(spelling_table),
        "word_terms": word_terms[by_count],
        "word_spans": spans[by_count],
        "word_counts": counts[by_count],
    }
    return arrays, counted[by_count].view(np.uint8)


def _terms(spellings: list[str], languages: Bytes, rules: list[Rules]) -> list[str]:
    if len(rules) == 1:
        return rules[0].terms(spellings)
    words, terms = np.array(spellings, object), np.empty(len(spellings), object)
    for number, language in enumerate(rules):
        chosen = languages == number
        terms[chosen] = language.terms(words[chosen].tolist())
    return list(terms)


def _runs(chunks: _Chunks, is_long: Mask) -> tuple[Counts, Counts, Array]:
    """The stretches of tokens that postings count: their starts, ends and postings.

    Each field of each document is one, in order of field. So is each chunk of a long document,
    with its own number in place of the document's.
    """
    firsts = run_starts(chunks.docs, chunks.fields)
    ends = np.append(firsts[1:], len(chunks.docs))[: len(firsts)]
    by_field = np.argsort(chunks.fields[firsts], kind="stable")
    firsts, ends, long = firsts[by_field], ends[by_field], np.flatnonzero(is_long)
    fields = np.concatenate([chunks.fields[firsts], np.full(len(long), _postings.CHUNKS)])
    return (
        chunks.tokens[np.concatenate([firsts, long])],
        chunks.tokens[np.concatenate([ends, long + 1])],
        _postings.make_postings(fields, np.concatenate([chunks.docs[firsts], long])),
    )
