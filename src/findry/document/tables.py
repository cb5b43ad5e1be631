"""The rows of data frames, Arrow tables and database cursors, with none of their packages."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from findry.errors import UsageError

_CHUNK = 2048  # rows that are converted at a time


def rows_of(source: Any, call: str) -> Iterable[object]:
    """The documents in whatever was given to a call such as `add`."""
    if hasattr(source, "iter_rows"):  # Polars
        rows: Iterable[object] = source.iter_rows(named=True)
        return rows
    if hasattr(source, "collect_schema"):
        raise UsageError(f"{call} takes a table that is in memory. Call collect() on a lazy one.")
    if hasattr(source, "itertuples"):
        return _pandas_rows(source)
    if hasattr(source, "read_next_batch"):
        return (row for batch in source for row in arrow_rows(batch))
    if hasattr(source, "to_pylist") and hasattr(source, "schema"):
        return arrow_rows(source)
    if isinstance(source, Mapping | str | bytes) or not isinstance(source, Iterable):
        raise UsageError(
            f"{call} takes a list of documents or a table. For one, write {call}([document])."
        )
    names = [column[0] for column in getattr(source, "description", None) or ()]
    return (row if type(row) is dict else _mapping_of(row, names) for row in source)


def arrow_rows(table: Any) -> Iterator[dict[str, Any]]:
    for start in range(0, table.num_rows, _CHUNK):
        chunk = table.slice(start, min(_CHUNK, table.num_rows - start))
        for values in zip(*map(_arrow_values, chunk.columns), strict=True):
            yield dict(zip(table.schema.names, values, strict=True))


def _arrow_values(column: Any) -> Any:
    """A column's values. Vectors stay arrays, since an object for each number is slow."""
    if str(getattr(column.type, "value_type", "")) in ("halffloat", "float", "double"):
        return column.to_numpy(zero_copy_only=False)
    return column.to_pylist()


def _pandas_rows(frame: Any) -> Iterator[dict[str, Any]]:
    if frame.columns.has_duplicates:  # of which pandas would keep the last
        repeated = frame.columns[frame.columns.duplicated()][0]
        raise UsageError(f"The table has two columns called {repeated!r:.60}. Rename one.")
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    for start in range(0, len(frame), _CHUNK):
        yield from frame.iloc[start : start + _CHUNK].reset_index(named).to_dict("records")


def _mapping_of(row: Any, names: list[str]) -> object:
    if isinstance(row, Mapping):
        return row
    if hasattr(row, "_asdict"):  # a named tuple, or SQLAlchemy's row
        return row._asdict()
    if hasattr(row, "keys"):  # sqlite3's and asyncpg's rows, whose iteration gives values
        return dict(row)
    return dict(zip(names, row, strict=True)) if names else row
