"""The tokens of a query or a filter."""

from enum import Enum
from typing import NamedTuple, TypeAlias


class Operator(Enum):
    AND = "AND"
    OR = "OR"
    NOT = "NOT"
    MUST = "+"
    MUST_NOT = "-"
    VERY = "VERY"
    SOMEWHAT = "SOMEWHAT"


class Operand(NamedTuple):
    text: str
    field: str | None = None
    is_quoted: bool = False
    tilde: str | None = None  # the digits after ~, which may be none at all
    weight: float | str = 1.0  # or a label


class Open(NamedTuple):
    field: str | None


class Close(NamedTuple):
    weight: float | str


Token: TypeAlias = Operator | Operand | Open | Close | str  # a str is an operand that is only text
