"""Limits how often something may be tried."""

import math
import threading
import time
from collections import Counter, deque
from collections.abc import Hashable

from starlette.exceptions import HTTPException


class Throttle:
    """Allows so many attempts for each key within a time.

    An attempt counts from when it starts, so that many at once gain nothing.
    """

    def __init__(self, most: int, seconds: float) -> None:
        self._most, self._seconds = most, seconds
        self._lock = threading.Lock()
        self._attempts: deque[tuple[float, Hashable]] = deque()
        self._counts: Counter[Hashable] = Counter()

    def spend(self, key: Hashable) -> None:
        now = time.monotonic()
        with self._lock:
            while self._attempts and self._attempts[0][0] <= now:
                self._release(self._attempts.popleft()[1])
            if self._counts[key] >= self._most:
                wait = math.ceil(
                    next(end for end, attempt_key in self._attempts if attempt_key == key) - now
                )
                message = f"Too many attempts. Try again in {wait} seconds."
                raise HTTPException(429, message, {"Retry-After": str(wait)})
            self._attempts.append((now + self._seconds, key))
            self._counts[key] += 1

    def refund(self, key: Hashable) -> None:
        with self._lock:
            if latest := next(
                (attempt for attempt in reversed(self._attempts) if attempt[1] == key), None
            ):
                self._attempts.remove(latest)
                self._release(key)

    def _release(self, key: Hashable) -> None:
        self._counts[key] -= 1
        if not self._counts[key]:
            del self._counts[key]
