"""Opens an index's people when they are first needed, so that most searches never pay for it."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from findry.errors import FindryError
from findry.people import FILE_NAME
from findry.support.cpu import ForkSafeLock

if TYPE_CHECKING:
    from findry.people.crowd_counts import CrowdCounts
    from findry.people.people import People
    from findry.ranking.curation import Curation

_RETRY_SECONDS = 10
_Read = TypeVar("_Read")


class LazyPeople:
    def __init__(self, folder: Path, wait: float) -> None:
        self._folder, self._wait = folder, wait
        self._path = os.fspath(folder / FILE_NAME)
        self._lock = ForkSafeLock()
        self._people: People | None = None
        self._retry_at = 0.0

    def exists(self) -> bool:
        return self._people is not None or os.access(self._path, os.F_OK)

    def open(self) -> "People":
        """The first call makes the file, and the secret too if there is none."""
        if (people := self._people) is None:
            from findry.people.people import People

            with self._lock:
                people = self._people = self._people or People(self._folder, self._wait)
        return people

    def crowd(self) -> "CrowdCounts | None":
        """The shared counts, or None if nobody has given feedback."""
        return self._read(lambda people: people.crowd()) if self.exists() else None

    def curation(self) -> "Curation | None":
        return self._read(lambda people: people.curation.current()) if self.exists() else None

    def close(self) -> None:
        with self._lock:
            people, self._people = self._people, None
        if people:
            people.close()

    def _read(self, read: "Callable[[People], _Read]") -> _Read | None:
        """Read what ranking uses. If that fails, searching goes on without it."""
        if time.monotonic() < self._retry_at:
            return None
        try:
            return read(self.open())
        except FindryError as error:
            if not self._retry_at:
                import logging

                logging.getLogger("findry").warning("Ranking without feedback or pins. %s", error)
            self._retry_at = time.monotonic() + _RETRY_SECONDS
            return None
