"""How well a folder of office files is searched, and how fast each format is read.

    python benchmarks/drive.py DRIVE FORMATS

Each argument is a folder with `files/` and `questions.jsonl`. docs/benchmarks.md describes them.
"""

import argparse
import json
import time
from collections import defaultdict
from fnmatch import fnmatchcase
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import findry
from findry.ingest.extraction.pool import ExtractionPool
from findry.ingest.extractors.registry import Registry
from findry.ingest.item import Item

OWN_QUERIES = Path(__file__).with_name("drive_queries.tsv")


def questions_in(collection):
    return [json.loads(line) for line in (collection / "questions.jsonl").read_text().splitlines()]


def own_questions():
    rows = (line.split("\t") for line in OWN_QUERIES.read_text().splitlines()[1:])
    return [
        {"kind": kind, "query": query, "files": globs.split("|")} for kind, query, globs in rows
    ]


def is_of(id, files):
    """Whether a hit is one of some files, or a row, an attachment or a member of one."""
    return any(fnmatchcase(id, file + rest) for file in files for rest in ("", "#*", "!/*"))


def reciprocal_rank(index, question, pipeline=None):
    ids = index.search(question["query"], limit=10, pipeline=pipeline).ids
    return next((1 / rank for rank, id in enumerate(ids, 1) if is_of(id, question["files"])), 0)


def print_ranking(index, name, questions):
    by_kind = defaultdict(list)
    for question in questions:
        by_kind[question["kind"]].append(reciprocal_rank(index, question))
    kinds = ", ".join(f"{kind} {fmean(ranks):.2f}" for kind, ranks in by_kind.items())
    mean = fmean(rank for ranks in by_kind.values() for rank in ranks)
    print(f"{name}, {len(questions)} queries: MRR@10 {mean:.3f} ({kinds})")


def print_formats(index, questions):
    missed = [
        question["file"]
        for question in questions
        if not all(
            any(
                is_of(id, [question["file"]])
                for hit in index.search(f'"{phrase}"', limit=100)
                for id in (hit.id, *hit.duplicates)
            )
            for phrase in question["phrases"]
        )
    ]
    print(f"Formats: {len(questions) - len(missed)} of {len(questions)}. Missed: {missed}")


def print_speeds(folders, scratch):
    """Each format's files are read once, on all cores, with no OCR and nothing indexed."""
    registry, by_format = Registry(), defaultdict(list)
    for path in sorted(path for folder in folders for path in folder.rglob("*") if path.is_file()):
        item = Item.of_file(path, is_source=False)
        if extractor := registry.extractor_for(item):
            by_format[extractor.name].append((extractor, item))
    print("| Format | Files | MB | Files a second | MB a second |\n|---|---|---|---|---|")
    for name, files in sorted(by_format.items()):
        # The first results wait for the child processes to start, so they aren't timed.
        warm_up = files[:1] * 4
        results = ExtractionPool(warm_up + files * 20, registry, scratch).extractions()
        for _ in warm_up:
            next(results)
        started = time.perf_counter()
        seconds = (sum(1 for _ in results) and time.perf_counter() - started) / 20
        megabytes = sum(item.size for _, item in files) / 1e6
        rates = f"{len(files) / seconds:,.0f} | {megabytes / seconds:,.1f}"
        print(f"| {name} | {len(files)} | {megabytes:.1f} | {rates} |")


def indexed(collection, scratch):
    index, started = findry.create(scratch / collection.name), time.perf_counter()
    index.sync(collection / "files", ocr_seconds=0)
    searchable = time.perf_counter() - started
    pictures = index.sync(collection / "files").read_by_ocr
    print(
        f"{collection.name}: {len(index)} documents searchable after {searchable:.1f} s; OCR of "
        f"{pictures} files done after {time.perf_counter() - started:.0f} s"
    )
    return index


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("drive", type=Path)
    parser.add_argument("formats", type=Path)
    arguments = parser.parse_args()
    with TemporaryDirectory() as name:
        scratch = Path(name)
        drive = indexed(arguments.drive, scratch)
        print_ranking(drive, "The drive's own", questions_in(arguments.drive))
        print_ranking(drive, OWN_QUERIES.name, own_questions())
        print_formats(indexed(arguments.formats, scratch), questions_in(arguments.formats))
        print_speeds([arguments.drive / "files", arguments.formats / "files"], scratch)


if __name__ == "__main__":
    main()
