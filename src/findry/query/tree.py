"""The query tree.

Its shape decides which documents match. A match's score comes from the words that it holds,
wherever they stand in the tree, except under `Not`.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple, TypeAlias

from findry.document.model import Value
from findry.support.arrays import Integers

HEAVIEST = 1000.0
LOOSE_SHARE = 0.3  # of a word's idf: the most for its looser forms, and the least for itself

FormKind: TypeAlias = Literal["begun", "code", "compound", "prefixed", "respelled", "split"]


class Form(NamedTuple):
    """A looser form of a query word: another word that a searcher may have meant by it."""

    spelling: str  # with spaces if it is several words, which a phrase beside the word then finds
    kind: FormKind


class Word(NamedTuple):
    """Any inflection of a word, and below it any spelling within `edits`, and its looser `forms`.

    A tuple, because every search hashes each of its words.
    """

    spelling: str
    field: str | None = None
    edits: int = 0
    forms: tuple[Form, ...] = ()
    stands_for: str = ""  # what was typed, if this word is part of another way to write that

    def __str__(self) -> str:
        return self.spelling


class Term(NamedTuple):
    """One term of the index, such as `solar/en`, which feedback has added to a query."""

    name: str
    field: None = None

    def __str__(self) -> str:
        return self.name.partition("/")[0]


@dataclass(frozen=True, slots=True)
class Wildcard:
    """The spellings that fit a pattern, in which * is any letters and ? is one."""

    pattern: str
    field: str | None = None

    def __str__(self) -> str:
        return self.pattern


@dataclass(frozen=True, slots=True)
class Phrase:
    """Words in a row or, given a `slop`, in any order with that many others among them."""

    words: tuple[Word, ...]
    slop: int | None = None


@dataclass(frozen=True, slots=True)
class And:
    """Matches what all its children match. With none, that is every document."""

    children: tuple["Query", ...]


@dataclass(frozen=True, slots=True)
class Or:
    """Matches what any of its children matches. Stop words count only if it has nothing else."""

    children: tuple["Query", ...]


@dataclass(frozen=True, slots=True)
class Not:
    child: "Query"


@dataclass(frozen=True, slots=True)
class Prefer:
    """What `required` matches. The words of `optional` only add to the score."""

    required: "Query"
    optional: "Query"


@dataclass(frozen=True, slots=True)
class Boost:
    child: "Query"
    weight: float


@dataclass(frozen=True, slots=True)
class Equals:
    """A field has this value. A `loose` string ignores case and accents."""

    field: str
    value: Value
    loose: bool = False


@dataclass(frozen=True, slots=True)
class Range:
    """A field has a value between two ends of one type. A missing end is unbounded."""

    field: str
    low: str | float | datetime | None = None
    high: str | float | datetime | None = None
    includes_low: bool = True
    includes_high: bool = True


@dataclass(frozen=True, slots=True)
class Exists:
    field: str


@dataclass(frozen=True, slots=True)
class Graded:
    """A hedge, a soft NOT, or a weight from a scale. Only the fuzzy model's queries have these."""

    child: "Query"
    kind: Literal["VERY", "SOMEWHAT", "NOT", "label"]
    label: str = ""


@dataclass(frozen=True, slots=True)
class Near:
    """A number or a moment that a field should be close to. Only for the fuzzy model."""

    field: str
    value: float | datetime


@dataclass(frozen=True, slots=True, eq=False)
class Listed:
    """Documents that a stage has found by other means, by their numbers in its snapshot."""

    docs: Integers


Leaf: TypeAlias = Word | Wildcard | Term
Test: TypeAlias = Equals | Range | Exists
Query: TypeAlias = Leaf | Test | Phrase | And | Or | Not | Prefer | Boost | Graded | Near | Listed

EVERYTHING = And(())
NOTHING = Or(())
