from collections.abc import Callable

from findry.query._parts import Part
from findry.query.tokens import Operand, Token
from findry.query.tree import Query

MAX_NESTING: int
MAX_HEDGES: int
MAX_COSTLY_WORDS: int

def tree_of(
    tokens: list[Token],
    read: Callable[[Operand], Part | None],
    is_strict: bool = False,
    is_fuzzy: bool = False,
) -> Query: ...
