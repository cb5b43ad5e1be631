"""Splits a query into operators and operands, and tells syntax from what only looks like it."""

from cpython.unicode cimport Py_UNICODE_ISSPACE

import re

from findry.query.tokens import Close, Open, Operand, Operator

cdef object MUST = Operator.MUST, MUST_NOT = Operator.MUST_NOT

cdef str _QUOTES = '"“”„«»＂'
_WEIGHT = r"(?:\^(?P<weight>[0-9]{1,9}(?:\.[0-9]{1,9})?|\.[0-9]{1,9}|\0[^\0]{0,40}\0))?"
_TILDE = r"(?:~(?P<tilde>[0-9]{0,9}))?"
_FIELD = re.compile(rf'([^\s{_QUOTES}():]{{1,256}}|"[^"]{{1,256}}"):(?=\S)')
_PHRASE = re.compile(f"[{_QUOTES}](?P<text>[^{_QUOTES}]*)[{_QUOTES}]{_TILDE}{_WEIGHT}")
# A range, a comparison with a quoted value, or an operator that touches a bracket.
_ODD_PIECE = re.compile(r'[\[{]\S{1,99} TO \S{1,99}?[\]}]|[<>]=?"[^"]{1,99}"|(?:AND|OR|NOT)(?=\()')
_SUFFIXES = re.compile(f"{_TILDE}{_WEIGHT}$")
_CLOSE = re.compile(rf"\){_WEIGHT}")
_LABEL = re.compile(rf"(?<=\S)\^([^\W\d_]{{1,20}}\b|[{_QUOTES}][\w ]{{1,20}}[{_QUOTES}])")
_HEDGED_GROUP = re.compile(r"\b(VERY|SOMEWHAT)(?=\()")
cdef dict _KEYWORDS = {name: Operator(name) for name in ("AND", "OR", "NOT")}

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


def fuzzy_tokens_of(text, is_field):
    """The tokens of a fuzzy query, which may have hedges and weights that are labels.

    A label is fenced so that it scans as one piece.
    """
    text = _LABEL.sub(
        lambda found: "^\0" + "_".join(found[1].strip(_QUOTES).split()) + "\0",
        str(text).replace("\0", " "),
    )
    tokens = tokens_of(_HEDGED_GROUP.sub(r"\1 ", text), is_field, True)
    return [Operator(token) if token in ("VERY", "SOMEWHAT") else token for token in tokens]


def is_shouted(token):
    return isinstance(token, str) and bool(_SHOUTED.fullmatch(token))


def tokens_of(str text not None, is_field, bint has_flags):
    """The tokens of a query or a filter.

    Brackets come out balanced, except that the end of the text may close some.
    """
    cdef list tokens = []
    cdef Py_ssize_t position = 0, depth = 0, length = len(text), end
    cdef Py_UCS4 sign
    cdef bint has_colon = u":" in text, is_word, is_command = has_flags and " -" in text and (
        not _COMMANDS.isdisjoint(text.split()[:1]) or _COMMAND_LINE.search(text) is not None
    )
    while True:
        while position < length and Py_UNICODE_ISSPACE(text[position]):
            position += 1
        if position == length:
            return tokens
        sign, field = 0, None
        if text[position] in "+-" and position + 1 < length and not (
            text[position + 1] in "+-" or Py_UNICODE_ISSPACE(text[position + 1])
        ):
            sign, position = text[position], position + 1
        if has_colon and (found := _FIELD.match(text, position)) and is_field(found[1].strip('"')):
            field, position = found[1].strip('"'), found.end()
        if sign == "+" and not (has_flags and "0" <= text[position] <= "9" and _PHONE.match(text, position)):
            tokens.append(MUST)
        elif sign == "-":
            is_word = has_flags and not field and not (text[position] in _QUOTES or text[position] == "(")
            if not (is_word and (is_command or _FLAG.match(text, position))):
                tokens.append(MUST_NOT)

        if text[position] == "(":
            tokens.append(Open(field))
            position, depth = position + 1, depth + 1
        elif depth and text[position] == ")":
            found = _CLOSE.match(text, position)
            tokens.append(Close(weight_in(found["weight"])))
            position, depth = found.end(), depth - 1
        elif text[position] in _QUOTES and (found := _PHRASE.match(text, position)):
            quoted, tilde, weight = found.groups()
            tokens.append(Operand(quoted, field, True, tilde, weight_in(weight)))
            position = found.end()
        else:
            end = piece_end(text, position, depth)
            tokens.append(operand(text[position:end], field, sign != 0))
            position = end


cdef Py_ssize_t piece_end(str text, Py_ssize_t start, Py_ssize_t depth) except -1:
    """The next space, or a bracket that closes a group and not a call like `f(x)`."""
    cdef Py_ssize_t end = start, inner = 0, at
    if text[start] in "[{<>AON" and (found := _ODD_PIECE.match(text, start)):
        end = found.end()
    else:
        while end < len(text) and not Py_UNICODE_ISSPACE(text[end]):
            end += 1
    for at in range(start, end if depth else start):
        inner += (text[at] == "(") - (text[at] == ")")
        if inner < 0:
            return at
    return end


cdef operand(str piece, field, bint is_signed):
    if ("^" in piece or "~" in piece) and piece.strip("^~"):
        suffixes = _SUFFIXES.search(piece, max(len(piece) - 44, 1))
        if suffixes and suffixes[0]:
            return Operand(piece[: suffixes.start()], field, False, suffixes["tilde"], weight_in(suffixes["weight"]))
    if field:
        return Operand(piece, field)
    return piece if is_signed else _KEYWORDS.get(piece, piece)


cdef weight_in(text):
    """The number or the label after a ^, if there is one."""
    if text is None:
        return 1.0
    return text.strip("\0").replace("_", " ") if text[0] == "\0" else float(text)
