"""A table in a folder, as one document."""

import io

import openpyxl
import pytest
import samples

pytestmark = pytest.mark.contract

ROWS = [["Item", "Shelf", "Access"], ["crème pot", "A1", "staff"], ["tarred rope", "B2", "all"]]


def written(separator, rows=ROWS):
    return "\n".join(separator.join(row) for row in rows) + "\n"


SAVED = {
    "comma.csv": written(","),
    "semicolon.csv": written(";").replace("\n", "\r\n").encode("utf-8-sig"),
    "unicode.csv": written("\t").encode("utf-16"),
    "titled.csv": "Stocktake,,\n\n" + written(","),
    "declared.csv": "sep=|\n" + written("|"),
    "gaps.tsv": written("\t").replace("\ntarred", "\n\t\t\ntarred"),
    "book.xlsx": samples.workbook(Shed=[["Stocktake"], [], *([None, *row] for row in ROWS)]),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_is_one_document_whose_snippet_is_the_row(make, folder, name):
    folder.write(name, SAVED[name])
    (index := make()).sync(folder)
    (hit,) = index.view().search("rope shelf")
    snippet = hit.snippet
    assert (hit.id, len(index), index.problems()) == (name, 1, [])
    assert snippet.text == "Item: tarred rope · Shelf: B2 · Access: all"
    assert [snippet.text[start:end] for start, end in snippet.highlights] == ["rope"]


def test_each_table_of_a_sheet_has_its_own_names_and_merged_cells_fill_their_rows(make, folder):
    book = openpyxl.Workbook()
    tables = [[], ["Region", "Month", "Sold"], ["Fenland", "May", 1], [None, "June", 2], []]
    for row in [*tables, ["Vehicles"], ["Van", "Miles"], ["Flatbed", 900]]:
        book.active.append([None, *row])
    book.active.merge_cells("B3:B4")
    book.save(out := io.BytesIO())
    folder.write("a.xlsx", out.getvalue())
    (index := make()).sync(folder)
    assert index.search("june")[0].snippet.text == "Region: Fenland · Month: June · Sold: 2"
    assert index.search("flatbed")[0].snippet.text == "Van: Flatbed · Miles: 900"


def test_a_table_of_passwords_or_settings_with_a_secret_are_left_out(make, folder):
    folder.write(
        "a.xlsx", samples.workbook(one=[["Logins"], ["Site", "Password"], ["bank", "hunter2"]])
    )
    folder.write("b.ini", "[db]\ndb_password = hunter2\n")
    folder.write("c.json", '{"db": {"password": "hunter2"}}')
    folder.write("d.xml", '<config><add key="Password" value="hunter2"/></config>')
    folder.write("e.p12", "hunter2")
    folder.write("f.csv", "site,password\nbank,\n")
    index = make()
    assert len(index.sync(folder).notes) == 5
    assert [page["id"] for page in index] == ["f.csv"]
