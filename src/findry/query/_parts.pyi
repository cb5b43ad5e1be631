from enum import IntEnum

from findry.query.tokens import Operand
from findry.query.tree import Query

MAX_SLOP: int
MAX_EDITS: int

class Role(IntEnum):
    OPTIONAL = 0
    REQUIRED = 1
    RESTRICTING = 2

class Part:
    query: Query
    role: Role
    loose: Query
    def boosted(self, weight: float | str) -> Part: ...

def part_of(query: Query, role: Role, loose: Query | None = None) -> Part: ...
def text_part(text: str, field: str | None = None) -> Part | None: ...
def words_part(operand: Operand, field: str | None) -> Part | None: ...
