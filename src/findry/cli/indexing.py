"""`findry index`."""

import shutil
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from threading import Event
from typing import Any

import findry
from findry.analysis.languages import checked_language
from findry.cli.terminal import counted, one_line, progress_bar, step_bar
from findry.cli.termination import unwinding_on_termination
from findry.errors import INPUT_ERRORS

_MAX_NOTES = 10


def index(arguments: Namespace) -> int:
    """Index folders and files, or bring an index up to date with them."""
    options = source_options(arguments)
    if arguments.watch and "-" in arguments.sources:
        raise findry.UsageError("--watch follows files, not standard input.")
    if not arguments.sources:
        _refuse_widening(options)
    existed = Path(arguments.index).expanduser().exists()
    with open_or_create(arguments) as target:
        sources = arguments.sources or [str(path) for path in target.sources()]
        if not (sources or arguments.take_over):
            raise findry.UsageError("Name a folder or a file to index.")
        results = update_all(target, sources, arguments.allow_empty, options, existed)
        if arguments.watch and None not in results:
            print("Watching for changes. Press Ctrl-C to stop.", flush=True)
            with suppress(KeyboardInterrupt):
                for _ in follow(target, sources, arguments.allow_empty, Event()):
                    pass
            return 0
        if any(result is not None for result in results):
            print(f"{one_line(arguments.index)} holds {counted(len(target), 'document')}.")
        return 0 if all(results) else 1


def source_options(arguments: Namespace) -> dict[str, Any]:
    from findry.ingest.options import SourceOptions

    names = [field.name for field in fields(SourceOptions)]
    options = {name: value for name in names if (value := getattr(arguments, name)) is not None}
    if arguments.access:
        options["access"] = [
            name.strip() for groups in arguments.access for name in groups.split(",")
        ]
    SourceOptions.of(options)
    return options


def _refuse_widening(options: dict[str, Any]) -> None:
    """Refuse options that widen access when no source is named.

    Options with no source go to every source, so none of them may show more.
    """
    is_exclusion_lifted = any(glob[:1] in ("", "!") for glob in options.get("exclude", ()))
    for name in ("access", "include", *["exclude"] * is_exclusion_lifted):
        if name in options:
            raise findry.UsageError(
                f"Name the source that --{name} is for. Without one it would change every source."
            )


def update_all(
    target: findry.Index,
    sources: list[str],
    allow_empty: bool,
    options: dict[str, Any],
    existed: bool,
) -> list[bool | None]:
    """Sync each source, and return each outcome as `_update` does.

    A first try that fails leaves no index behind.
    """
    results = [_update(target, source, allow_empty, options) for source in sources]
    is_new = not existed and not target.is_on_cluster  # whose index would have no owner
    if all(result is None for result in results) and is_new and not len(target):
        shutil.rmtree(target.path)
    return results


def follow(
    target: findry.Index, sources: list[str], allow_empty: bool, stop: Event
) -> Iterator[list[str]]:
    """Keeps the sources in step until `stop`, whatever fails.

    After each pass it yields why each source that is out of step failed. Those are tried again.
    """
    from findry.ingest.sync.watch import changes

    paths = {Path(source).expanduser().resolve(): source for source in sources}
    failures: dict[Path, str] = {}
    for path in changes(list(paths), target.path, stop, failures):
        try:
            report = target.sync(paths[path], allow_empty=allow_empty)
        except Exception as error:
            if failures.get(path) != (
                failure := f"{paths[path]} is out of step: {cause_of(error)}"
            ):
                warn(failure)
            failures[path] = failure
        else:
            failures.pop(path, None)
            if report.added or report.updated or report.removed or report.failed:
                with suppress(OSError):  # as when the terminal has gone
                    _print_report(paths[path], report)
        yield list(failures.values())


def cause_of(error: Exception) -> str:
    is_own = isinstance(error, findry.FindryError)
    return str(error) if is_own else f"{type(error).__name__}: {error}"


def warn(message: str) -> None:
    with suppress(OSError):
        print(f"findry: {one_line(message)}", file=sys.stderr)


def open_or_create(arguments: Namespace, wait: float = 10) -> findry.Index:
    semantic = arguments.model or arguments.semantic
    try:
        target = findry.open(arguments.index, wait=wait)
    except findry.IndexNotFoundError:
        if not arguments.sources:
            raise findry.UsageError("Name a folder or a file to index.") from None
        with progress_bar("Fetching the model", is_shown=bool(semantic)):
            return findry.create(
                arguments.index, arguments.language, semantic, arguments.cluster, wait=wait
            )
    if arguments.cluster:
        from findry.backends.local.backend import LocalBackend
        from findry.backends.opensearch.creating import change_nodes

        change_nodes(LocalBackend(target.path, wait), arguments.cluster)
        target = findry.open(arguments.index, wait=wait)
    if arguments.take_over:
        from findry.backends.local.backend import LocalBackend
        from findry.backends.opensearch.creating import take_over

        take_over(LocalBackend(target.path, wait))
        target.add([])
    if arguments.language and checked_language(arguments.language) != target.language:
        raise findry.UsageError(
            f"The index already exists, with {target.language or 'detected languages'}. "
            f"To change that, set language in {target.path / 'findry.toml'}."
        )
    if semantic:
        with step_bar("Adding embeddings") as progress:
            target.train("semantic", model=arguments.model, progress=progress)
    return target


def _update(
    target: findry.Index, source: str, allow_empty: bool, options: dict[str, Any]
) -> bool | None:
    """Whether every file was read, or None if the source itself couldn't be."""
    try:
        with progress_bar(f"Indexing {Path(source).name[:30]}") as show:
            if source == "-":
                with unwinding_on_termination():  # which removes its copy of the input
                    count = target.load(sys.stdin.buffer, **options)
            else:

                def progress(done: int, total: int, documents: int) -> None:
                    show(done, total if total > 1 else None, counted(documents, "document"))

                report = target.sync(
                    source,
                    allow_empty=allow_empty,
                    progress=progress,
                    model_progress=lambda step, done, total: show(done, total, step),
                    **options,
                )
    except INPUT_ERRORS as error:
        warn(str(error))
        return None
    if source == "-":
        print(f"Added {counted(count, 'document')}.")
        return True
    _print_report(source, report)
    return not report.failed


def _print_report(source: str, report: "findry.SyncReport") -> None:
    counts = {name: getattr(report, name) for name in ("added", "updated", "removed", "unchanged")}
    summary = ", ".join(
        f"{counted(count, 'file')} {name}" for name, count in counts.items() if count
    )
    print(f"{one_line(source)}: {summary or 'no files indexed'}.", flush=True)
    if others := report.other_types:
        kinds = ", ".join(f"{count:,} {one_line(name)}" for name, count in list(others.items())[:6])
        more = ", …" if len(others) > 6 else ""
        files = counted(sum(others.values()), "file")
        print(f"Passed over {files} of other types ({kinds}{more}).", flush=True)
    for note in report.notes[:_MAX_NOTES]:
        print(f"Note: {one_line(str(note))}", file=sys.stderr)
    if len(report.notes) > _MAX_NOTES:
        print(f"And {counted(len(report.notes) - _MAX_NOTES, 'such note')} more.", file=sys.stderr)
    if report.failed:
        files = counted(len(report.failed), "file")
        print(
            f"Skipped {files}; no view shows a changed one until it can be read:", file=sys.stderr
        )
    for problem in report.failed:
        print(f"  {one_line(str(problem))}", file=sys.stderr)
