"""Synonyms, WordNet, keywords, and the filters on expansion terms."""

import numpy as np
import pytest

import findry
from findry.analysis.wordnet import wordnet
from findry.query._walks import scored_leaves
from findry.ranking.expand.related_words import mutual_information
from findry.ranking.retrieve.impact import word_similarity
from findry.support.genetic import Evolution

SYNONYMS = (
    'language = "en"\nsynonyms = [["k8s", "Kubernetes"], ["PTO", "paid time off"], '
    '["tv", "television"]]'
)
FILLER = [f"filler{at} words" for at in range(20)]


def searched(index, query, pipeline):
    return set(map(str, scored_leaves(index.search(query, pipeline=pipeline).search.query)))


def test_wordnet_knows_classes_forms_and_neighbours():
    table = wordnet()
    words = ["batteries", "wrote", "beautiful", "quickly", "kubernetes"]
    assert list(map(table.word_class, words)) == ["noun", "verb", "adj", "adv", "noun"]
    assert {"auto", "automobile"} <= set(table.synonyms("cars"))
    assert 0.8 < table.related("car")["motor vehicle"] < 1
    assert table.similarity("dog", "cat") > table.similarity("dog", "invoice")
    assert table.similarity("dog", "kubernetes") is None


def test_word_similarity_and_mutual_information_by_hand():
    assert word_similarity("kitten", "sitting") == pytest.approx(76.9, abs=0.05)
    found = mutual_information(np.array([0.5, 0.25, 0]), np.full(3, 0.5), 0.5)
    assert found == pytest.approx([np.log(2), 0, -np.log(2)])


def test_own_synonyms_match_both_ways_below_the_word_typed(make):
    index = make(
        "kubernetes guide",
        "k8s guide",
        "paid time off",
        "PTO form",
        "time to go off, unpaid",
        "televisions",
        settings=SYNONYMS,
    )
    assert index.search("k8s").ids == ["b", "a"]
    assert index.search("kubernetes").ids == ["a", "b"]
    assert index.search("pto").ids == ["d", "c"]
    assert "d" in index.search("ask for paid time off").ids
    assert index.search("TVs OR tv").ids == ["f"]
    assert index.search('"k8s guide"').ids == index.search("guide -kubernetes").ids == ["b"]
    assert index.search("k8s", pipeline="bm25").ids == ["b"]


@pytest.mark.parametrize(
    "text", ['synonyms = ["a", "b"]', 'synonyms = [["a"]]', '[weights]\nsynonyms = [["a", "b"]]']
)
def test_malformed_synonyms_say_why(make, text):
    with pytest.raises(findry.UsageError, match="synonyms"):
        make(settings=text)


def test_a_soft_field_finds_a_synonym(make):
    index = make({"colour": "cherry red"}, {"colour": "scarlet"}, {"colour": "navy blue"})
    assert index.search("colour:~scarlet", pipeline="fuzzy").ids == ["b", "a"]


def test_keywords_are_nouns_and_verbs_as_written(make):
    text = "Beautiful batteries quickly charged Tesla's cars. The batteries lasted 20 years."
    index = make(text, "cars and years", *FILLER)
    found = index.keywords("a")
    assert found[0] == "batteries" and {"charged", "Tesla's"} <= set(found)
    assert not {"Beautiful", "quickly", "20"} & set(found)
    assert make({"text": "Die Häuser der Stadt", "lang": "de"}).keywords("a") == ["Häuser", "Stadt"]


def test_impact_finds_a_keywords_synonym_at_a_lower_weight(make):
    results = make("automobile repair", "car repair", *FILLER).search("car", pipeline="impact")
    assert (results.ids, results.scores) == (["b", "a"], pytest.approx([1, 0.3]))


def test_wordnet_keeps_only_related_words_that_go_with_the_query(make):
    index = make(
        "car automobile", "car automobile dealer", "automobile", "sedan", "gondola", *FILLER
    )
    assert set(index.search("car", pipeline="wordnet").ids) == {"a", "b", "c"}
    assert make("the doctor is in", *FILLER).search("physician", pipeline="wordnet").ids == ["a"]


def test_the_semantic_filter_drops_terms_far_from_the_query(make):
    index = make(*["dog wolf invoice"] * 3, "wolf", "invoice", *FILLER)
    assert {"wolf", "invoic"} <= searched(index, "dog", "reciprocal")
    assert searched(index, "dog", "semantic-filter") == {"dog", "wolf"}
    assert searched(index, "dog", "genetic") <= {"dog", "wolf"}


def test_evolution_climbs_and_keeps_its_best():
    generator = np.random.default_rng(0)
    evolution = Evolution(
        sum,
        lambda a, b: a[:10] + b[10:],
        lambda a: tuple(np.array(a) ^ (generator.random(20) < 0.05)),
        generator,
    )
    generations = evolution.generations([(False,) * 20] * 20)
    best = [sum(next(generations)[0]) for _ in range(60)]
    assert (best[0], best[-1], best) == (0, 20, sorted(best))
