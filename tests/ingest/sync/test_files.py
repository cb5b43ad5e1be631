"""Every file is a document: its name, place, kind, date and title, and its problems."""

import os

import pytest
import samples

pytestmark = pytest.mark.contract

FILES = {
    "Filings/3M_2018_10K.pdf": b"broken",
    "Hardware/OBCI_V3-1_D_BOM.dwg": b"\0",
    "Finance/ExpenseReport.numbers": b"\0",
    "Finance/budget2025.xlsx": samples.workbook(one=[["rent", 900]]),
    "Finance/cashflows.xlsx": samples.workbook(one=[["rent", 12]]),
    "Notes/cashflows.md": "---\ntype: memo\ndate: 2001-03-04\n---\nOn cashflows.xlsx, the budget",
    "Notes/plan.txt": "The budget, the budget spreadsheet, and our expenses",
}


@pytest.fixture
def drive(make, folder):
    for year, (name, content) in enumerate(FILES.items(), 40):
        os.utime(folder.write(name, content), (0, year * 365.25 * 86_400 + 10**6))
    (index := make()).sync(folder)
    return index


def test_a_file_is_found_by_its_name_folders_and_kind(drive):
    for query, name in {
        "3M 10K": "3M_2018_10K.pdf",
        "filings 2018": "3M_2018_10K.pdf",
        "obci bom": "OBCI_V3-1_D_BOM.dwg",
        "expense report": "ExpenseReport.numbers",
        "budget 2025": "budget2025.xlsx",
        "finance budget spreadsheet": "budget2025.xlsx",
        "Cashflows.XLSX": "cashflows.xlsx",
        "march 2001": "cashflows.md",
    }.items():
        assert drive.view().search(query).ids[0].endswith(name), query


def test_a_file_is_filtered_by_its_type_and_sorted_by_its_date(drive):
    for query, count in {
        "type:pdf": 1,
        "filetype:XLSX": 2,
        "rent type:spreadsheet": 2,
        "ext:.dwg": 1,
        "ext:md": 1,
        "ext:markdown": 0,
        "type:memo": 1,
        "budget -type:txt": 2,
        "size:<2": 2,
        "modified:2010": 1,
    }.items():
        assert drive.search(query).total == count, query
    assert drive.search("", filter="type:pdf").total == 1
    own, *others = drive.search("", sort="date").ids
    assert (own, others) == ("Notes/cashflows.md", [name for name in FILES if name != own])


@pytest.mark.local
def test_a_whole_name_comes_first_however_many_files_match_better(make, folder):
    for number in range(150):
        folder.write(f"report {number}.txt", f"report txt {number} " * 5)
    folder.write("old/report.txt", " ".join(f"w{number}" for number in range(5000)))
    (index := make()).sync(folder)
    pages = [index.search("report.txt", 60, offset=start).ids for start in (0, 60, 120)]
    assert pages[0][0] == "old/report.txt" and len({id for page in pages for id in page}) == 151
    hit = index.search("report.txt")[0]
    assert hit.explain().value == pytest.approx(hit.score)


def test_a_shared_or_automatic_title_gives_way(make, folder):
    for name in ("Roofs", "Walls"):
        folder.write(f"{name[0]}.html", f"<title>Intranet</title><h1>{name}</h1>")
    folder.write("doors.html", "<title>Intranet</title>Oak")
    folder.write("minutes.pdf", samples.pdf(["x"], title="Microsoft Word - Document1"))
    for number in range(3):
        folder.write(f"{number}.eml", samples.mail("Lunch", f"At {number}"))
    (index := make()).sync(folder)
    assert sorted(page["title"] for page in index) == [
        *["Lunch"] * 3,
        "Roofs",
        "Walls",
        "doors",
        "minutes",
    ]


def test_wiki_links_lead_to_a_page_in_any_folder(make, folder):
    folder.write(
        "Daily/a.md", '---\nwith: "[[Ida Marsh]]"\n---\nSee [[bees#Hives|the hives]], [[none]]'
    )
    folder.write("People/Ida Marsh.md", "A keeper")
    folder.write("Bees.md", "Buzz")
    (index := make()).sync(folder)
    assert index.get("Daily/a.md")["links"] == ["People/Ida Marsh.md", "Bees.md"]
    assert index.get("Bees.md")["anchor_text"] == ["the hives"]


def test_a_problem_is_listed_until_it_is_mended_and_reported_as_new_once(make, folder):
    file, index = folder.write("a.pdf", "broken"), make()
    first, problems, second = index.sync(folder), index.problems(), index.sync(folder)
    assert [problem[:2] for problem in problems] == [(str(folder), "a.pdf")]
    assert "cut short" in problems[0].cause and index.problems() == problems
    assert (first.repeated, second.repeated) == (set(), set(first.failed))
    file.write_bytes(samples.pdf(["mended"]))
    assert (index.sync(folder).added, index.problems()) == (1, [])
    file.write_text("broken again")
    index.sync(folder), index.sync(folder)
    assert len(index.problems()) == 1
    file.unlink()
    index.sync(folder)
    assert index.problems() == []


def test_a_file_with_no_text_keeps_its_restriction_when_it_is_moved(make, folder):
    index = make()
    index.sync(folder.write("board/plans.dwg", bytes(range(200))).parent, access="board")
    folder.write("open/a.txt", "menu")
    index.sync(folder / "open", access="public")
    (folder / "board/plans.dwg").rename(folder / "open/drawing.dwg")
    index.sync(folder / "open")
    assert [page["id"] for page in index.view()] == ["a.txt"]
