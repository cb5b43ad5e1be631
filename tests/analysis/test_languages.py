import numpy as np
import py3langid
import pytest
from reference import found

import findry
from findry.analysis.langid import language_model, prepared

pytestmark = pytest.mark.contract

SENTENCES = {
    "en": "The children were playing in the gardens behind the old houses all afternoon",
    "de": "Die Kinder spielten den ganzen Nachmittag in den Gärten hinter den alten Häusern",
    "fr": "Les enfants jouaient tout l'après-midi dans les jardins derrière les vieilles maisons",
    "es": "Los niños jugaban toda la tarde en los jardines detrás de las casas antiguas",
    "pt": "As crianças brincavam nos jardins e pediram informações sobre as casas antigas",
    "ru": "Дети весь день играли в садах за старыми домами на окраине города",
    "tr": "Çocuklar bütün öğleden sonra eski evlerin arkasındaki bahçelerde oynadılar",
    "ja": "子供たちは午後ずっと古い家の裏の庭で遊んでいました",
    "ko": "아이들은 오후 내내 오래된 집 뒤의 정원에서 놀고 있었습니다",
    "th": "เด็กๆเล่นอยู่ในสวนหลังบ้านเก่าตลอดทั้งบ่าย",
    "vi": "Những đứa trẻ chơi trong vườn phía sau những ngôi nhà cũ suốt buổi chiều",
}


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    index = findry.create(tmp_path_factory.mktemp("mixed"))
    index.add({"id": code, "text": text} for code, text in SENTENCES.items())
    return index


def test_the_kernel_scores_as_py3langid_does():
    model = language_model()
    for code, text in SENTENCES.items():
        ours = dict(zip(model.codes, model.scores([prepared(text)])[0], strict=True))
        theirs = dict(py3langid.rank(text.lower()))
        gaps = [(ours[code] - ours[other], theirs[code] - theirs[other]) for other in ("it", "nl")]
        assert np.allclose(*zip(*gaps, strict=True), rtol=0.05)


@pytest.mark.parametrize("code", SENTENCES)
def test_each_document_gets_its_language(mixed, code):
    assert mixed.search("", filter=f"lang:{code}").ids == [code]


@pytest.mark.parametrize(
    ("query", "code"),
    [
        ("garden", "en"),
        ("Haus", "de"),
        ("maison", "fr"),
        ("midi", "fr"),
        ("antiguo", "es"),
        ("informacoes", "pt"),
        ("informação", "pt"),
        ("сад", "ru"),
        ("bahçe", "tr"),
        ("庭", "ja"),
        ("정원", "ko"),
        ("สวน", "th"),
        ("vuon", "vi"),
    ],
)
def test_a_query_is_analysed_in_every_language_that_is_held(mixed, query, code):
    assert mixed.search(query, typos="off")[0].id == code


def test_lang_auto_keeps_to_the_language_of_the_query(mixed):
    assert {"es", "pt"} <= set(mixed.search("casas").ids)
    assert mixed.search("los niños en las casas lang:auto").ids == ["es"]
    assert mixed.search("as crianças nas casas", filter="lang:auto").ids == ["pt"]


def test_a_short_text_takes_the_main_language_whichever_came_first(make):
    index = make("Gift", language=None)
    assert index.info()["languages"] == {"en": 1}
    index.add({"id": str(number), "text": SENTENCES["de"]} for number in range(3))
    assert index.info()["languages"] == {"de": 4}


def test_a_documents_own_lang_overrides_the_index_and_detection(make):
    index = make({"text": "Häusern", "lang": "de-AT"}, SENTENCES["de"], language="en")
    assert found(index, "Haus", typos="off") == "a"
    assert found(index, "", filter={"lang": "German"}) == "a"


def test_a_lang_that_names_no_language_is_still_a_filter(make):
    assert (
        found(make({"text": "sorting lists", "lang": "python"}, "sort"), "sort lang:python") == "a"
    )


def test_a_wrong_language_neither_hides_a_document_nor_lifts_it(make):
    others = [f"the report on the harbour number {number}" for number in range(20)]
    index = make({"text": "the the the running report", "lang": "fi"}, "the solar panel", *others)
    assert index.search("running").ids == ["a"]
    assert index.search("the solar")[0].id == "b"
    hits = {hit.id: hit.score for hit in index.search("report", 30)}
    assert hits["a"] < 1.2 * hits["c"]


def test_an_arabic_word_is_found_behind_and_the(make):
    assert found(make("البيت والمدرسة", language="ar"), "مدرسة", typos="off") == "a"


def test_lemmas_find_irregular_forms(make):
    assert found(make("three blind mice"), "mouse", typos="off") == ""
    assert (
        found(make("three blind mice", settings='language = "en"\nlemmas = true'), "mouse") == "a"
    )


def test_an_unknown_language_is_refused_before_anything_is_made(tmp_path):
    with pytest.raises(findry.UsageError, match='Did you mean "german"'):
        findry.create(tmp_path / "new", language="germn")
    assert not (tmp_path / "new").exists()
