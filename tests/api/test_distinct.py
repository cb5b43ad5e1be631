"""The best hit for each value."""

import pytest

import findry
from findry.cli import main


@pytest.fixture
def index(make, no_fsync):
    index = make()
    for start in (0, 200):  # so that values are shared between segments
        index.add(
            {"id": f"{at:03}", "text": "solar " + "other " * at, "price": -at % 7}
            | ({} if at % 97 == 5 else {"shop": f"shop {at // 60}"})
            | ({"access": "board"} if at % 60 == 0 else {})
            for at in range(start, start + 200)
        )
    return index


@pytest.mark.parametrize(
    "options", [{}, {"pipeline": "bm25"}, {"sort": "price"}, {"filter": "price:>2"}]
)
@pytest.mark.parametrize("is_view", [False, True])
def test_pages_and_totals_agree_with_the_whole_ranking(index, options, is_view):
    reader, firsts = index.view() if is_view else index, {}
    for hit in reader.search("solar", 1000, **options):
        firsts.setdefault(hit.document.get("shop", hit.id), hit.id)
    pages = [reader.search("solar", 3, at, distinct="shop", **options) for at in range(0, 15, 3)]
    assert [id for page in pages for id in page.ids] == list(firsts.values())
    assert {page.total for page in pages} == {len(firsts)}
    assert reader.search_many(["solar"], 3, distinct="shop", **options)[0].ids == pages[0].ids


def test_it_is_an_option_everywhere(index, capsys):
    assert (
        main(["search", "solar", "--distinct", "shop", "--json", "--index", str(index.path)]) == 0
    )
    assert '"total":12' in capsys.readouterr().out.replace(" ", "")
    for field, cause in (("shp", "shop"), ("text", "prose")):
        with pytest.raises(findry.QueryError, match=cause):
            index.search("solar", distinct=field)
