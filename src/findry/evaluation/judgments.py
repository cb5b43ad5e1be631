"""Reads queries and relevance judgments, in BEIR's and TREC's formats or from a sheet."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from findry.document.field_roles import bare
from findry.errors import FindryError, SourceError
from findry.evaluation.editable_sheet import EditableSheet
from findry.ingest.extractors.page import tidy
from findry.ingest.extractors.registry import Registry
from findry.ingest.item import Item
from findry.ingest.problem import Problem, reading_errors

Queries: TypeAlias = dict[str, str]
Judgments: TypeAlias = dict[str, dict[str, int]]  # by query, then document; above 0 is relevant
_Row: TypeAlias = tuple[str, list[str]]

_TOPIC = re.compile(r"<top>(.*?)</top>", re.DOTALL | re.IGNORECASE)
_NUMBER = re.compile(r"<num>\s*(?:Number:)?\s*([^\s<]+)", re.IGNORECASE)
_TITLE = re.compile(r"<(?:title|desc)>\s*(?:Topic:|Description:)?\s*([^\s<][^<]*)", re.IGNORECASE)
_QUERY_HEADERS = {"query", "queries", "question", "search", "q", "topic"}
_QUERY_ID_HEADERS = {"queryid", "qid", "topicid", *_QUERY_HEADERS}
_GRADE_HEADERS = ("grade", "score", "relevance", "rel", "label")
_HEADER_ROWS, _NO_COLUMN = 20, 2**31
_WITHDRAWN = "none"  # as a grade, since a blank one means relevant
_FORMULA, _GUARD = re.compile(r"^(?=[\s'=+@-])"), re.compile(r"^'(?=[\s'=+@-])")
_GRADE = re.compile(r"-?[0-9]{1,6}([.,]0*)?")
_ID_HEADER = re.compile(
    r"(relevant|expected|right)?(doc|document|corpus|file|page|result)?s?(ids?|no)?"
)


def read_queries(path: Path) -> Queries:
    """Read queries from JSON Lines with `_id` and `text`, TREC topics, or lines of an id, a tab and
    a query.
    """
    with reading(path) as file:
        text = file.read_text()
        pairs = _trec_topics(text) if _TOPIC.search(text) else _query_lines(text)
        queries: Queries = {}
        for id, query in pairs:
            if queries.setdefault(id, query) != query:
                raise SourceError(f'it has two queries with the id "{id}".')
        return queries


def read_qrels(path: Path) -> Judgments:
    """Read query, document and grade, under a header or with TREC's unused second column."""
    with reading(path) as file:
        lines = [(f"line {number}", line) for number, line in _lines(file.read_text())]
        first = lines[0][1] if lines else ""
        is_spaced = len(first.split()) == 4 and first.split()[3].lstrip("-").isdecimal()
        is_spaced |= len(first.split()) == 3 and not re.search(r'[\t",;]', first)
        rows = [(place, line.split()) for place, line in lines] if is_spaced else _sheet_rows(file)
        columns, rows = _below_header(rows, _QUERY_ID_HEADERS)
        judgments: Judgments = {}
        for place, cells in rows:
            query, id, grade = _cells(cells, columns or (0, len(cells) - 2, len(cells) - 1))
            if not (query and id and _GRADE.fullmatch(grade) and (columns or len(cells) in (3, 4))):
                raise SourceError(
                    f"{place}: it needs a query's id, a document's id and a whole grade."
                )
            judgments.setdefault(query, {})[id] = int(re.split("[.,]", grade)[0])
    return judgments


def read_sheet(path: Path, faults: list[str] | None = None) -> tuple[Queries, Judgments]:
    """Read rows of a query, a relevant document's id and perhaps a grade. A header is optional.

    A bad row is an error, unless there is a list of `faults` to add it to.
    """
    with reading(path) as file:
        columns, rows = _below_header(_sheet_rows(file), _QUERY_HEADERS)
        numbers: dict[str, str] = {}
        judgments: Judgments = {}
        for place, cells in rows:
            query, id, grade = map(_unguarded, _cells(cells, columns or (0, 1, 2)))
            if grade == _WITHDRAWN:
                continue
            if not (query and id and _GRADE.fullmatch(grade or "1")):
                fault = f"{place}: it needs a query, a document's id, and a whole grade or none."
                if faults is None:
                    raise SourceError(fault)
                faults.append(fault)
                continue
            number = numbers.setdefault(tidy(query), str(len(numbers) + 1))
            judgments.setdefault(number, {})[id] = int(re.split("[.,]", grade)[0] or 1)
    return {number: query for query, number in numbers.items()}, judgments


def set_grade(path: Path, query: str, id: str, grade: int | None) -> None:
    """Set one judgment in a CSV sheet, or with no grade withdraw it. All else in it is kept."""
    sheet, query = EditableSheet(path), tidy(query)
    if not sheet.rows:
        sheet.append(["query", "id", "grade"])
    header, columns = _find_header(sheet.rows, _QUERY_HEADERS)
    query_column, id_column, grade_column = columns or (0, 1, 2)
    if grade_column == _NO_COLUMN:
        grade_column = max(map(len, sheet.rows))
        sheet.set_cell(header - 1, grade_column, "grade")

    def is_judgment(cells: list[str]) -> bool:
        own_query, own_id = map(_unguarded, _cells(cells, (query_column, id_column)))
        return (tidy(own_query), own_id.strip()) == (query, id.strip())

    rows = [row for row in range(header, len(sheet.rows)) if is_judgment(sheet.rows[row])]
    if not rows and grade is not None:
        rows = [sheet.append([])]
        sheet.set_cell(rows[0], query_column, _FORMULA.sub("'", query))
        sheet.set_cell(rows[0], id_column, _FORMULA.sub("'", id))
    for row in reversed(rows):
        sheet.set_cell(row, grade_column, _WITHDRAWN if grade is None else str(grade))
        if grade is None and sum(map(bool, sheet.rows[row])) == 3:  # so it has no notes to keep
            sheet.remove(row)
    sheet.save()


def _unguarded(cell: str) -> str:
    """A cell without the apostrophe that keeps a spreadsheet from running it as a formula."""
    return _GUARD.sub("", cell)


def _sheet_rows(file: Item) -> list[_Row]:
    if file.extension in ("xlsx", "xlsm"):
        from findry.ingest.extractors.tables.workbook import first_sheet_rows

        rows = first_sheet_rows(file)
    else:
        from findry.ingest.extractors.tables.delimited import row_reader

        rows = list(row_reader(file)[0]())
    return [(place, list(map(str, cells))) for place, cells in rows if set(cells) - {""}]


def _below_header(rows: list[_Row], query_names: set[str]) -> tuple[tuple[int, ...], list[_Row]]:
    """The columns that a header names, if there is one, and the rows below it."""
    header, columns = _find_header([cells for _, cells in rows[:_HEADER_ROWS]], query_names)
    return columns, rows[header:]


def _find_header(rows: list[list[str]], query_names: set[str]) -> tuple[int, tuple[int, ...]]:
    """The header's row, from 1, and the columns of the query, id and grade. Or else 0 and none."""
    for number, cells in enumerate(rows[:_HEADER_ROWS], 1):
        names = list(enumerate(map(bare, cells)))
        queries = [column for column, name in names if name in query_names]
        ids = [column for column, name in names if name and _ID_HEADER.fullmatch(name)]
        grades = [column for column, name in names if name in _GRADE_HEADERS]
        if queries and ids:
            return number, (queries[0], ids[0], grades[0] if grades else _NO_COLUMN)
    return 0, ()


def _cells(cells: list[str], columns: tuple[int, ...]) -> list[str]:
    return [cells[column] if 0 <= column < len(cells) else "" for column in columns]


def _trec_topics(text: str) -> Iterator[tuple[str, str]]:
    for place, topic in enumerate(_TOPIC.findall(text), 1):
        number, title = _NUMBER.search(topic), _TITLE.search(topic)
        if not number or not title:
            raise SourceError(f"its topic {place} has no <num> or no <title>.")
        # Topic 051 is 51 in its judgments.
        yield (number[1].lstrip("0") or "0") if number[1].isdecimal() else number[1], tidy(title[1])


def _query_lines(text: str) -> Iterator[tuple[str, str]]:
    for number, line in _lines(text):
        try:
            if line.startswith("{"):
                record = json.loads(line)
                id = next(
                    record[name] for name in ("_id", "id", "qid", "query_id") if name in record
                )
                query = record["text"] if "text" in record else record["query"]
            else:
                id, query = line.split(None, 1)
        except (ValueError, KeyError, StopIteration):
            raise SourceError(f'line {number}: "{line:.60}" is not an id and a query.') from None
        yield str(id), str(query)


def _lines(text: str) -> Iterator[tuple[int, str]]:
    return (
        (number, line.strip()) for number, line in enumerate(text.split("\n"), 1) if line.strip()
    )


@contextmanager
def reading(path: Path) -> Iterator[Item]:
    """A file without any gzip around it. An error in the block is given the file's name."""
    try:
        with reading_errors():
            yield Registry().unwrapped(Item.of_file(path))
    except FindryError as error:
        raise type(error)(str(Problem(str(path), str(error)))) from None
