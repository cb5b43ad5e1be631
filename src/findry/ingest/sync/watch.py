"""Says when a source may have changed."""

import time
from collections.abc import Collection, Iterator
from pathlib import Path
from threading import Event

import watchfiles

RETRY_SECONDS = 5.0
_RECHECK_SECONDS = 60  # network drives report no events, and a remounted drive none of the old ones


def changes(
    sources: list[Path], ignored: Path, stop: Event, unfinished: Collection[Path]
) -> Iterator[Path]:
    """Yields each source after it changes, and all of them now and then, until `stop`.

    The caller keeps `unfinished` up to date, and those sources are yielded again every few seconds.
    """
    while not stop.is_set():
        try:
            yield from _watch_for_a_while(sources, ignored, stop, unfinished)
        except (OSError, RuntimeError):  # the second for a name that isn't UTF-8
            yield from sources  # they can't be watched, so they are polled
            stop.wait(RETRY_SECONDS)


def _watch_for_a_while(
    sources: list[Path], ignored: Path, stop: Event, unfinished: Collection[Path]
) -> Iterator[Path]:
    def touched(changed: str) -> list[Path]:
        path = Path(changed)
        is_ignored = path.is_relative_to(ignored)
        return [source for source in sources if path.is_relative_to(source) and not is_ignored]

    # Editors save a file by replacing it, which only its folder gets to see.
    folders = {source if source.is_dir() else source.parent for source in sources}
    began = retried = 0.0
    for events in watchfiles.watch(
        *(folder for folder in folders if folder.exists()),
        watch_filter=lambda change, path: bool(touched(path)),
        recursive=any(source.is_dir() for source in sources),
        stop_event=stop,
        rust_timeout=500,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    ):
        due = dict.fromkeys(source for _, path in events for source in touched(path))
        if not began:  # for whatever changed before the watch did
            due = dict.fromkeys(sources)
            began = retried = time.monotonic()
        elif time.monotonic() > retried + RETRY_SECONDS:
            due |= dict.fromkeys(unfinished)
            retried = time.monotonic()
        yield from due
        if time.monotonic() > began + _RECHECK_SECONDS:
            return
