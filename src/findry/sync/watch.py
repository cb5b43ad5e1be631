"""Says when a source may have changed."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from threading import Event

import watchfiles

_RECHECK_SECONDS = 60  # network drives report no events, and a remounted drive none of the old ones


def changes(sources: list[Path], ignored: Path, stop: Event) -> Iterator[Path]:
    """Yields each source after it changes, and all of them now and then, until `stop`."""

    def touched(path: str) -> list[Path]:
        changed = Path(path)
        return (
            []
            if changed.is_relative_to(ignored)
            else [one for one in sources if changed.is_relative_to(one)]
        )

    while not stop.is_set():
        # Editors save a file by replacing it, which only its folder gets to see.
        folders = {one if one.is_dir() else one.parent for one in sources}
        checked = 0.0
        with suppress(OSError, RuntimeError):  # the second for a name that isn't UTF-8
            for events in watchfiles.watch(
                *(folder for folder in folders if folder.exists()),
                watch_filter=lambda change, path: bool(touched(path)),
                recursive=any(one.is_dir() for one in sources),
                stop_event=stop,
                rust_timeout=500,
                yield_on_timeout=True,
                ignore_permission_denied=True,
            ):
                if not checked:  # for whatever changed before the watch began
                    checked = time.monotonic()
                    yield from sources
                yield from dict.fromkeys(one for _, path in events for one in touched(path))
                if time.monotonic() > checked + _RECHECK_SECONDS:
                    break
        if not checked and not stop.is_set():  # it can't be watched, so poll
            yield from sources
            stop.wait(5)
