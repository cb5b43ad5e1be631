import random
from itertools import pairwise

import pytest
from reference import marked
from samples import WordEmbedder

pytestmark = pytest.mark.contract

FILLER = "Nothing of note happens in this sentence at all. " * 150


def paged(*pages, **fields):
    starts = [sum(len(page) + 2 for page in pages[:at]) for at in range(len(pages))]
    sections = [{"start": start, "page": page} for page, start in enumerate(starts, 1)]
    return {"text": "\n\n".join(pages), "sections": sections, **fields}


def test_a_good_passage_beats_a_poor_one_of_a_better_document(make):
    scattered = FILLER.join(["Solar. ", "Storage. ", "Costs. "] * 4)
    index = make(scattered, f"{FILLER * 9}Solar storage costs fell. {FILLER * 9}", "Potatoes")
    assert index.search("solar storage costs").ids[0] == "a"
    assert index.passages("solar storage costs", 1, 30)[0].id == "b"


def test_a_word_that_is_all_over_a_document_counts_for_little(make):
    text = (
        "Acme sold things this year. " * 400 + "Goodwill was written off. " + "Acme is Acme. " * 9
    )
    (passage,) = make(text, "goodwill", "goodwill too").passages(
        "acme goodwill", 1, 5, filter={"id": "a"}
    )
    assert passage.text == "Goodwill was written off."


def test_among_similar_reports_the_name_picks_the_year(make, folder):
    generator = random.Random(0)
    for company in ("Norvik", "Altamira", "Osmond"):
        for year in range(2016, 2023):
            spent = f"Capital expenditure was {generator.randrange(900)} million in {year}, "
            spent += f"against {generator.randrange(900)} in {year - 1} and less in {year - 2}. "
            pages = [
                f"{company} report. ",
                FILLER[: generator.randrange(4000, 7000)],
                spent,
                FILLER,
            ]
            folder.write(f"{company}_{year}_10K.txt", "\n\n".join(pages))
    index = make()
    index.sync(folder)
    for company, year in (("Osmond", 2018), ("Norvik", 2021)):
        question = f"What was the FY{year} capital expenditure of {company}?"
        first, *others = index.passages(question, syntax=False)
        assert (first.id, "Capital expenditure" in first.text) == (
            f"{company}_{year}_10K.txt",
            True,
        )
        assert len({passage.id for passage in others}) > 1


@pytest.mark.parametrize(
    "entry", ["{} . . . . . . {}", "{}\t{}", "{} {}", "{}, {}", "{}, {}, 98–99"]
)
def test_contents_and_indexes_lose_to_the_text_that_they_point_to(make, entry):
    terms = ["Heat", "Heat pumps", "Heat pump sizing", "Pumps", "Sizing", "Tanks"]
    listed = "\n".join(entry.format(term, 10 + at) for at, term in enumerate(terms))
    text = f"{FILLER[:490]}For sizing, a pump should match the heat that the house loses."
    index = make(paged(listed, FILLER, text, FILLER, listed))
    assert index.passages("heat pump sizing")[0].page == 3
    assert index.search("heat pump sizing")[0].snippet.section.page == 3


def test_a_table_of_figures_is_not_taken_for_contents(make):
    table = "Staff 120\nHeat pumps 40\nVans 7\nDepots 3\nTanks 19"
    index = make(paged(f"{FILLER}A pump. {FILLER[:490]}Some heat.", table))
    assert index.passages("heat pumps")[0].page == 2


def test_a_page_that_the_question_names_comes_first(make):
    index = make(paged("The chart of sales.", "Rainfall by month.", "A chart, and a chart."))
    assert index.passages("what does the chart on page 2 show", syntax=False)[0].page == 2


def test_a_passage_is_whole_sentences_with_its_offsets_and_fields(make):
    text = " ".join(
        f"Sentence {at} is about {'otters' if at == 700 else 'rain'}." for at in range(999)
    )
    document = {"id": "a", "title": "River", "body": text, "year": 2020, "tags": ["x"]}
    (passage,) = make(document).passages("otters", words=27)
    assert passage.text == " ".join(text.split()[698 * 5 : 703 * 5])
    assert text[passage.start : passage.end] == passage.text
    assert passage.fields == {"id": "a", "title": "River", "year": 2020, "tags": ["x"]}


def test_a_passage_of_a_list_says_which_item_it_is(make):
    (passage,) = make({"text": ["Rain.", "More rain.", "Otters."]}).passages("otters")
    assert (passage.field, passage.item, passage.start, passage.end) == ("text", 2, 0, 7)


def test_a_phrase_is_found_and_marked_far_into_a_book(make):
    text = f"{'The map is old. An island is near. ' * 900}See the island map of Skye. {FILLER}"
    (passage,) = make(text).passages('"island map" skye', 1, 20)
    assert marked(passage) == ["island", "map", "Skye"]


def test_passages_of_short_documents_come_in_the_order_of_their_hits(make):
    index = make(*(f"{'solar ' * count}power {'and more ' * (9 - count)}" for count in range(1, 9)))
    ids = index.search("solar power").ids
    assert [passage.id for passage in index.passages("solar power", 8)] == ids
    assert [passage.id for passage in index.passages("solar power", 3, offset=2)] == ids[2:5]


def test_hidden_documents_leave_no_trace_in_passages(make):
    books = [
        f"{FILLER}Solar is here. {FILLER}Storage is {word}. {FILLER}" for word in ("in", "out")
    ]
    hidden = {"text": "Solar panels everywhere. " * 999, "access": "board"}
    alone = make(*books).passages("solar storage", words=9)
    assert make(*books, hidden).view().passages("solar storage", words=9) == alone


def test_meaning_and_words_both_count(make):
    paragraphs = [" ".join([word] * 40) + "." for word in ("butter", "rocket", "oven") * 20]
    paragraphs[31] = "rocket " * 38 + "code7 orbit."
    index = make("\n\n".join(paragraphs), embedder=WordEmbedder())
    first, second = index.passages("rocket code7", 2, 40)
    assert (first.text, second.text) == (paragraphs[31], paragraphs[1])


PIECES = ["solar", "wind", "the", "End.", "e-mail", "図書館。", "\n", "\n\n", "\t", "7\n", "x" * 99]


@pytest.mark.local
@pytest.mark.parametrize("seed", range(40))
def test_passages_of_any_text_are_where_they_say_and_keep_apart(make, no_fsync, seed):
    rng = random.Random(seed)
    text = " ".join(rng.choices(PIECES, k=rng.choice([1, 30, 3000])))
    starts = sorted(rng.sample(range(len(text) + 9), rng.choice([0, 1, 6])))
    sections = [{"start": start, "page": page} for page, start in enumerate(starts, 1)]
    embedder = WordEmbedder() if seed % 3 == 0 else None
    index = make({"title": "Solar", "text": text, "sections": sections}, embedder=embedder)
    query = rng.choice(["solar wind", '"solar wind" the', "図書", "email", "page 2 wind", "sol*"])
    words, passages = rng.choice([1, 7, 200]), []
    for passage in index.passages(query, 9, words):
        assert passage.text == index.get("a")[passage.field][passage.start : passage.end]
        assert 0 < len(passage.text.split()) <= words
        assert all(0 <= start < end <= len(passage.text) for start, end in passage.highlights)
        passages += [(passage.start, passage.end)] * (passage.field == "text")
    assert not any(start < cut < end for start, end in passages for cut in starts)
    assert all(one[1] <= other[0] for one, other in pairwise(sorted(passages)))
    assert all(hit.snippet.text for hit in index.search(query))
