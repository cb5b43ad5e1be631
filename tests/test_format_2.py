"""An index of format 2, which scripts/make_format_fixture.py wrote."""

import json
import shutil

from samples import DATA

import findry


def test_documents_open_whole_with_no_migration(tmp_path):
    folder = shutil.copytree(DATA / "format-2", tmp_path / "copy")
    index = findry.open(folder)
    index.check()
    assert (folder / "manifest.json").read_bytes() == (DATA / "format-2/manifest.json").read_bytes()
    expected = map(json.loads, (DATA / "format-1.jsonl").read_text("utf-8").splitlines())
    assert sorted(index, key=lambda document: document["id"]) == list(expected)
    (hit,) = index.search('"solar panels"', pipeline="default")
    assert (hit.id, hit.snippet.section.heading) == ("1", "Roofs")
    assert index.search("haus", filter="year:>2020", pipeline="default").ids == ["2"]
    assert index.view().search("salaries", pipeline="default").ids == []
    index.train("semantic")  # which fetches the model
    assert index.passages("photovoltaic", 1)[0].id == "1"
