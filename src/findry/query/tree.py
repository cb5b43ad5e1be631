"""The query tree.

Its shape decides which documents match. A match's score comes from the words that it holds,
wherever they stand in the tree, except under `Not`.
"""

from collections.abc import Callable, Iterable, Iterator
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


def any_of(queries: Iterable[Query]) -> Query:
    children: list[Query] = []
    for query in queries:
        children += query.children if type(query) is Or else (query,)
    return children[0] if len(children) == 1 else Or(tuple(children))


def all_of(queries: Iterable[Query]) -> Query:
    children: list[Query] = []
    for query in queries:
        children += query.children if type(query) is And else (query,)
    return children[0] if len(children) == 1 else And(tuple(children))


def scored_parts(query: Query, weight: float = 1.0) -> Iterator[tuple[Leaf | Phrase, float]]:
    """The words, wildcards and phrases that add to a score, in order, with their weights."""
    match query:
        case Word() | Wildcard() | Term() | Phrase():
            yield query, weight
        case And(children) | Or(children):
            for child in children:
                yield from scored_parts(child, weight)
        case Prefer(required, optional):
            yield from scored_parts(required, weight)
            yield from scored_parts(optional, weight)
        case Graded(child, kind, _) if kind != "NOT":
            yield from scored_parts(child, weight)
        case Boost(child, factor):
            yield from scored_parts(child, min(weight * factor, HEAVIEST))


def scored_leaves(query: Query) -> dict[Leaf, float]:
    """Each distinct word and wildcard that adds to a score, in order, with its total weight."""
    weights: dict[Leaf, float] = {}
    for child in query.children if type(query) is Or else (query,):  # most are flat
        leaf, weight = (child.child, child.weight) if type(child) is Boost else (child, 1.0)
        if (type(leaf) is not Word and type(leaf) is not Term) or weight > HEAVIEST:
            break
        weights[leaf] = weights.get(leaf, 0.0) + weight
    else:
        return weights
    weights.clear()
    for part, weight in scored_parts(query):
        for leaf in part.words if isinstance(part, Phrase) else (part,):
            weights[leaf] = weights.get(leaf, 0.0) + weight
    return weights


def replace_words(query: Query, replacement: Callable[[Word], Query]) -> Query:
    """Rewrite the words that are neither in a phrase nor excluded."""
    match query:
        case Word():
            return replacement(query)
        case And(children) | Or(children):
            return type(query)(tuple([replace_words(child, replacement) for child in children]))
        case Prefer(required, optional):
            return Prefer(
                replace_words(required, replacement), replace_words(optional, replacement)
            )
        case Boost(child, weight):
            return Boost(replace_words(child, replacement), weight)
        case Graded(child, kind, label) if kind != "NOT":
            return Graded(replace_words(child, replacement), kind, label)
    return query


def broadened(query: Query, extra: Query) -> Query:
    """Let `extra` stand in for the query's optional words. All that it requires still holds."""
    if _is_optional(query):
        return any_of([query, extra])
    if isinstance(query, And):
        searched = [child for child in query.children if not _only_restricts(child)]
        if len(searched) == 1 and _is_optional(searched[0]):
            others = [child for child in query.children if child is not searched[0]]
            return And((any_of([searched[0], extra]), *others))
    return Prefer(query, extra)


def _is_optional(query: Query) -> bool:
    if isinstance(query, Boost):
        return _is_optional(query.child)
    if isinstance(query, Or):  # a phrase here is one reading of a compound
        words = [child for child in query.children if not isinstance(child, Phrase)]
        return bool(words) and all(map(_is_optional, words))
    return isinstance(query, Word | Wildcard | Term) and query.field is None


def _only_restricts(query: Query) -> bool:
    return all(leaf.field for leaf in scored_leaves(query))
