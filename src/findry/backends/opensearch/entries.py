"""Turns an analysed segment into what OpenSearch indexes, so that both have the same terms."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from findry.analysis.normalization import fold_accents
from findry.backends.opensearch import mapping
from findry.backends.opensearch.connection import Json
from findry.backends.opensearch.mapping import END, EVERY, MARKED, STACK, keyword, token
from findry.backends.segment import value_keys
from findry.backends.segment.kernels._stream import STOP_FLAG
from findry.backends.segment.reader import SegmentReader
from findry.document._records import Record
from findry.support.arrays import Counts, Integers

_SUMMARISED = ("rules", "vote", "text as", "title as")  # of a segment's private keys


def entries_of(segment: SegmentReader, records: list[Record]) -> list[Json]:
    entries: list[Json] = [
        {
            "id": record.id,
            "document": record.stored.decode(),
            "body_length": body,
            "title_length": title,
            "keys": [],
            "facts": set(),
        }
        for record, body, title in zip(
            records, segment.body_lengths.tolist(), segment.title_lengths.tolist(), strict=True
        )
    ]
    _add_values(segment, entries)
    _add_words(segment, entries, [audience_class(record) for record in records])
    for entry in entries:
        entry["facts"] = list(entry["facts"])
    return entries


def audience_class(record: Record) -> str:
    """The same for documents that the same people may see, and empty if they have no `access`."""
    groups = record.contents.groups
    return "" if groups is None else mapping.digest(repr(sorted(set(groups))), 8)


def _add_values(segment: SegmentReader, entries: list[Json]) -> None:
    values = segment.values
    for row in range(len(values.keys)):
        key, docs = values.keys[row], values.docs(range(row, row + 1)).tolist()
        head, _, rest = key.partition(b"\0")
        name = head.removeprefix(value_keys.PRIVATE).decode(errors="replace")
        if not key.startswith(value_keys.PRIVATE):
            text, fact = keyword(key), f"{keyword(rest[:1])}:{name}"
            for doc in docs:
                entries[doc]["keys"].append(text)
                entries[doc]["facts"].add(fact)
        elif name in _SUMMARISED:
            for doc in docs:
                entries[doc]["facts"].add(f"{name}:{value_keys.private_value(key)}")
        else:
            for doc in docs:
                if name == "origin":
                    entries[doc]["origin"] = keyword(rest)
                else:
                    entries[doc]["keys"].append(keyword(key))


def _add_words(segment: SegmentReader, entries: list[Json], classes: list[str]) -> None:
    terms = [token(segment.terms.text(term)) for term in segment.word_terms.tolist()]
    spellings, unaccented = [""] * len(terms), dict[int, str]()
    for row, word in enumerate(segment.spellings.words.tolist()):
        written = spellings[word] = token(segment.spellings[row])
        if (folded := fold_accents(written)) != written:
            spellings[word], unaccented[word] = f"{folded} {written} {terms[word]}", folded

    words, starts = segment.stream.unpack()
    spans = segment.word_spans & ~np.uint8(STOP_FLAG)
    compounds = set(np.flatnonzero(spans > 1).tolist())
    for doc, field, text in _texts(segment, terms, words, starts, spans[words].astype(np.int64)):
        entry, (place, prefix) = entries[doc], mapping.place_of(field)
        entry["facts"].add(f"words:{field}")
        if prefix:
            entry.setdefault("other", []).append(text)
            text = prefix + text.replace(" ", f" {prefix}").replace(STACK, STACK + prefix)
        entry.setdefault(place, []).append(text)
    bounds = pairwise(starts[segment.doc_chunks].tolist())
    for entry, audience, (start, end) in zip(entries, classes, bounds, strict=True):
        doc_words = set(words[start:end].tolist())
        # Under its audience's prefix, a term's frequency covers that audience's documents alone.
        prefixes = (MARKED, f"{audience}|") if audience else ("",)
        doc_terms = {terms[word] for word in doc_words} | {
            terms[word] + END for word in doc_words & compounds
        }
        entry["terms"] = " ".join(
            prefix + term for term in (EVERY, *doc_terms) for prefix in prefixes
        )
        entry["spellings"] = list({spellings[word] for word in doc_words})
        entry["facts"].add(f"class:{audience}")
        if accented := doc_words & unaccented.keys():
            entry["unaccented"] = list({unaccented[word] for word in accented})
            entry["facts"].add("accents:")


def _texts(
    segment: SegmentReader, terms: list[str], words: Counts, starts: Counts, spans: Integers
) -> Iterator[tuple[int, str, str]]:
    """Each text's document, field and tokens.

    A compound stands at the position of its first part. Lucene doesn't store how far a token
    reaches, so a second one marks its last part.
    """
    positions = np.cumsum(spans == 0) - (spans == 0)
    wholes = np.flatnonzero(spans > 1)
    tokens = np.array([*terms, *(term + END for term in terms)], object)
    tokens = tokens[np.append(words, words[wholes] + len(terms))]
    places = np.append(positions, positions[wholes] + spans[wholes] - 1)
    order = np.argsort(places, kind="stable")
    tokens, places = tokens[order], places[order]
    pieces = np.where(np.diff(places, prepend=-1) > 0, " ", STACK).astype(object) + tokens

    firsts = np.flatnonzero(segment.chunk_characters == 0)
    ends = np.append(positions, places[-1:] + 1 if len(places) else 0)[
        starts[np.append(firsts, -1)]
    ]
    docs, fields = np.searchsorted(segment.doc_chunks, firsts, "right") - 1, list(segment.fields)
    bounds, listed = pairwise(np.searchsorted(places, ends).tolist()), pieces.tolist()
    for doc, field, (start, end) in zip(
        docs.tolist(), segment.chunk_fields[firsts].tolist(), bounds, strict=True
    ):
        if start < end:
            yield doc, fields[field], "".join(listed[start:end])[1:]
