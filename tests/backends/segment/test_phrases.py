"""Phrases and required words on lists of many blocks, against plain Python."""

import random

import pytest
from reference import zipf_documents

import findry

DOCUMENTS, random_text = zipf_documents(3000, seed=3, vocabulary=60)


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    index = findry.create(tmp_path_factory.mktemp("phrases"), "en")
    index.add({"id": one["id"], "text": one["text"]} for one in DOCUMENTS)
    return index


@pytest.mark.parametrize("seed", range(30))
def test_the_pair_filter_loses_no_phrase_and_pruning_no_hit(index, seed):
    rng = random.Random(seed)
    words = rng.choice([one for one in DOCUMENTS if len(one["text"]) > 50])["text"].split()
    phrase = " ".join(words[rng.randrange(3) :][: rng.randrange(2, 6)])
    holders = {one["id"] for one in DOCUMENTS if f" {phrase} " in f" {one['text']} "}
    everything = index.search(f'"{phrase}"', 3000, pipeline="bm25")
    assert (set(everything.ids), everything.total) == (holders, len(holders))
    assert index.search(f'"{phrase}"', 5, pipeline="bm25").ids == everything.ids[:5]


@pytest.mark.parametrize("seed", range(30))
def test_required_optional_and_excluded_words_rank_as_their_parts_do(index, seed):
    first, second, third, fourth = (
        f"w{rank}" for rank in random.Random(seed).sample(range(10, 40), 4)
    )
    allowed = {
        one["id"]
        for one in DOCUMENTS
        if {first, second} <= (words := set(one["text"].split())) and fourth not in words
    }
    by_words = index.search(f"{first} {second} {third}", 3000, pipeline="bm25").ids
    results = index.search(f"+{first} +{second} {third} -{fourth}", pipeline="bm25")
    assert results.ids == [id for id in by_words if id in allowed][:10]
    assert results.total == len(allowed)
