"""`findry serve` and `findry mcp`."""

import sys
from argparse import Namespace
from pathlib import Path
from threading import Event, Thread

import findry
from findry.cli import indexing
from findry.cli.terminal import BOLD, counted, one_line, styled
from findry.cores import usable_cores

_WAIT = 120  # seconds for which a write waits for another, such as a folder's
_FEWEST_CLUSTERED = 20
_MOST_WORKERS = 4  # unasked, since each loads its own copy of any model


def serve(given: Namespace) -> int:
    """Serve a search page and a JSON API, and keep the sources in step."""
    from findry.server.app import create_app
    from findry.server.operator_key import given_key
    from findry.server.options import Options
    from findry.server.running import listening_socket, run

    options = Options(
        given.host,
        given.name,
        given.url,
        tuple(given.cors or ()),
        given.open_documents,
        given.registration,
        given.judgments and Path(given.judgments).expanduser().resolve(),
    )
    source_options, existed = (
        indexing.source_options(given),
        Path(given.index).expanduser().exists(),
    )
    if "-" in given.sources or (source_options and not given.sources):
        raise findry.UsageError("Name the folder or the file to serve.")
    given_key()
    for source in (Path(one).expanduser().resolve() for one in given.sources):
        if (marks := options.judgments) and marks.is_relative_to(source) and marks.name[0] != ".":
            raise findry.UsageError(f"{marks} would be served. Keep it outside {source}.")
    with (
        listening_socket(given.host, given.port) as listener,
        indexing.open_or_create(given, _WAIT) as index,
    ):
        if given.sources and None in indexing.update_all(
            index, given.sources, given.allow_empty, source_options, existed
        ):
            return 1
        host = f"[{given.host}]" if ":" in given.host else given.host
        address = f"http://{host}:{listener.getsockname()[1]}{options.prefix}/"

        def announce() -> None:
            print(f"Serving {counted(len(index), 'document')} at {styled(address, BOLD)}")
            if options.is_exposed and not options.open_documents:
                print(
                    "Visitors don't see documents that have no access. --open-documents shows them."
                )
            print("The operator's page needs the key from `findry users key`.", flush=True)

        stop = Event()
        follower = Thread(target=_keep_up, args=(index, given, stop), daemon=True)
        follower.start()
        try:
            run(create_app(index, options), listener, _workers(index, given), announce)
        finally:
            stop.set()
            follower.join()
    return 0


def mcp(given: Namespace) -> None:
    """Offer search and fetch to a language model, by MCP on standard input and output."""
    from findry.server.mcp import mcp_server

    index = findry.open(given.index)
    mcp_server(index if given.all else index.view(given.group or ())).run("stdio")


def _workers(index: findry.Index, given: Namespace) -> int:
    """A search of a cluster mostly waits, which threads do better."""
    if given.workers is not None:
        return int(given.workers)
    return 0 if index.snapshot().is_remote else min(usable_cores(), _MOST_WORKERS)


def _keep_up(index: findry.Index, given: Namespace, stop: Event) -> None:
    """Follow the sources, and renew the clusters of the map when they fall behind."""
    tried_at = 0
    for _ in (
        indexing.follow(index, given.sources, given.allow_empty, stop) if given.sources else ()
    ):
        try:
            clusters, added = index.info()["models"].get("clusters"), index.snapshot().added
            is_due = clusters["stale"] if clusters else len(index) >= _FEWEST_CLUSTERED
            if is_due and added != tried_at and not stop.is_set():
                tried_at = added
                index.train("clusters")
        except findry.FindryError as error:
            print(f"findry: {one_line(str(error))}", file=sys.stderr)
