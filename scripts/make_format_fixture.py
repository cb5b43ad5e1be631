"""Writes tests/data/format-2. Once that format is released, this must never be run again."""

import json
import shutil
from pathlib import Path

import findry

DATA = Path(__file__).parents[1] / "tests" / "data"


def main() -> None:
    documents = list(map(json.loads, (DATA / "format-1.jsonl").read_text("utf-8").splitlines()))
    shutil.rmtree(DATA / "format-2", ignore_errors=True)
    with findry.create(DATA / "format-2", semantic="english") as index:
        index.add([*documents[:2], {"id": "gone", "text": "solar panels"}, *documents[2:]])
        index.delete(["gone"])
        index.add(documents[:1])
    for lock in (DATA / "format-2").glob("*.lock"):
        lock.unlink()


if __name__ == "__main__":
    main()
