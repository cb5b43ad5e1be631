"""Reads queries and relevance judgments, in BEIR's and TREC's formats or from a sheet."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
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

_TOPIC = re.compile(r"<top>(.*?)</top>", re.DOTALL | re.IGNORECASE)
_NUMBER = re.compile(r"<num>\s*(?:Number:)?\s*([^\s<]+)", re.IGNORECASE)
_TITLE = re.compile(r"<(?:title|desc)>\s*(?:Topic:|Description:)?\s*([^\s<][^<]*)", re.IGNORECASE)
_QUERY_HEADERS = {"query", "queries", "question", "search", "q", "topic"}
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
    """Lines of query, document and grade, with TREC's unused second column or without."""
    judgments: Judgments = {}
    with _reading(path) as file:
        for count, (number, line) in enumerate(_lines(file.read_text())):
            cells = (
                [cell.strip() for cell in line.split("\t")]
                if line.count("\t") >= 2
                else line.split()
            )
            if len(cells) in (3, 4) and re.fullmatch(r"-?[0-9]{1,6}(\.0*)?", cells[-1]):
                judgments.setdefault(cells[0], {})[cells[-2]] = int(float(cells[-1]))
            elif count or len(cells) not in (3, 4):  # the first line may be a header
                raise SourceError(
                    f"line {number}: \"{line:.60}\" is not a query's id, a document's "
                    f"id and a whole grade."
                )
    return judgments


def read_sheet(path: Path) -> tuple[Queries, Judgments]:
    """Rows of a query, a relevant document's id and perhaps a grade. A header is optional."""
    with _reading(path) as file:
        rows = [
            (place, [str(cell) for cell in cells])
            for place, cells in _sheet_rows(file)
            if any(cell != "" for cell in cells)
        ]
        header = next((at for at, (_, cells) in enumerate(rows[:20]) if _columns(cells)), None)
        columns = (0, 1, 2) if header is None else _columns(rows[header][1]) or ()
        numbers: dict[str, str] = {}
        judgments: Judgments = {}
        for place, cells in rows[0 if header is None else header + 1 :]:
            query, id, grade = (cells[at] if at < len(cells) else "" for at in columns)
            if not (query and id and re.fullmatch(r"(-?[0-9]{1,6}([.,]0*)?)?", grade)):
                raise SourceError(
                    f"{place}: it needs a query, then a document's id, and then a "
                    f"whole grade or nothing."
                )
            number = numbers.setdefault(tidy(query), str(len(numbers) + 1))
            judgments.setdefault(number, {})[id] = int(re.split("[.,]", grade)[0] or 1)
    return {number: query for query, number in numbers.items()}, judgments


def _sheet_rows(file: SourceFile) -> list[tuple[str, list[object]]]:
    if file.extension in ("xlsx", "xlsm"):
        from findry.sources.readers.workbook import first_sheet_rows

        return first_sheet_rows(file)
    from findry.sources.readers.delimited import row_reader

    return list(row_reader(file)[0]())


def _columns(header: list[str]) -> tuple[int, int, int] | None:
    """Where the query, the id and the grade are, if this row is a header."""
    names = list(map(bare, header))
    query = next((at for at, name in enumerate(names) if name in _QUERY_HEADERS), None)
    id = next((at for at, name in enumerate(names) if name and _ID_HEADER.fullmatch(name)), None)
    grade = next(
        (at for at, name in enumerate(names) if name in ("grade", "score", "relevance")), 2**31
    )
    return None if query is None or id is None else (query, id, grade)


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
