"""Builds a query's tree from its tokens.

From loosest to tightest: standing side by side, OR, AND, then NOT and the signs.
"""

cimport cython

from findry.query._parts cimport OPTIONAL, REQUIRED, RESTRICTING, Part, Role, part_of, text_part
from findry.query._walks cimport all_of, any_of

from findry.errors import LimitError, QueryError
from findry.query import tokens, tree
from findry.query._lexer import is_shouted

MAX_NESTING = 50
MAX_HEDGES = 4
MAX_COSTLY_WORDS = 32  # wildcards and word~, each of which searches the vocabulary

cdef object Operator = tokens.Operator, Operand = tokens.Operand, Open = tokens.Open, Close = tokens.Close
cdef object And = tree.And, Not = tree.Not, Prefer = tree.Prefer, Wildcard = tree.Wildcard, NOTHING = tree.NOTHING
cdef object AND, OR, NOT, MUST, MUST_NOT, VERY, SOMEWHAT
AND, OR, NOT, MUST, MUST_NOT, VERY, SOMEWHAT = Operator


def tree_of(list tokens not None, read, bint is_strict=False, bint is_fuzzy=False):
    """The query of some tokens, where `read` gives an operand's part. If strict, a mistake is an error."""
    cdef Parser parser = Parser.__new__(Parser)
    parser.items = items_of(tokens, read, is_strict) + [None, None, None]
    parser.is_strict, parser.is_fuzzy = is_strict, is_fuzzy
    cdef Part part = parser.sequence()
    if part is None:
        return tree.EVERYTHING if is_strict else NOTHING
    return part.loose


cdef list items_of(list tokens, read, bint is_strict):
    """Give each operand its meaning, and drop those that have none."""
    cdef list items = [], fields = []  # what each open bracket passes on, as in tags:(a OR b)
    cdef Py_ssize_t costly = 0, position
    cdef Part part
    field = None
    for position in range(len(tokens)):
        token = tokens[position]
        if type(token) is Operator:
            if token is not NOT or is_strict or position + 1 == len(tokens) or not is_shouted(tokens[position + 1]):
                items.append(token)
                continue
            token = "not"
        if type(token) is str and not is_strict and field is None:
            part = text_part(token)
            costly += part is not None and ("*" in <str>token or type(part.query) is Wildcard)
        elif type(token) is Open or type(token) is Close:
            if type(token) is Open:
                fields.append(field)
            field = token.field or field if type(token) is Open else fields.pop()
            if len(fields) > MAX_NESTING:
                raise LimitError(f"Brackets can be nested at most {MAX_NESTING} deep.")
            items.append(token)
            continue
        else:
            operand = Operand(token) if type(token) is str else token
            part = read(operand._replace(field=field) if field and not operand.field else operand)
            costly += part is not None and not operand.is_quoted and (
                operand.tilde is not None or "*" in operand.text or "?" in operand.text
            )
        if part is not None:
            items.append(part)
        elif items and (items[len(items) - 1] is MUST or items[len(items) - 1] is MUST_NOT):
            items.pop()
    if costly > MAX_COSTLY_WORDS:
        raise LimitError(f"A query has at most {MAX_COSTLY_WORDS} wildcards and words with ~.")
    return items


@cython.final
@cython.no_gc
cdef class Parser:
    """A recursive descent parser. Each rule gives None where there is nothing to search for."""

    cdef list items  # with three of None at the end, to look ahead at
    cdef Py_ssize_t at
    cdef bint is_strict, is_fuzzy

    cdef inline ahead(self, Py_ssize_t steps):
        return self.items[min(self.at + steps, len(self.items) - 1)]

    cdef Part sequence(self):
        cdef list parts = []
        cdef Part part
        while self.ahead(0) is not None and type(self.ahead(0)) is not Close:
            if (part := self.disjunction()) is not None:
                parts.append(part)
        if len(parts) != 1:
            return side_by_side(parts) if parts else None
        part = parts[0]
        return part if part.role == OPTIONAL else part_of(part.query, part.role)

    cdef Part disjunction(self):
        cdef list parts = [self.conjunction()]
        while self.ahead(0) is OR and self.operand_follows():
            self.at += 1
            parts.append(self.conjunction())
        return joined(parts, OR)

    cdef Part conjunction(self):
        cdef list parts = [self.unary()]
        while True:
            if self.ahead(0) is AND and self.operand_follows():
                self.at += 1
            elif self.ahead(0) is not NOT or self.ahead(2) is not OR:  # a NOT b OR c
                return joined(parts, AND)
            parts.append(self.unary())

    cdef Part unary(self):
        cdef list hedges = []
        cdef Py_ssize_t signs = 0, negations = 0
        item = self.ahead(0)
        while type(item) is Operator and item is not AND and item is not OR and self.operand_follows():
            if self.is_fuzzy and item is not MUST and item is not MUST_NOT:
                hedges.append(item)
            else:
                signs, negations = signs + 1, negations + (item is not MUST)
            self.at += 1
            item = self.ahead(0)
        cdef Part part = self.primary()
        if part is not None and hedges:
            part = graded(part, hedges)
        if part is None or not signs:
            return part
        if negations % 2:
            return part_of(Not(part.query), RESTRICTING)
        if part.role == OPTIONAL:  # marked, so that no expansion takes it for optional
            return part_of(Prefer(part.query, NOTHING), REQUIRED)
        return part_of(part.query, part.role)

    cdef Part primary(self):
        item = self.ahead(0)
        self.at += 1
        if type(item) is Part:
            return item
        if type(item) is Operator:
            if self.is_strict:
                raise QueryError(f'"{item.value}" in the filter lacks a condition beside it.')
            return text_part(item.value)
        cdef Part part = self.sequence()
        close = self.ahead(0)
        if self.is_strict and (close is None or part is None):
            raise QueryError("A bracket in the filter is empty, or is never closed.")
        if close is None:
            return part
        self.at += 1
        return None if part is None else part.boosted(close.weight)

    cdef bint operand_follows(self) except -1:
        item = self.ahead(1)
        return not (item is None or item is AND or item is OR or type(item) is Close)


cdef Part graded(Part part, list hedges):
    if len(hedges) > MAX_HEDGES:
        raise LimitError(f"A word can have at most {MAX_HEDGES} hedges and NOTs before it.")
    for hedge in reversed(hedges):
        part = part_of(tree.Graded(part.query, hedge.value), RESTRICTING if hedge is NOT else part.role)
    return part


cdef Part joined(list found, operator):
    if len(found) == 1:
        return found[0]
    cdef list queries = []
    cdef Role role = RESTRICTING
    cdef Part part
    for part in found:
        if part is not None:
            queries.append(part.query)
            role = min(role, part.role)
    if not queries:
        return None
    return part_of(any_of(queries), role) if operator is OR else part_of(And(tuple(queries)), max(role, REQUIRED))


cdef Part side_by_side(list parts):
    cdef list optional = [], others = []
    cdef bint has_required = False
    cdef Part part
    for part in parts:
        has_required |= part.role == REQUIRED
        if part.role == OPTIONAL:
            optional.append(part.loose)
        else:
            others.append(part.query)
    if has_required:
        required = all_of(others)
        return part_of(Prefer(required, any_of(optional)) if optional else required, REQUIRED)
    if optional:
        return part_of(all_of([any_of(optional), *others]), OPTIONAL)
    return part_of(all_of(others), RESTRICTING)
