import re
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from findry.analysis._intern import Interner
from findry.analysis._tokens import tokenise
from findry.analysis._word_bounds import word_bounds
from findry.analysis.languages import _STEMMERS, analyzer_for
from findry.analysis.normalization import fold_accents, normalize


def pieces(text):
    """Wholes are shown in brackets."""
    return " ".join(
        f"[{text[start:end]}]" if span else text[start:end] for start, end, span in tokenise(text)
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", ""),
        ("Solar, storage!", "Solar storage"),
        ("C C++ C# F#. a+b", "C C++ C# F# a b"),
        ("Notepad++", "[Notepad++] Notepad"),
        ("__init__", "[__init__] init"),
        ("get_user_name()", "[get_user_name] get user name"),
        ("HTTPServer URLs", "[HTTPServer] HTTP Server URLs"),
        ("JavaScript-based", "[JavaScript-based] [JavaScript] Java Script based"),
        ("e-mail - dash--dash", "[e-mail] e mail dash dash"),
        ("it's we'll DON'T", "it's we'll DON'T"),
        ("l’avion 'quoted'", "[l’avion] l avion quoted"),
        ("3.11 end.Next", "[3.11] 3 11 end Next"),
        ("1,000 1,2", "[1,000] 1 000 1 2"),
        ("U.S.A.", "[U.S.A] U S A"),
        ("हिन्दी भाषा", "हिन्दी भाषा"),
        ("図書館で", "[図書] 図 [書館] 書 [館で] 館 で"),
        ("ป่าปู", "[ป่าปู] ป่า ปู"),
        ("iPhone手机", "[iPhone] i Phone [手机] 手 机"),
        ("🎒compass", "🎒 compass"),
    ],
)
def test_text_splits_into_wholes_and_parts(text, expected):
    assert pieces(text) == expected


@given(st.text("abcxyzé \n!?()"))
def test_plain_words_are_what_a_regular_expression_finds(text):
    assert pieces(text).split() == re.findall(r"\w+", text)


@given(st.lists(st.text("aZé9_-'.,+# 京ปู\U00020000"), max_size=20))
def test_interned_words_are_the_tokens_with_all_ascii_but_acronyms_in_lower_case(texts):
    interner = Interner()
    interner.extend(texts, [0] * len(texts), {})
    words = interner.words()[0].split("\n")
    expected = [
        word if re.fullmatch("Z{2,4}", word := text[start:end]) else word.encode().lower().decode()
        for text in texts
        for start, end, _ in tokenise(text)
    ]
    assert [words[number] for number in interner.tokens()] == expected


def test_a_chunk_tokenises_alone_as_it_did_in_its_text():
    text = "get_user e-mail 図書館で勉強します plain words " * 200
    interner = Interner()
    interner.extend([text], [0], {0: np.array([17, 900], np.uint32)})
    _, characters, firsts = interner.chunks()
    tokens = tokenise(text)
    assert len(characters) > 20
    for character, first in zip(characters, firsts, strict=True):
        alone = tokenise(text[character:])[:5] + np.array([character, character, 0])
        assert alone.tolist() == tokens[first : first + 5].tolist()


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("CAFÉ", "cafe"),
        ("cafe\u0301", "cafe"),
        ("Straße", "strasse"),
        ("İskele", "iskele"),
        ("ılık", "ilik"),
        ("ﬁnancial", "financial"),
        ("Ｗｉｄｅ", "wide"),
        ("𝐁𝐨𝐥𝐝", "bold"),
        ("co\u00adoperate", "cooperate"),
        ("Łódź", "lodz"),
        ("œuvre", "oeuvre"),
        ("ΟΔΌΣ", "οδοσ"),
        ("ёлка", "елка"),
        ("مَدْرَسَة", "مدرسه"),
        ("٢٠٢٤", "2024"),
        ("שָׁלוֹם", "שלום"),
        ("ｶﾞｽ", "ガス"),
        (unicodedata.normalize("NFD", "한국"), "한국"),
    ],
)
def test_every_way_of_writing_a_word_folds_alike(written, plain):
    assert fold_accents(normalize(written)) == plain


@pytest.mark.parametrize(
    ("one", "other"), [("ปู", "ปี"), ("か", "が"), ("мой", "мои"), ("कल", "काल")]
)
def test_marks_that_make_another_letter_are_kept(one, other):
    assert fold_accents(normalize(one)) != fold_accents(normalize(other))


def test_terms_name_their_language_and_keep_stop_words_apart():
    words = ["willing", "will", "museum's", "e-mail", "1-2", "cafés"]
    expected = ["will/en", "will/en/stop", "museum/en", "email/en", "1-2/en", "cafe/en"]
    assert analyzer_for("en").terms(words) == expected


@pytest.mark.parametrize("code", _STEMMERS)
def test_every_snowball_language_has_stop_words(code):
    rules = analyzer_for(code)
    assert len(rules.stop_words) >= 30
    assert all(term.endswith(f"/{code}/stop") for term in rules.terms(sorted(rules.stop_words)))


@given(
    st.text("ab \n\xa0図書ก\u0e31\u3099") | st.just("x" * 200),
    st.integers(0, 9),
    st.integers(0, 250),
)
def test_a_budget_counts_words_as_its_pattern_does(text, low, high):
    pattern = re.compile("[図書ก\u0e31\u3099]{1,2}[\u0e31\u3099]*|[abx]{1,80}")
    spans = [word.span() for word in pattern.finditer(text, low, high)]
    assert list(zip(*word_bounds(text, low, high), strict=True)) == spans
    assert word_bounds(text, low, high, 2)[0] == [start for start, _ in spans[:2]]
