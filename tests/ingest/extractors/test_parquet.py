import io
from datetime import date
from decimal import Decimal
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import findry


def parquet(columns, **options):
    pq.write_table(pa.table(columns), stream := io.BytesIO(), **options)
    return stream.getvalue()


@pytest.mark.parametrize("compression", ["snappy", "zstd"])
def test_each_row_is_a_document(read, compression):
    columns = {
        "id": pa.array([UUID(int=1).bytes, UUID(int=2).bytes], pa.uuid()),
        "words": ["solar", None],
        "price": [Decimal("1.50"), None],
        "share": [0.5, float("nan")],
        "day": [date(2024, 3, 1), None],
        "author": [{"name": "Ada", "photo": b"\xff"}, None],
    }
    first, second = read(
        "a.parquet", parquet(columns, compression=compression, row_group_size=1), text_field="words"
    )
    expected = {"text": "solar", "price": 1.5, "share": 0.5, "day": "2024-03-01"}
    assert first.items() >= (expected | {"author": {"name": "Ada", "photo": None}}).items()
    assert second.items() >= (dict.fromkeys(expected) | {"id": str(UUID(int=2))}).items()


def test_rows_bring_their_vectors_and_need_no_id(make, folder):
    vectors = pa.array([[1, 0], [0, 1]], pa.list_(pa.float32(), 2))
    index = make(vector_field="v")
    index.sync(folder.write("a.parquet", parquet({"text": ["solar", "wind"], "v": vectors})))
    assert index.search("", vector=[0, 1])[0].document["text"] == "wind"


@pytest.mark.parametrize("content", [b"not Parquet at all", parquet({"id": [1]})[:-20]])
def test_a_damaged_file_is_named(read, content, capfd):
    with pytest.raises(findry.SourceError, match=r"a\.parquet.*not a Parquet file"):
        read("a.parquet", content)
    assert "panicked" not in capfd.readouterr().err
