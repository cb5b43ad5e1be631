"""Opens an index's people when they are first needed, so that most searches never pay for it."""

import os
import time
from pathlib import Path
from typing import TYPE_CHECKING

from findry.errors import FindryError
from findry.people import FILE_NAME
from findry.support.cpu import ForkSafeLock

if TYPE_CHECKING:
    from findry.people.crowd_counts import CrowdCounts
    from findry.people.people import People

_RETRY_SECONDS = 10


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
        """The shared counts, or None if nobody has given feedback.

        If they can't be read, searching goes on without them.
        """
        if not self.exists() or time.monotonic() < self._retry_at:
            return None
        try:
            return self.open().crowd()
        except FindryError as error:
            if not self._retry_at:
                import logging

                logging.getLogger("findry").warning("Ranking without feedback. %s", error)
            self._retry_at = time.monotonic() + _RETRY_SECONDS
            return None

    def close(self) -> None:
        with self._lock:
            people, self._people = self._people, None
        if people:
            people.close()
