"""Reads queries and relevance judgments, in BEIR's and TREC's formats or from a sheet."""

import csv
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import TypeAlias

from findry.errors import FindryError, SourceError
from findry.roles import bare
from findry.sources.file import SourceFile
from findry.sources.formats import reading_errors
from findry.sources.options import SourceOptions
from findry.sources.page import tidy
from findry.sync import Problem

Queries: TypeAlias = dict[str, str]
Judgments: TypeAlias = dict[str, dict[str, int]]  # by query, then document; above 0 is relevant
_Row: TypeAlias = tuple[str, list[str]]

_TOPIC = re.compile(r"<top>(.*?)</top>", re.DOTALL | re.IGNORECASE)
_NUMBER = re.compile(r"<num>\s*(?:Number:)?\s*([^\s<]+)", re.IGNORECASE)
_TITLE = re.compile(r"<(?:title|desc)>\s*(?:Topic:|Description:)?\s*([^\s<][^<]*)", re.IGNORECASE)
_QUERY_HEADERS = {"query", "queries", "question", "search", "q", "topic"}
_QUERY_ID_HEADERS = {"queryid", "qid", "topicid", *_QUERY_HEADERS}
_FORMULA, _GUARD = re.compile(r"^(?=[\s'=+@-])"), re.compile(r"^'(?=[\s'=+@-])")
_GRADE = re.compile(r"-?[0-9]{1,6}([.,]0*)?")
_ID_HEADER = re.compile(
    r"(relevant|expected|right)?(doc|document|corpus|file|page|result)?s?(ids?|no)?"
)


def read_queries(path: Path) -> Queries:
    """JSON Lines with `_id` and `text`, TREC topics, or lines of an id, a tab and a query."""
    with _reading(path) as file:
        text = file.read_text()
        pairs = _trec_topics(text) if _TOPIC.search(text) else _query_lines(text)
        queries: Queries = {}
        for id, query in pairs:
            if queries.setdefault(id, query) != query:
                raise SourceError(f'it has two queries with the id "{id}".')
        return queries


def read_qrels(path: Path) -> Judgments:
    """Query, document and grade, under a header or with TREC's unused second column."""
    with _reading(path) as file:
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


def read_sheet(path: Path) -> tuple[Queries, Judgments]:
    """Rows of a query, a relevant document's id and perhaps a grade. A header is optional."""
    with _reading(path) as file:
        columns, rows = _below_header(_sheet_rows(file), _QUERY_HEADERS)
        numbers: dict[str, str] = {}
        judgments: Judgments = {}
        for place, cells in rows:
            query, id, grade = (_GUARD.sub("", one) for one in _cells(cells, columns or (0, 1, 2)))
            if not (query and id and _GRADE.fullmatch(grade or "1")):
                raise SourceError(
                    f"{place}: it needs a query, a document's id, and a whole grade or none."
                )
            number = numbers.setdefault(tidy(query), str(len(numbers) + 1))
            judgments.setdefault(number, {})[id] = int(re.split("[.,]", grade)[0] or 1)
    return {number: query for query, number in numbers.items()}, judgments


def write_sheet(path: Path, grades: Mapping[str, Mapping[str, int]]) -> None:
    """By query and then id. A cell that a spreadsheet would run as a formula gets an apostrophe."""
    with NamedTemporaryFile(
        "w", -1, "utf-8", "", prefix=".", dir=path.parent, delete=False
    ) as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(["query", "id", "grade"])
        for query, graded in grades.items():
            for id, grade in graded.items():
                writer.writerow([*(_FORMULA.sub("'", cell) for cell in (query, id)), grade])
    Path(file.name).replace(path)


def _sheet_rows(file: SourceFile) -> list[_Row]:
    if file.extension in ("xlsx", "xlsm"):
        from findry.sources.readers.workbook import first_sheet_rows

        rows = first_sheet_rows(file)
    else:
        from findry.sources.readers.delimited import row_reader

        rows = list(row_reader(file)[0]())
    return [(place, list(map(str, cells))) for place, cells in rows if set(cells) - {""}]


def _below_header(rows: list[_Row], query_names: set[str]) -> tuple[tuple[int, ...], list[_Row]]:
    """Where a header puts the query, the id and the grade, if there is one, and the other rows."""
    for number, (_, cells) in enumerate(rows[:20], 1):
        names = list(enumerate(map(bare, cells)))
        queries = [at for at, name in names if name in query_names]
        ids = [at for at, name in names if name and _ID_HEADER.fullmatch(name)]
        grades = [
            at for at, name in names if name in ("grade", "score", "relevance", "rel", "label")
        ]
        if queries and ids:
            return (queries[0], ids[0], grades[0] if grades else 2**31), rows[number:]
    return (), rows


def _cells(cells: list[str], columns: tuple[int, ...]) -> list[str]:
    return [cells[at] if 0 <= at < len(cells) else "" for at in columns]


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
def _reading(path: Path) -> Iterator[SourceFile]:
    try:
        with reading_errors():
            yield SourceFile(path, path.name, SourceOptions())
    except FindryError as error:
        raise type(error)(str(Problem(str(path), str(error)))) from None
