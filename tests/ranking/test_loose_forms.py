"""Codes, joined and partial words: found however they are written, but below what was typed."""

import random
import string

import pytest
from reference import found, marked
from samples import WordEmbedder

import findry

pytestmark = pytest.mark.contract

PAIRS = [  # what is typed, and how a document writes it
    ("ISO 27001", "ISO27001"),
    ("ISO27001", "ISO 27001"),
    ("sha", "SHA256"),
    ("2018", "FY2018"),
    ("FY2018", "2018"),
    ("v4.12.3", "4.12.3"),
    ("4820", "HX4820"),
    ("TPD4E1B06", "TPD4E1B06DCKR"),
    ("020-7946-0321", "0207 946 0321"),
    ("nl20 test 0412 9384 75", "NL20TEST0412938475"),
    ("healthcheck", "health check"),
    ("time sheet", "timesheet"),
    ("Müller", "Mueller"),
    ("Koeln", "Köln"),
    ("החוזה", "חוזה"),
]


def numbered(*texts, **fields):
    return [{"id": id, "text": text, **fields} for id, text in zip("abcdefgh", texts, strict=False)]


@pytest.mark.parametrize(("typed", "written"), PAIRS)
def test_a_looser_form_is_found_marked_and_explained_below_the_typed_one(make, typed, written):
    index = make(*numbered(f"{written} and {written}", "other things", "more things"))
    (hit,) = index.search(typed)
    assert " ".join(marked(hit.snippet)) == f"{written} {written}"
    assert hit.explain().value == pytest.approx(hit.score, rel=1e-4)
    assert any(note in str(hit.explain()) for note in (", as ", " or as ", ', for "'))
    filler = " ".join(f"filler{letter}" for letter in string.ascii_lowercase * 20)
    index.add([{"id": "typed", "text": f"{filler} {typed}"}, {"id": "z", "title": written}])
    first, *others = index.search(typed).ids
    assert (first, sorted(others)) == ("typed", ["a", "z"])


@pytest.mark.parametrize(("typed", "written"), [*PAIRS, ("kuber", "Kubernetes")])
def test_no_exclusion_filter_or_phrase_is_wider(make, typed, written):
    index = make(*numbered(f"report {written}"))
    assert found(index, f'report NOT "{typed}"') == found(index, f"report NOT ({typed})") == "a"
    assert found(index, "report", filter=f'text:"{typed}"') == found(index, f'"{typed}"') == ""


@pytest.mark.parametrize(("typed", "written"), PAIRS[:4] + PAIRS[-5:])
def test_a_hidden_document_gives_no_form(make, typed, written):
    open_documents = numbered(f"{typed} here", "other things")
    index = make(*open_documents, {"id": "hidden", "text": written, "access": "board"})
    seen, alone = (one.search(typed) for one in (index.view(), make(*open_documents)))
    assert (seen.ids, seen.scores) == (alone.ids, pytest.approx(alone.scores))


def regrouped(code, rng):
    return "".join(letter + rng.choice(["", "", "", "", " ", "-", "."]) for letter in code).strip(
        " -."
    )


def test_any_regrouping_finds_a_code_above_one_with_another_digit(make, backend):
    rng, codes, documents = random.Random(0), [], []
    for number in range(60 if backend == "local" else 8):
        letters = "".join(rng.choices(string.ascii_uppercase, k=rng.randint(0, 3)))
        digits = "".join(rng.choices(string.digits, k=rng.randint(8, 12)))
        place = rng.randrange(len(digits))
        other = f"{digits[:place]}{(int(digits[place]) + 1) % 10}{digits[place + 1 :]}"
        codes.append(code := letters + digits + rng.choice(["", "X", "KR"]))
        documents.append({"id": number, "text": f"Order number {regrouped(code, rng)} shipped"})
        documents.append(
            {"id": f"not {number}", "text": regrouped(code.replace(digits, other), rng)}
        )
    index = make(*documents)
    for number, code in enumerate(codes):
        for query in (code, regrouped(code, rng), regrouped(code.lower(), rng)):
            assert index.search(query).ids[:1] == [str(number)], query


def test_a_short_number_is_never_taken_for_another(make):
    index = make(*numbered("12.5", "19880", "1 25"))
    assert found(index, "125") == found(index, "1988") == ""


def test_a_host_and_a_dotted_name_are_one_word_and_also_their_parts(make):
    index = make(
        *numbered("Runs Node.js on git.mill.example", "A node of the mill, for example, in git")
    )
    assert found(index, "nodejs") == "a"
    assert index.search("git.mill.example").ids == ["a", "b"]


def test_capitals_make_a_word_of_a_stop_word_but_a_phrase_ignores_them(make):
    index = make(*numbered("WHO guidance on masks", "Guidance: who is in", "TERMS OF THE LEASE"))
    assert index.search("WHO guidance").ids == ["a", "b"]
    assert (found(index, "WHO"), found(index, "who")) == ("a", "ab")
    assert found(index, '"terms of the lease"') == "c"


def test_parts_of_compounds_are_found_only_in_languages_that_have_them(make):
    german = numbered(
        "Der Mietvertrag endet", "Die Miete steigt", "Ein Vertrag zur Pacht", lang="de"
    )
    index = make(*german, {"id": "e", "text": "a manifestation at the station", "lang": "en"})
    index.add([{"id": "f", "text": "another manifestation", "lang": "en"}])
    assert index.search("Vertrag").ids == ["c", "a"]
    assert (found(index, "Pachtvertrag"), found(index, "station")) == ("c", "e")


def test_a_flag_is_one_emoji_and_a_skin_tone_makes_no_other(make):
    index = make(*numbered("Off to 🇩🇪🇫🇷", "Off to 🇪🇩", "Well done 👍🏽"))
    assert (found(index, "🇩🇪"), found(index, "👍")) == ("a", "c")


def test_the_earlier_words_choose_a_completion(make):
    index = make(*numbered("parental leave", "at least", "least of all", "leap for parental joy"))
    assert index.complete("lea")[0] == "least"
    assert index.complete("parental lea") == ["parental leave", "parental leap", "parental least"]


@pytest.mark.local
def test_a_code_keeps_its_rank_with_embeddings(tmp_path):
    index = findry.create(tmp_path / "index", "en", embedder=WordEmbedder())
    others = [{"id": number, "text": f"INV 2023 03 invoice {number}"} for number in range(30)]
    index.add([*others, {"id": "it", "text": "beeswax " * 50 + "INV/2023/03/0008"}])
    for query in ("INV/2023/03/0008", "invoice INV/2023/03/0008"):
        assert index.search(query).ids[0] == "it"
