import datetime
import gzip
import io
import json
import os
import subprocess
import sys
import zipfile

import pytest
import samples

import findry

CLEAN = 'id,title,price,date\n007,Crème brûlée,1250.5,2024-03-31\n17,"Tea, green",3,2024-04-02\n'
EXPECTED = [
    {"id": "007", "title": "Crème brûlée", "price": 1250.5, "date": "2024-03-31"},
    {"id": "17", "title": "Tea, green", "price": 3, "date": "2024-04-02"},
]
LINES = "".join(json.dumps(one, ensure_ascii=False) + "\n" for one in EXPECTED)
SHEET = [
    ["Price list"],
    [],
    ["ID", "Title", "Price", "Date"],
    ["007", "Crème brûlée", 1250.5, datetime.datetime(2024, 3, 31)],
    [17, "Tea, green", 3, datetime.date(2024, 4, 2)],
]
FILES = {
    "clean.csv": CLEAN,
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "utf16.csv": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "cp1252.csv": CLEAN.encode("cp1252"),
    "titled.csv": "Price list,,,\nPrinted today\n\n" + CLEAN.replace("\n17", "\n,,,\n\n17"),
    "padded.csv": CLEAN.replace("id,title,price,date", " ID , Title ,PRICE, Date"),
    "german.csv": (
        "id;title;price;date\n007;Crème brûlée;1.250,50;31.03.2024\n17;Tea, green;3;02.04.2024"
    ),
    "declared.csv": (
        "sep=|\nid|title|price|date\n007|Crème brûlée|1,250.50|3/31/24\n17|Tea, green|3|4/2/24"
    ),
    "named.tsv": (
        "id\ttitle\tprice\tdate\n007\tCrème brûlée\t$1250.5\t31 Mar 2024\n17\tTea, "
        "green\t3\tApril 2, 2024"
    ),
    "labelled.csv": f"Exported:,today,by,Ada\n{CLEAN}Total,,1253.5,",
    "excel.csv": (
        'id,title,price,date\n007,Crème brûlée,１２５０．５,45382\n17.0,"Tea, green" ,3,45384'
    ),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "book.xlsx": samples.workbook(prices=SHEET, hidden=[["id"], ["secret"]]),
    "lines.jsonl": "\n" + LINES.replace("\n", "\r\n\r\n"),
    "lines.json": LINES.encode("utf-16"),
    "lines.jsonl.gz": gzip.compress(LINES.encode()),
    "array.json": json.dumps(EXPECTED, indent=2),
    "wrapped.json": json.dumps({"count": 2, "items": EXPECTED}),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_as_people_save_it_gives_the_same_documents(read, name):
    assert read(name, FILES[name]) == EXPECTED


@pytest.mark.parametrize(
    ("content", "message", "option", "expected"),
    [
        (
            "id,x\n1,03/04/2024\n2,05/06/2024",
            'line 2: "03/04/2024" in column "x"',
            {"date_order": "mdy"},
            "2024-03-04",
        ),
        ("id;x\n1;1.250\n2;3", 'line 2: "1.250" in column "x"', {"decimal": ","}, 1250),
        ('id,x\n1,"1,250"\n2,3', 'line 2: "1,250" in column "x"', {"decimal": ","}, 1.25),
    ],
)
def test_an_ambiguous_column_is_named_and_an_option_settles_it(
    read, content, message, option, expected
):
    with pytest.raises(findry.SourceError, match=f"a.csv, {message} could"):
        read("a.csv", content)
    assert read("a.csv", content, **option)[0]["x"] == expected


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (",fruit\n0,apple\n1,pear", {"column 1": 0, "fruit": "apple"}),
        ("fruit,,qty\napple,x,3\npear,y,4", {"fruit": "apple", "column 2": "x", "qty": 3}),
        ("Report,Q1\na,b,c,d\n1,2\n1,,3", {"a": 1, "b": 2}),
        ("n;due\n(1,50);25/03/2024\non request;TBD\n2-;", {"n": -1.5, "due": "2024-03-25"}),
        ("version,access\n1.10,\n3.10,public", {"version": "1.10", "access": ""}),
    ],
)
def test_an_awkward_table_keeps_its_first_row(read, content, expected):
    first = read("a.csv", content)[0]
    assert first == expected | {"id": first["id"]}


def test_sheets_may_each_number_their_own_rows(read):
    rows = read("a.xlsx", samples.workbook(May=[["ID"], [1]], June=[["ID"], [1]]))
    assert rows == [{"sheet": "May", "id": "1"}, {"sheet": "June", "id": "June#1"}]


def test_json_dates_that_read_two_ways_are_settled_by_the_others(read):
    lines = '{"id": 1, "Created": "02/04/2024"}\n{"id": 2, "Created": "31/03/2024"}'
    assert [one["Created"] for one in read("a.jsonl", lines)] == ["2024-04-02", "31/03/2024"]


def test_codes_stay_text_and_a_clear_column_settles_another(read):
    first, _ = read(
        "a.csv", "zip,due,paid,n,ok\n01234,03/04/2024,31/12/2024,n/a,TRUE\n54321,,,5,false"
    )
    assert first | {"id": ""} == {
        "id": "",
        "zip": "01234",
        "due": "2024-04-03",
        "paid": "2024-12-31",
        "n": "n/a",
        "ok": True,
    }


def test_a_quote_in_a_tab_separated_file_may_be_only_a_quote(read):
    assert [one["text"] for one in read("a.tsv", 'id\ttext\n1\t"Open\n2\t5" nail')] == [
        '"Open',
        '5" nail',
    ]


def test_columns_can_be_named_by_option(read):
    (row,) = read(
        "a.csv",
        "id,SKU,Blurb,Stars\n1,k9,Soft,4",
        id_field="sku",
        text_field="Blurb",
        votes_field="stars",
    )
    assert row == {"original_id": 1, "id": "k9", "text": "Soft", "votes": 4}
    with pytest.raises(findry.SourceError, match='Did you mean "sku"'):
        read("a.csv", "SKU,x\n1,2", id_field="skus")


def test_a_record_without_an_id_keeps_the_one_it_is_given_when_rows_move(read):
    before, after = (
        read("a.csv", "text,n\nx,1\ny,2\ny,2"),
        read("a.csv", "n,text\n2,y\n3,z\n1,x\n2,y"),
    )
    assert len({one["id"] for one in before}) == 3
    assert all(one in after for one in before)


def test_trec_documents(read):
    text = (
        "<DOC>\n<DOCNO> A-1 </DOCNO><HEADLINE>Sun &amp; wind</HEADLINE>\n"
        "<TEXT><P>Power</P></TEXT></DOC>\n"
    )
    assert read("ap890101", text) == [{"id": "A-1", "title": "Sun & wind", "text": "Power"}]


def test_a_beir_folder_gives_its_corpus_and_not_its_queries(make, folder):
    folder.write("corpus.jsonl", '{"_id": "d1", "text": "x", "big": 1208925819614629174706177}')
    folder.write("queries.jsonl", '{"_id": "q1", "text": "x"}')
    folder.write("qrels/test.tsv", "query-id\tcorpus-id\tscore\nq1\td1\t1")
    index = make()
    index.sync(folder)
    assert list(index) == [{"_id": "d1", "text": "x", "big": 2**80 + 1}]


def zip_bomb():
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", bytes(100 * 2**20))
    return out.getvalue()


BAD_FILES = {
    "syntax.jsonl": ('{"id": 1}\n\n{"id": 2,}', "line 3: it is not valid JSON"),
    "scalar.jsonl": ('{"id": 1}\n7', "line 2: a record is an object"),
    "id.jsonl": ('{"id": 1}\n{"id": [2]}', "line 2: an id is a string"),
    "twice.jsonl": (
        '{"id": 1}\n{"id": 2}\n{"id": "1"}',
        'line 3: the id "1" is already used at line 1',
    ),
    "deep.jsonl": ('{"id": 1}\n{"x": ' + "[" * 100_000, "line 2: it is nested too deep"),
    "syntax.json": ('[\n{"id": 1},\n}]', "line 3: it is not valid JSON"),
    "quote.csv": ('id,text\n1,"a\n2,b', "line 2: a quote is never closed"),
    "mixed.csv": ("id,x\n1,31/01/2024\n2,01/31/2024", "line 3: .* the other way round"),
    "cut.jsonl.gz": (gzip.compress(LINES.encode())[:-20], "cut short"),
    "bomb.jsonl.gz": (lambda: gzip.compress(b" " * 2**24) * 200, "over 200 times its size"),
    "bomb.docx": (zip_bomb, "over 200 times its size"),
    "locked.xlsx": (b"\xd0\xcf\x11\xe0" + bytes(100), "encrypted"),
    "locked.pdf": (samples.pdf(["x"], encrypted=True), "encrypted"),
    "cut.pdf": (samples.pdf(["x"])[:200], "cut short"),
    "old.mbox": ("From ada Sun Mar 31 10:00:00 2024\rSubject: x\r\rHi", "bare carriage return"),
    "cut.trec": ("<DOC><DOCNO>1</DOCNO>", "line 1: this <DOC> is never closed"),
    "film.mp4": (b"\xff\xd8", "doesn't read this type"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_is_named_with_its_fault_and_changes_nothing(make, folder, name):
    content, message = BAD_FILES[name]
    index = make("old")
    with pytest.raises(findry.FindryError, match=f"{name}.*{message}"):
        index.sync(folder.write(name, content() if callable(content) else content))
    assert (len(index), index.sources()) == (1, [])


@pytest.mark.parametrize(
    ("rows", "is_kept"),
    [
        ("Shell,380,93\nBP,240,67\nTotal,260,101", True),
        ("Shell,380,93\nBP,240,67\nTotal,620,101", True),
        ("Shell,0,0\nTotal,0,0", True),
        ("Shell,380,93\nBP,240,67\nTotal,620,160", False),
        ("Shell,0.33,1.4\nBP,0.33,1.4\nTOTAL:,0.67,3", False),
    ],
)
def test_a_last_row_is_left_out_only_if_it_holds_the_sums(read, rows, is_kept):
    documents = read("oil.csv", f"company,sales,staff\n{rows}")
    assert len(documents) == rows.count("\n") + is_kept


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_large_table_whose_first_accent_comes_late_is_read_right(read, encoding):
    last = "Les élèves ont goûté la crème brûlée"
    rows = "".join(f"{number},{'plain words ' * 50}\n" for number in range(1000))
    documents = read("a.csv", f"id,text\n{rows}last,{last}\n".encode(encoding))
    assert [row["text"] for row in documents if row["id"] == "last"] == [last]


UNDER_A_CAP = """
import resource, sys, findry
index = findry.create(sys.argv[1], "en")
index.add([{"id": "first", "text": "small"}])
resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
for size, field in ((129, "text"), (129, "url"), (127, "url")):
    try:
        print(index.add([{"id": "big", field: "x" * size * 2**20}]))
        print(len(index.get("big")[field]) >> 20)
    except findry.LimitError as error:
        print("128 MiB" in str(error))
"""


@pytest.mark.local
def test_a_document_near_the_limit_crashes_nothing_under_a_memory_cap(tmp_path):
    command = [sys.executable, "-c", UNDER_A_CAP, tmp_path / "index"]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    printed = subprocess.run(command, env=environment, capture_output=True, text=True).stdout
    assert printed.split() == ["True", "True", "1", "127"]


@pytest.mark.local
def test_a_cell_past_the_limit_is_refused_as_that(read):
    with pytest.raises(findry.LimitError, match="line 2: the row is over 128 MiB"):
        read("a.csv", b"id,text\n1," + b"x" * 129 * 2**20)


@pytest.mark.parametrize(
    ("rows", "note", "expected"),
    [
        ("1,2\n2,3,4\n3,4", "line 3: it has 3 cells", [("1", 2), ("2", 3), ("3", 4)]),
        (",m2\n1,2.5\n2,3", "line 2: it holds units", [("1", 2.5), ("2", 3)]),
        ("1,2\n1,3", 'line 3: the id "1" is taken', [("1", 2), ("1 (2)", 3)]),
        ("1,n/a\n2,3", None, [("1", "n/a"), ("2", 3)]),
        (
            "1,31/01/2024\n2,01/30/2024\n3,29/01/2024",
            'line 3: "01/30/2024" has its day and month the other way',
            [("1", "2024-01-31"), ("2", "01/30/2024"), ("3", "2024-01-29")],
        ),
    ],
)
def test_an_odd_row_costs_a_note_and_not_the_file(make, folder, rows, note, expected):
    index = make()
    notes = index.sync(folder.write("a.csv", f"id,x\n{rows}")).notes
    assert [(row["id"], row["x"]) for row in index] == expected
    assert [one.message.startswith(note) for one in notes] == [True] * bool(note)
    assert len(index.problems()) == len(notes)


def test_a_row_whose_access_may_have_slipped_is_hidden(make, folder):
    index = make()
    index.sync(folder.write("a.csv", "id,x,access\n1,a,public\n2,b,public,board\n3,c,public"))
    assert sorted(row["id"] for row in index.view()) == ["1", "3"]


@pytest.mark.parametrize("is_named", [True, False])
def test_a_record_is_found_by_its_files_name_and_links_to_it(make, folder, is_named):
    index, file = make("other"), folder.write("Shed stock2024.csv", "item,shelf\ntrowel,A1")
    index.sync(file if is_named else folder, rows="*.csv")
    (hit,) = index.search("shed stock type:csv")
    assert (hit.title.text, hit.url) == ("Shed stock2024: trowel, A1", "Shed%20stock2024.csv")
    assert hit.document.keys() == {"id", "item", "shelf"} and hit.snippet.highlights == []
    with index.download(hit.id).open() as stream:
        assert stream.read() == file.read_bytes()
