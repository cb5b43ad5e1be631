import pytest

import findry
from findry.query import tree
from findry.query.parser import parse


def shown(query):
    match query:
        case tree.Word(spelling, field, edits):
            return f"{field}:" * bool(field) + spelling + f"~{edits}" * bool(edits)
        case tree.Wildcard(pattern):
            return f"<{pattern}>"
        case tree.Phrase(words, slop):
            return f'"{" ".join(map(shown, words))}"' + f"~{slop}" * bool(slop)
        case tree.Or(children):
            return (
                f"({' '.join(map(shown, children))})" if len(children) != 1 else shown(children[0])
            )
        case tree.And(children):
            return f"({' & '.join(map(shown, children))})"
        case tree.Not(child):
            return f"!{shown(child)}"
        case tree.Prefer(required, optional):
            return f"{shown(required)} then {shown(optional)}".removesuffix(" then ()")
        case tree.Boost(child, weight):
            return f"{shown(child)}^{weight:g}"
    return f"[{query.field}]"


@pytest.fixture(scope="module")
def field_infos(tmp_path_factory):
    index = findry.create(tmp_path_factory.mktemp("parser"), "en")
    index.add(
        [{"id": "1", "title": "Sun", "text": "solar", "year": 2020, "due date": "2020-01-01"}]
    )
    return index.snapshot()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "()"),
        ("Solar storage", "(solar storage)"),
        ("sun AND wind OR tide", "((sun & wind) tide)"),
        ("sun AND (wind OR tide)", "(sun & (wind tide))"),
        ("sun wind NOT tide", "((sun wind) & !tide)"),
        ("sun NOT wind OR tide", "((sun & !wind) tide)"),
        ("sun OR NOT wind", "(sun !wind)"),
        ("NOT NOT sun", "sun"),
        ("NOT(sun OR wind)", "!(sun wind)"),
        ("+sun wind -tide", "(sun & !tide) then wind"),
        ('sun -"high tide"', '(sun & !"high tide")'),
        ('"solar panel" roof', '"solar panel" then roof'),
        ("“solar panel”~3", '"solar panel"~3'),
        ("sun^2 (wind OR tide)^0.5", "(sun^2 (wind tide)^0.5)"),
        ("sun~ storage~ wind~0 tide~9", "(sun~1 storage~2 wind tide~3)"),
        ("mon* *day mon*day col?r", "(<mon*> <*day> <mon*day> <col?r>)"),
        ("os.pa*", "<os.pa*>"),
        ("title:sun wind", "(wind & title:sun)"),
        ('title:"red sun"', '"title:red title:sun"'),
        ("title:(sun OR wind)", "(title:sun title:wind)"),
        ("sun year:>2019", "(sun & [year])"),
        ('sun "due date":2020', "(sun & ([due date] [due date]))"),
        ("e-mail", "(e-mail e mail)"),
        ("+e-mail", '(e-mail "e mail")'),
        ("get_user", '(get_user "get user")'),
        ("図書館", "(図書 書館)"),
        ('"図書館"', '"図書 館"'),
        # What only looks like syntax.
        ('copper "kettle', "(copper kettle)"),
        ('5" nails 3" screws', "(5 nails 3 screws)"),
        ("see (above", "(see above)"),
        ("smile :) print(x)", "(smile print x)"),
        ("(call f(x) now)", "(call f x now)"),
        ("reason: timeout", "(reason timeout)"),
        ("note:this", "(note this)"),
        ("year:unknown", "(year unknown)"),
        ("parking?", "parking"),
        ("https://a.org/b?c=d", "(https a.org a org b c d)"),
        ("SELECT * FROM users", "(select from users)"),
        ("6*7", "(6 7)"),
        ("python -m venv", "(python m venv)"),
        ("rm -rf build", "(rm rf build)"),
        ("tar -xzvf backup", "(tar xzvf backup)"),
        ("find . -name readme", "(find name readme)"),
        ("push --force", "(push force)"),
        ("set -euo pipefail", "(set euo pipefail)"),
        ("call +49", "(call 49)"),
        ("upload id:5531", "(upload id 5531)"),
        ('error: open "a b"', '(error open "a b" a b)'),
        ("cold -40", "(cold 40)"),
        ("sun - wind", "(sun wind)"),
        ("jaguar -car", "(jaguar & !car)"),
        ("AND sun OR", "(and sun or)"),
        ("error 404 NOT FOUND", "(error 404 not found)"),
        ("THEORY AND USE OF MAGNETS", "(theory and use of magnets)"),
        ("NASA AND ESA", "(nasa & esa)"),
    ],
)
def test_query_parses_to_tree(field_infos, text, expected):
    assert shown(parse(text, field_infos)) == expected


def test_without_syntax_everything_is_a_word(field_infos):
    assert shown(parse('-sun AND "wind*"', field_infos, syntax=False)) == "(sun and wind)"


@pytest.mark.parametrize(
    "text",
    ["(" * 10_000 + "sun", "sun " * 10_000, '"a b"~99999', " ".join(f"a{n}*" for n in range(40))],
)
def test_a_query_past_a_limit_is_refused(field_infos, text):
    with pytest.raises(findry.LimitError, match="at most"):
        parse(text, field_infos)
