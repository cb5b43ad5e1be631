import pytest
from hypothesis import given
from hypothesis import strategies as st

from findry.analysis._sentences import Sentences, whole_sentences
from findry.analysis._word_bounds import word_bounds


def cut(text, budget=50):
    return [text[start:end] for start, end in Sentences(text, 0, len(text), budget)]


@pytest.mark.parametrize(
    "sentences",
    [
        ["It rained. ", "Did it? ", '"Yes!" ', "We left."],
        ["Dr. J. Smith paid 3.5 million, e.g. in Fig. 2. ", "He went to Rome. ", "Then home."],
        ["sales rose by 4 % . ", "costs fell ."],
        ["A line that was wrapped because it had grown too long for\nIda and her page. ", "Next."],
        ["Heading\n", "The text begins\nand goes on.\n\n", "a new paragraph"],
        ["item\tcount\n", "twine\t12\n", "nails\t300"],
        ["To pack, in any order that you happen to like best:\n", "- boots\n", "- a map"],
        ["今日は雨です。", "明日は晴れ。", "図書館へ行く"],
    ],
)
def test_text_is_cut_at_sentences_rows_and_items(sentences):
    assert cut("".join(sentences)) == [sentence.strip() for sentence in sentences]


def test_a_sentence_over_the_budget_is_cut_at_its_clauses():
    assert cut("one two three, four five six, seven. Eight.", 4) == [
        "one two three,",
        "four five six,",
        "seven.",
        "Eight.",
    ]


def test_a_stretch_is_widened_to_whole_sentences():
    text = "First one here. Second one here. Third one here. Fourth."
    assert text[slice(*whole_sentences(text, 24, 36, 0, 99))] == "Second one here. Third one here."


@given(st.text("ab. ,\n\t図。", max_size=80), st.integers(1, 9), st.integers(-5, 90))
def test_sentences_keep_every_character_and_fit_the_budget(text, budget, position):
    pieces = cut(text, budget)
    assert "".join("".join(pieces).split()) == "".join(text.split())
    assert all(0 < len(word_bounds(piece, 0, 99)[0]) <= budget + 1 for piece in pieces)
    start, end = whole_sentences(text, position, position + 5, 0, len(text))
    assert 0 <= start <= min(max(position, 0), len(text)) <= end <= len(text)
