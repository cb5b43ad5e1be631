"""What is known about one person, and how it changes."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

from findry.analysis.normalization import normalize
from findry.query._words import compounds

# How much each kind of feedback says that a document was wanted.
KINDS = {
    "like": 1.0,
    "dislike": -1.0,
    "click": 0.4,
    "read": 0.6,
    "save": 1.0,
    "copy": 0.8,
    "cite": 1.0,
}
MAX_MARKS, MAX_SEARCHES = 5000, 200
MAX_TEXT_LENGTH = 256  # characters that are kept of a query or an interest

_OPPOSITES = {"like": "dislike", "dislike": "like"}
_DELIBERATE = ("like", "dislike", "save")  # the last to be dropped from a full history


class FeedbackEvent(NamedTuple):
    kind: str
    id: str
    query: str
    position: int | None  # in the results, from 1
    time: int


class Searched(NamedTuple):
    query: str
    has_results: bool
    time: int


@dataclass
class History:
    name: str
    interests: list[str] = field(default_factory=list)
    domain: str | None = None  # a value of `category`
    language: str | None = None
    is_paused: bool = False
    marks: list[FeedbackEvent] = field(default_factory=list)  # the oldest first

    @staticmethod
    def of(stored: dict[str, Any]) -> "History":
        stored["marks"] = list(map(FeedbackEvent._make, stored["marks"]))
        return History(**stored)

    def stored(self) -> dict[str, Any]:
        return vars(self) | {"marks": list(map(tuple, self.marks))}

    def settings(self) -> dict[str, Any]:
        """What outlasts the loss of a private history."""
        return {"domain": self.domain, "language": self.language, "is_paused": self.is_paused}

    def absorb(self, other: "History") -> None:
        """Add another history of the same person. A pause in either stays."""
        self.add(other.marks)
        self.interests = list(dict.fromkeys(self.interests + other.interests))
        self.domain = self.domain or other.domain
        self.language = self.language or other.language
        self.is_paused |= other.is_paused

    def add(self, marks: Iterable[FeedbackEvent]) -> None:
        """Add a feedback event.

        A repeat only renews its time, so clicking again and again adds nothing.
        """
        latest = {mark[:3]: mark for mark in self.marks}
        for mark in marks:
            first = latest.pop(mark[:3], mark)
            latest[mark[:3]] = first._replace(time=mark.time)
            if opposite := _OPPOSITES.get(mark.kind):
                latest = {
                    key: earlier
                    for key, earlier in latest.items()
                    if key[:2] != (opposite, mark.id)
                }
        self.marks = list(latest.values())
        if len(self.marks) > MAX_MARKS:
            kept = set(sorted(self.marks, key=lambda mark: mark.kind in _DELIBERATE)[-MAX_MARKS:])
            self.marks = [mark for mark in self.marks if mark in kept]

    def exported(self, searches: list[Searched]) -> dict[str, Any]:
        return {
            "user": self.name,
            "interests": self.interests,
            "domain": self.domain,
            "language": self.language,
            "paused": self.is_paused,
            "feedback": list(map(_dated, self.marks)),
            "searches": list(map(_dated, searches)),
        }


def kept_text(text: str) -> str:
    return (
        " ".join(text[: 4 * MAX_TEXT_LENGTH].split())[:MAX_TEXT_LENGTH]
        .encode(errors="replace")
        .decode()
    )


def query_key(text: str) -> str:
    """The same for queries that differ only in case or punctuation."""
    text = text[:MAX_TEXT_LENGTH]
    return " ".join(normalize(text[word.start : word.end]) for word in compounds(text))


def _dated(event: FeedbackEvent | Searched) -> dict[str, Any]:
    return event._asdict() | {"time": datetime.fromtimestamp(event.time, UTC).isoformat()}
