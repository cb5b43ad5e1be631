"""Writes a tiny index in the current format, and its documents, for later versions to open."""

import json
import shutil
from pathlib import Path

import findry
from findry.backends.local.manifest import FORMAT

DOCUMENTS = [
    {
        "id": "1",
        "title": "Energy",
        "text": "Wind comes first. Roofs carry the solar panels.",
        "sections": [{"start": 18, "heading": "Roofs", "anchor": "roofs", "page": 2}],
    },
    {"id": "2", "text": "Die Kinder spielen hinter den alten Häusern", "year": 2024, "big": 2**70},
    {"id": "3", "text": "The salaries of the staff", "access": ["board"], "date": "2024-03-31"},
    {"id": "4", "text": "図書館で勉強します", "tags": ["a", "b"]},
]

folder = Path(__file__).with_name(f"format-{FORMAT}")
shutil.rmtree(folder, ignore_errors=True)
with findry.create(folder) as index:
    index.add([*DOCUMENTS[:3], {"id": "gone", "text": "solar"}])
    index.add(DOCUMENTS[3:])
    index.delete(["gone"])
    index.train("lsi")
    index.train("clusters", size=2)
(folder / "write.lock").unlink()
lines = [json.dumps(document, ensure_ascii=False) + "\n" for document in DOCUMENTS]
folder.with_suffix(".jsonl").write_text("".join(lines), "utf-8")
