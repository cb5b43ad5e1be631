"""Which parts of a fuzzy query are matters of degree, and which a document has to meet."""

from findry.query._walks import any_of
from findry.query.tree import (
    EVERYTHING,
    And,
    Boost,
    Exists,
    Graded,
    Leaf,
    Near,
    Not,
    Or,
    Phrase,
    Prefer,
    Query,
)


def nodes(query: Query) -> list[Query]:
    """The query and everything in it."""
    children: tuple[Query, ...] = ()
    match query:
        case And(children) | Or(children) | Phrase(children, _):
            pass
        case Prefer(required, optional):
            children = required, optional
        case Not(child) | Boost(child, _) | Graded(child, _, _):
            children = (child,)
    return [query, *(node for child in children for node in nodes(child))]


def _is_soft_not(query: Query) -> bool:
    return isinstance(query, Graded) and query.kind == "NOT"


def is_test(query: Query) -> bool:
    """Whether a query is only met or not, with no grade of its own."""
    return isinstance(query, Not) or not any(isinstance(node, Leaf | Near) for node in nodes(query))


def is_hard(query: Query) -> bool:
    if isinstance(query, Boost | Graded) and not _is_soft_not(query):
        return is_hard(query.child)
    if isinstance(query, Or):
        return all(map(is_hard, query.children))
    is_fielded = isinstance(query, Leaf) and bool(query.field) and not getattr(query, "edits", 0)
    return is_test(query) or is_fielded or isinstance(query, Phrase | Prefer)


def crisp(query: Query) -> Query:
    """What a document has to match for its grade to count at all."""
    match query:
        case Near() | Graded(_, "NOT", _):
            return EVERYTHING
        case And(children) | Or(children):
            return type(query)(tuple(map(crisp, children)))
        case Prefer(child, _) | Boost(child, _) | Graded(child, _, _):
            return crisp(child)
        case Not(child):
            return Not(crisp(child))
    return query


def candidates(query: Query) -> Query:
    """The documents worth grading. Beside words, merely lacking one is no reason to be found."""
    match query:
        case And(children):
            wanted = [child for child in children if not is_test(child) and not _is_soft_not(child)]
            return any_of(map(candidates, wanted)) if wanted else crisp(query)
        case Or(children):
            return any_of(map(candidates, children))
        case Near(field, _):
            return Exists(field)
        case Prefer(child, _) | Boost(child, _) | Graded(child, _, _) if not _is_soft_not(query):
            return candidates(child)
    return crisp(query)
