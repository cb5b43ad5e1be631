"""Splits a query into operators and operands, and tells syntax from what only looks like it."""

import re
from collections.abc import Callable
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

_QUOTES = '"“”„«»＂'
_WEIGHT = r"(?:\^(?P<weight>[0-9]{1,9}(?:\.[0-9]{1,9})?|\.[0-9]{1,9}|\0[^\0]{0,40}\0))?"
_TILDE = r"(?:~(?P<tilde>[0-9]{0,9}))?"
_SYNTAX = re.compile(f"[{_QUOTES}():^~+-]")
_START = re.compile(
    r"\s*(?P<sign>[+-](?=[^\s+-]))?"
    rf'(?:(?P<field>[^\s{_QUOTES}():]{{1,256}}|"[^"]{{1,256}}"):(?=\S))?'
)
_PHRASE = re.compile(f"[{_QUOTES}](?P<text>[^{_QUOTES}]*)[{_QUOTES}]{_TILDE}{_WEIGHT}")
_PIECE = re.compile(r'[\[{]\S{1,99} TO \S{1,99}?[\]}]|[<>]=?"[^"]{1,99}"|(?:AND|OR|NOT)(?=\()|\S+')
_SUFFIXES = re.compile(f"{_TILDE}{_WEIGHT}$")
_CLOSE = re.compile(rf"\){_WEIGHT}")
_LABEL = re.compile(rf"(?<=\S)\^([^\W\d_]{{1,20}}\b|[{_QUOTES}][\w ]{{1,20}}[{_QUOTES}])")
_HEDGED_GROUP = re.compile(r"\b(VERY|SOMEWHAT)(?=\()")
_BRACKET = re.compile("[()]")
_KEYWORDS: dict[str, Token] = {name: Operator(name) for name in ("AND", "OR", "NOT")}

# After one of these, as after any other flag, -name is a flag and not an exclusion.
_COMMANDS = frozenset(
    """
    bash make set sh
    apt awk cargo chmod chown clang cmake cp curl docker ffmpeg g++ gcc git grep gzip ifconfig
    iptables javac kubectl ln ls lsof mkdir mv mvn netstat nginx nmap npm openssl pip ps pytest
    rm rsync scp sed ssh sudo tar terraform unzip wget xargs
    """.split()
)
_COMMAND_LINE = re.compile(
    r"(?<!\S)(?:--\w|-[A-Za-z]{1,2}(?!\S)|go (?:test|build|run|vet) |java "
    r"-(?:jar|version|classpath|[XD])|"
    r"find (?:[./~]|-(?:i?name|type|exec|mtime|size)\b))"
)
_PHONE = re.compile(r"[0-9]{1,3}(?![\w.])|[0-9]{9,}")  # +49 and +1 are not requirements
_FLAG = re.compile(r"(?:\w{1,2}|[0-9][0-9.,]*)(?![\w*?:+#-])|\w+=", re.ASCII)
# 404 NOT FOUND and NOT NULL are messages, not negations.
_SHOUTED = re.compile(r"(?:FOUND|NULL|EXISTS?|SET|VALID|READY|OK|IN|[A-Z]{2,}(?:ED|ABLE|ING))\W*")


def fuzzy_tokens_of(text: str, is_field: Callable[[str], bool]) -> list[Token]:
    """The tokens of a fuzzy query, which may have hedges and weights that are labels.

    A label is fenced so that it scans as one piece.
    """
    text = _LABEL.sub(
        lambda found: "^\0" + "_".join(found[1].strip(_QUOTES).split()) + "\0",
        text.replace("\0", " "),
    )
    tokens = tokens_of(_HEDGED_GROUP.sub(r"\1 ", text), is_field, has_flags=True)
    return [Operator(token) if token in ("VERY", "SOMEWHAT") else token for token in tokens]


def tokens_of(text: str, is_field: Callable[[str], bool], has_flags: bool) -> list[Token]:
    """The tokens of a query or a filter.

    Brackets come out balanced, except that the end of the text may close some.
    """
    if _SYNTAX.search(text):
        return _scan(text, is_field, has_flags)
    return [_KEYWORDS.get(piece, piece) for piece in text.split()]


def is_shouted(token: Token) -> bool:
    return isinstance(token, str) and bool(_SHOUTED.fullmatch(token))


def _scan(text: str, is_field: Callable[[str], bool], has_flags: bool) -> list[Token]:
    tokens: list[Token] = []
    is_command = (
        has_flags
        and " -" in text
        and (not _COMMANDS.isdisjoint(text.split()[:1]) or bool(_COMMAND_LINE.search(text)))
    )
    position, depth, end = 0, 0, len(text.rstrip())
    while position < end:
        start = _START.match(text, position)
        assert start is not None  # every part of it is optional
        sign, field = start["sign"], start["field"]
        position = start.end()
        if field and not is_field(field := field.strip('"')):
            field, position = None, start.start("field")
        if sign == "+" and not (has_flags and _PHONE.match(text, position)):
            tokens.append(Operator.MUST)
        elif sign == "-":
            is_word = has_flags and not field and text[position] not in _QUOTES + "("
            if not (is_word and (is_command or _FLAG.match(text, position))):
                tokens.append(Operator.MUST_NOT)

        if text[position] == "(":
            tokens.append(Open(field))
            position, depth = position + 1, depth + 1
        elif depth and (found := _CLOSE.match(text, position)):
            tokens.append(Close(_weight(found)))
            position, depth = found.end(), depth - 1
        elif found := _PHRASE.match(text, position):
            tokens.append(Operand(found["text"], field, True, found["tilde"], _weight(found)))
            position = found.end()
        else:
            piece = _piece(text, position, depth)
            tokens.append(_operand(piece, field, is_signed=bool(sign)))
            position += len(piece)
    return tokens


def _piece(text: str, position: int, depth: int) -> str:
    """The text up to a space, or to a bracket that closes a group and not a call like `f(x)`."""
    found = _PIECE.match(text, position)
    assert found is not None  # the text goes on, and not with a space
    piece, inner = found[0], 0
    for bracket in _BRACKET.finditer(piece) if depth else ():
        inner += 1 if bracket[0] == "(" else -1
        if inner < 0:
            return piece[: bracket.start()]
    return piece


def _operand(piece: str, field: str | None, is_signed: bool) -> Token:
    suffixes = _SUFFIXES.search(piece, max(len(piece) - 44, 1)) if piece.strip("^~") else None
    if suffixes and suffixes[0]:
        return Operand(
            piece[: suffixes.start()], field, False, suffixes["tilde"], _weight(suffixes)
        )
    if field:
        return Operand(piece, field)
    return piece if is_signed else _KEYWORDS.get(piece, piece)


def _weight(found: re.Match[str]) -> float | str:
    weight = found["weight"] or "1"
    return weight.strip("\0").replace("_", " ") if weight[0] == "\0" else float(weight)
