"""The operator's marks go into a CSV file that people also edit."""

import pytest

import findry
from findry.evaluation.judgments import read_sheet
from findry.server.marking import JudgmentsFile
from findry.server.options import Options


@pytest.mark.parametrize(
    ("before", "marks", "after"),
    [
        (None, [("=sun", "a", 2)], "query,id,grade\n'=sun,a,2\n"),
        (
            'Who,Query,Doc ID,Grade,Note\r\nAda,"sun",a,1,"one, two"\r\n\r\nBob,wind,b,,x\r\n',
            [("wind", "b", 0), ("rain", "c", 2)],
            'Who,Query,Doc ID,Grade,Note\r\nAda,"sun",a,1,"one, two"\r\n\r\nBob,wind,b,0,x\r\n'
            ",rain,c,2\r\n",
        ),
        (
            "Our tests;;\nquery;id;note\nsun;a;good\nwind;b;",
            [("sun", "a", 2)],
            "Our tests;;\nquery;id;note;grade\nsun;a;good;2\nwind;b;\n",
        ),
        (
            "sun,a,1,checked\nsun,b,1\nwind,c,1\n",
            [("sun", "a", None), ("sun", "b", None), ("sun", "z", None)],
            "sun,a,none,checked\nwind,c,1\n",
        ),
    ],
)
def test_a_mark_changes_only_its_own_cell(tmp_path, before, marks, after):
    file = JudgmentsFile(tmp_path / "marks.csv", tmp_path / "index")
    if before:
        file.path.write_bytes(before.encode())
    for mark in marks:
        file.mark(*mark)
    assert file.path.read_bytes().decode() == after
    for query, id, grade in marks:
        assert file.grades([]).get(query, {}).get(id) == grade


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_sheet_from_excel_keeps_its_letters_and_its_mode(tmp_path, encoding):
    query = "Größe der Büroräume für Geschäftsführer"
    (path := tmp_path / "marks.csv").write_text(f"query,id\n{query},a\n", encoding)
    path.chmod(0o640)
    JudgmentsFile(path, tmp_path).mark("太陽", "b", 2)
    assert list(read_sheet(path)[0].values()) == [query, "太陽"]
    assert path.read_bytes().startswith(b"\xef\xbb\xbf") and path.stat().st_mode & 0o777 == 0o640


def test_a_workbook_is_never_overwritten(tmp_path):
    with pytest.raises(findry.UsageError, match="Save it as CSV"):
        Options(judgments=tmp_path / "marks.XLSX")
    (path := tmp_path / "renamed.csv").write_bytes(data := b"PK\x03\x04" + bytes(range(256)) * 9)
    with pytest.raises(findry.SourceError):
        JudgmentsFile(path, tmp_path).mark("sun", "a", 1)
    assert path.read_bytes() == data
