"""A merged segment holds just what a new one of the same documents would."""

import random
from collections import Counter

import numpy as np
import pytest

from findry.analysis.detection import DetectedLanguage
from findry.backends.segment import builder
from findry.backends.segment.array_file import HeldArrays
from findry.backends.segment.in_memory import analysed
from findry.backends.segment.live_segment import LiveSegment
from findry.backends.segment.merging import merged
from findry.backends.segment.reader import SegmentReader
from findry.document.parser import DocumentParser
from findry.settings import Schema

WORDS = "the of IT run runs café cafe Häuser e-mail getUser 3.11 図書館 solar".split()
# The others depend on the order in which words were first met.
SAME = """
    terms doc_freqs postings postings_offsets spellings spelling_grams pairs body_lengths
    title_lengths doc_chunks chunk_fields chunk_characters doc_sections chunk_sections
    section_lengths heading_lengths ids id_ranks values value_starts store store_documents
""".split()


def random_document(rng, id):
    def text(most):
        return " ".join(rng.choices([*WORDS, f"own{id}"], k=rng.randrange(most)))

    optional = {
        "title": text(4),
        f"note{rng.randrange(30)}": text(3),
        "year": rng.randrange(4),
        "access": rng.choice(["board", "public"]),
        "sections": [{"start": 0, "heading": text(3)}, {"start": 20, "page": 2}],
    }
    chosen = rng.sample(sorted(optional), rng.randrange(4))
    return {"id": id, "text": text(rng.choice([5, 40, 1500]))} | {k: optional[k] for k in chosen}


def segment_of(documents):
    records = [DocumentParser(Schema()).record(one) for one in documents]
    languages = [DetectedLanguage("de" if one["id"] % 5 else "en", None) for one in documents]
    return analysed(records, languages, Schema()).segment


def written(segment):
    """Each token's spelling, term and span."""
    spellings = segment.spellings
    by_word = {word: spellings[row] for row, word in enumerate(spellings.words.tolist())}
    return [
        (by_word[word], segment.word_terms[word], segment.word_spans[word])
        for word in segment.stream.unpack()[0].tolist()
    ]


@pytest.mark.parametrize("seed", range(12))
def test_merging_gives_the_arrays_of_a_new_segment(seed):
    rng, parts, live = random.Random(seed), [], []
    for number in range(rng.randrange(1, 5)):
        documents = [random_document(rng, 100 * number + at) for at in range(rng.randrange(1, 70))]
        mask = np.array([at == 0 or rng.random() < 0.7 for at in range(len(documents))])
        parts.append(LiveSegment(segment_of(documents), mask))
        live += [one for one, is_live in zip(documents, mask, strict=True) if is_live]
    joined, fresh = SegmentReader(HeldArrays(*merged(parts, None))), segment_of(live)
    joined.check()
    assert joined.fields == fresh.fields
    for name in SAME:
        assert np.array_equal(joined.file.any_array(name), fresh.file.any_array(name)), name
    assert written(joined) == written(fresh)
    assert Counter(joined.word_counts.tolist()) == Counter(fresh.word_counts.tolist())
    for row in range(len(fresh.values.keys)):
        rows = range(row, row + 1)
        assert sorted(joined.values.docs(rows)) == sorted(fresh.values.docs(rows))


def test_a_merge_analyses_nothing(make, monkeypatch):
    index = make("solar panels")
    index.add([{"id": "b", "text": "solar storage"}])
    monkeypatch.setattr(builder.SegmentBuilder, "extend", None)
    index.compact()
    assert (index.info()["segments"], index.search('"solar storage"').ids) == (1, ["b"])


def test_a_count_survives_that_outgrows_the_bits_that_many_runs_leave_it(make):
    index = make({"text": "solar " * 70_000 + "wind", "tags": ["a"] * 70_000})
    assert "70000 in text" in str(index.search("solar", pipeline="bm25")[0].explain())
