"""The commands and their options. Typer would take longer to import than a search takes."""

import argparse
import os
from collections.abc import Callable

from findry import __version__
from findry.cli import evaluating, exploring, indexing, maintenance, searching
from findry.settings import TYPO_LEVELS

_QUERY_HELP = """\
queries:
  solar storage              any of the words, the best matches first
  "solar storage"  "a b"~5   a phrase; words near each other
  +solar -wind               must have; must not have
  (solar OR wind) AND grid   Boolean operators, in capitals
  title:solar  year:>2020    a word in one field; a test on a value
  sol*  col?r  solr~  a^2    wildcards; near spellings; a weight
"""
_MODEL_HELP = "the embedding model: english, multilingual, a name on Hugging Face, or a folder"
_EVAL_HELP = """\
data sets:
  a BEIR folder    corpus.jsonl, queries.jsonl and qrels/test.tsv; it is indexed for the run
  a TREC folder    files with "topics" and "qrels" in their names, and the documents
  a sheet          CSV, TSV or XLSX with a query and a relevant id in each row, for your own index
"""


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="findry",
        description="Search your own documents.",
        epilog='Start with: findry index ~/Documents, then findry search "some words"',
    )
    parser.add_argument("--version", action="version", version=f"findry {__version__}")
    _add_index_option(parser, os.environ.get("FINDRY_INDEX") or ".findry")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(
        name: str, run: Callable[[argparse.Namespace], int | None], epilog: str | None = None
    ) -> argparse.ArgumentParser:
        one = commands.add_parser(
            name,
            help=run.__doc__,
            description=run.__doc__,
            epilog=epilog,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            add_help=False,  # -h would swallow a query word such as -html
            allow_abbrev=False,
        )
        one.add_argument(
            "--help", *(() if name == "search" else ("-h",)), action="help", help="show this help"
        )
        _add_index_option(one, argparse.SUPPRESS)
        one.set_defaults(run=run)
        return one

    _index_options(command("index", indexing.index))
    _search_options(command("search", searching.search, _QUERY_HELP))
    _eval_options(command("eval", evaluating.evaluate, _EVAL_HELP))
    _exploring_commands(command)
    show = command("show", searching.show)
    show.add_argument("id", metavar="ID")
    show.add_argument("--json", action="store_true", help="print it as JSON")
    delete = command("delete", maintenance.delete)
    delete.add_argument("ids", nargs="*", metavar="ID")
    delete.add_argument("--filter", help="delete what passes a filter, such as year:<2020")
    command("info", maintenance.info).add_argument("--json", action="store_true", help="print JSON")
    command("pipelines", searching.pipelines)
    command("check", maintenance.check)
    export = command("export", maintenance.export)
    export.add_argument(
        "file", nargs="?", metavar="FILE", help="a new file (default: standard output)"
    )
    command("backup", maintenance.backup).add_argument(
        "folder", metavar="FOLDER", help="a new folder"
    )
    command("compact", maintenance.compact)
    return parser


def _add_index_option(parser: argparse.ArgumentParser, default: str) -> None:
    help = "the index's folder (default: $FINDRY_INDEX, or .findry)"
    parser.add_argument("--index", default=default, metavar="DIR", help=help)


def _index_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "sources",
        nargs="*",
        metavar="SOURCE",
        help="a folder, a file, or - for JSON on standard input (default: every earlier source)",
    )
    add(
        "--language",
        metavar="L",
        help="a new index's language, such as en (default: detect each document's)",
    )
    add("--semantic", action="store_true", help="search by meaning too, with a downloaded model")
    add("--model", metavar="NAME", help=_MODEL_HELP)
    add("--watch", action="store_true", help="keep running, and follow changes")
    add(
        "--allow-empty",
        action="store_true",
        help="drop the documents of a source that has gone or is empty",
    )
    add = parser.add_argument_group(
        "remembered for each source; give an empty value to forget one"
    ).add_argument
    add("--include", action="append", metavar="GLOB", help="read only these files")
    add("--exclude", action="append", metavar="GLOB", help="skip these files and folders")
    add("--base-url", metavar="URL", help="where the folder is published, for links to hits")
    for role in ("id", "title", "text", "date", "votes"):
        add(f"--{role}-field", metavar="NAME", help=f"the column that holds the {role}")
    add("--date-order", metavar="dmy|mdy", help="how to read dates like 03/04/2024")
    add("--decimal", metavar=".|,", help="the decimal mark in numbers like 1,250")


def _search_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("query", nargs="*", metavar="QUERY")
    add("--limit", type=int, default=10, metavar="N", help="how many hits to show (default: 10)")
    add("--offset", type=int, default=0, metavar="N", help="how many hits to skip")
    add("--filter", help='keep only some documents, as in "year:>2020 lang:de"')
    add("--facet", action="append", metavar="FIELD", help="count the matches by a field's values")
    add(
        "--sort", action="append", metavar="FIELD[:desc]", help="order by a field, not by relevance"
    )
    add("--pipeline", metavar="P", help="a preset such as bm25, or a TOML file")
    add("--typos", choices=TYPO_LEVELS, help="how many typos to tolerate")
    add("--plain", action="store_true", help="read the query as words, with no operators")
    add("--relevant", action="append", metavar="ID", help="a good result, to find more like it")
    add("--explain", action="store_true", help="show how each score came about")
    add("--json", action="store_true", help="print one JSON object")


def _exploring_commands(command: Callable[..., argparse.ArgumentParser]) -> None:
    train, related, keywords, topics, clusters, classify = (
        command(name, getattr(exploring, name))
        for name in ("train", "related", "keywords", "topics", "clusters", "classify")
    )
    train.add_argument("name", metavar="NAME", help="a preset, a pipeline's file, or a model")
    train.add_argument("--model", metavar="NAME", help=_MODEL_HELP)
    for one in (related, keywords):
        one.add_argument("id", metavar="ID")
        one.add_argument(
            "--limit", type=int, default=10, metavar="N", help="how many (default: 10)"
        )
    related.add_argument("--filter", help="keep only some documents, as in year:>2020")
    related.add_argument("--explain", action="store_true", help="show how each score came about")
    topics.add_argument("--model", choices=("lda", "plsa", "cplsa", "lthm"), help="(default: lda)")
    classify.add_argument(
        "field", nargs="?", default="label", metavar="FIELD", help="(default: label)"
    )
    for one, noun in (
        (train, "topics, dimensions or clusters"),
        (topics, "topics"),
        (clusters, "clusters"),
    ):
        help = f"how many {noun} (default: to suit the collection)"
        one.add_argument("--size", "-k", type=int, metavar="N", help=help)
    for one in (train, topics, clusters, classify):
        one.add_argument("--seed", type=int, default=0, metavar="N", help="for its random choices")
    for one in (related, keywords, topics, clusters, classify):
        one.add_argument("--json", action="store_true", help="print JSON")


def _eval_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("dataset", metavar="DATASET")
    add(
        "--pipeline",
        action="append",
        metavar="P",
        help="a preset or a TOML file; the first is the baseline (default: bm25 and default)",
    )
    add(
        "--measure",
        action="append",
        metavar="M",
        help="such as nDCG@20 or P@5; the first is the one tested",
    )
    add(
        "--depth",
        type=int,
        default=1000,
        metavar="N",
        help="results to score for each query (default: 1000)",
    )
    add("--split", default="test", help="which of a BEIR folder's qrels to use (default: test)")
    add("--topics", metavar="FILE", help="the queries, if they are not in DATASET")
    add("--qrels", metavar="FILE", help="the judgments, if they are not in DATASET")
    add("--language", metavar="L", help="the documents' language (default: detect each one's)")
    add(
        "--output", metavar="FOLDER", help="write report.html, report.json and TREC run files there"
    )
    add("--json", action="store_true", help="print JSON instead of a table")
