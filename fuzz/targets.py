"""What fuzz/run.sh runs. Any input may raise a `FindryError`, and nothing else."""

import sys
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path

import atheris
import numpy as np

with atheris.instrument_imports(include=["findry.query", "findry.ranking", "findry.backends"]):
    from reference import zipf_documents

    import findry
    from findry.backends.local.snapshot import LocalSnapshot
    from findry.backends.segment.array_file import ArrayFile, HeldArrays
    from findry.backends.segment.live_segment import LiveSegment
    from findry.backends.segment.merging import merged
    from findry.backends.segment.reader import SegmentReader
    from findry.ranking.parameters import hints_of
    from findry.ranking.registry import STAGES, stage_type

SYNTAX = [
    *"w0 w1 w30 the e-mail café 図書館 AND OR NOT VERY SOMEWHAT TO".split(),
    *"title: text: year: date: id: lang: tags: 2020 2020-03 1e999 -0 auto true".split(),
    *'" ( ) + - * ? ~ ~2 ^ ^2 ^high > >= [ ] { } .. \\'.split(),
    *[" "] * 8,
]
TOML_VALUES = [
    *"0 1 2 -1 0.5 1000 1e308 nan inf true [] [1] [[1]] {} {a=1} {a=-1} 2020-01-01".split(),
    *'"" "bm25" "rm3" "lda" "min" "very" ["bm25"] ["bm25","tfidf"]'.split(),
    *'[[{type="bm25"}]] [0,0] ["a",1]'.split(),
]
FACTS = [0, 1, 10**6, -1.0, 9.0, True, None, [], [1], ["a"] * 9, ["title", "title"]]
SEGMENT_QUERIES = [
    "w1 w2 w30",
    '"w0 w1" OR "w2 w3"~3',
    "w1 AND w7 -w20*",
    "+w0 +w9 w3",
    "*5 w22~ cafe title:w0",
]


def small_index(folder: str) -> findry.Index:
    documents, text = zipf_documents(200, seed=5, vocabulary=40)
    sections = [{"start": 0, "heading": "w1"}, {"start": 900, "heading": "w2 w30"}]
    index = findry.create(Path(folder, "index"), "en")
    others = [
        {"id": "long", "text": text(1500), "sections": sections, "links": ["1"], "votes": 3},
        {
            "id": "odd",
            "text": "e-mail café 図書館",
            "year": 2020,
            "date": "2020-03-01",
            "tags": ["a", True],
            "duplicate_of": "1",
        },
    ]
    index.add(documents + others)
    return index


def read(results: findry.Results) -> None:
    results.to_dict(explains=True)


def queries(index: findry.Index, given: atheris.FuzzedDataProvider) -> None:
    """Pieces of the syntax among any characters, as a query and as a filter."""
    pipeline, pieces = given.PickValueInList(["default", "fuzzy", "rm3", "boolean"]), []
    while given.remaining_bytes():
        is_known = given.ConsumeIntInRange(0, 5)
        pieces.append(given.PickValueInList(SYNTAX) if is_known else given.ConsumeUnicode(3))
    text = "".join(pieces)
    index.complete(text)
    with suppress(findry.FindryError):
        read(index.search("w1", 1, filter=text))
    # Whatever is typed is a query, but for the fuzzy model's weights, which have to be known.
    with suppress(findry.LimitError, *[findry.QueryError] * (pipeline == "fuzzy")):
        read(index.search(text, 2, pipeline=pipeline))


def pipelines(index: findry.Index, given: atheris.FuzzedDataProvider) -> None:
    """Real stages and parameters with any values. Whatever loads has to run."""
    lines = []
    while given.remaining_bytes():
        name = given.PickValueInList([one for one in STAGES if one != "cross-encoder"])
        lines += ["[[stage]]", f'type = "{name}"']
        for key in hints_of(stage_type(name)):
            choice = given.ConsumeIntInRange(0, 31)
            if choice == 31:
                lines.append(f"{key} = {given.ConsumeUnicodeNoSurrogates(8)}")
            elif choice > 20:
                lines.append(f"{key} = {given.PickValueInList(TOML_VALUES)}")
    file = index.path.with_name("pipeline.toml")
    file.write_text("\n".join(lines[:40]), "utf-8")
    with suppress(findry.FindryError):
        read(index.search("w1 w30 roof", 2, pipeline=file))


def segments(index: findry.Index, given: atheris.FuzzedDataProvider) -> None:
    """Arrays whose checksums were forged. Each is on the heap, where a stray read is caught."""
    file = ArrayFile(next((index.path / "data").glob("*.segment")))
    arrays, facts = {name: file.any_array(name).copy() for name in file.names()}, dict(file._facts)
    changes = given.ConsumeIntInRange(0, 7)
    for _ in range(changes):
        name = given.PickValueInList(
            [*arrays, *facts, "postings", "postings", "stream", "pair_starts"]
        )
        if name in facts:
            facts[name] = given.PickValueInList(FACTS)
        elif not given.ConsumeIntInRange(0, 15):
            arrays[name] = arrays[name][: given.ConsumeIntInRange(0, len(arrays[name]))].copy()
        elif len(raw := arrays[name].reshape(-1).view(np.uint8)):
            raw[given.ConsumeIntInRange(0, len(raw) - 1)] = given.ConsumeIntInRange(0, 255)
    try:
        use_segment(
            index, SegmentReader(HeldArrays(arrays, facts)), has_deletes=given.ConsumeBool()
        )
    except findry.FindryError:
        if not changes:  # or else an early error could hide all that follows it
            raise


def use_segment(index: findry.Index, segment: SegmentReader, has_deletes: bool) -> None:
    mask = np.arange(segment.doc_count) % 9 != 5 if has_deletes else None
    snapshot = LocalSnapshot(
        [LiveSegment(segment, mask)], [{}], {}, index._backend.latest().manifest
    )
    view = findry.View(lambda: snapshot, index._context)
    for query in SEGMENT_QUERIES:
        read(view.search(query, 2, facets=["access"]))
    view.search("year:>1 OR date:2020", sort="title", pipeline="priors")
    view.search("w1", pipeline="priors")
    view.complete("w1")
    view.related("long")
    view.passages('w1 "w2 w3"', 2, 20)
    part = LiveSegment(segment, mask)
    SegmentReader(HeldArrays(*merged([part, part], None))).check()


if __name__ == "__main__":
    warnings.simplefilter("error")
    target = {"queries": queries, "pipelines": pipelines, "segments": segments}[sys.argv.pop(1)]
    with tempfile.TemporaryDirectory() as scratch:
        fuzzed = small_index(scratch)
        atheris.Setup(sys.argv, lambda data: target(fuzzed, atheris.FuzzedDataProvider(data)))
        atheris.Fuzz()
