"""A visitor finds a document for members by its teaser, and learns nothing of the rest."""

import random
import re
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import httpx
import pytest
from serving import running_server

WORDS = """harbour lantern meadow pension orchard glacier turbine saddle quarry violin compass
furnace granite hammock island kettle ladder magnet napkin oyster parrot rocket tunnel walnut
""".split()
HIDDEN_WORDS = "anchor barrel candle dolphin engine feather garlic helmet iceberg jacket".split()
CODES = ["4711", "ZX-4711", "x9k2", "QWERTZ", "zqxjkv", "seventeen", "million", "dozen", "xvii"]
OPENING = "This is what anybody is welcome to read before they have an account with us. " * 3


def locked(title, hidden="", opening=OPENING, **fields):
    """A document for members whose `hidden` text comes well after its extract."""
    text = f"{opening} {'and so on, ' * 30}{hidden}"
    return {"title": title, "text": text, "access": "members", **fields}


def public(title, text):
    return {"title": title, "text": text, "access": "public"}


def collection(shown, hidden):
    """Documents whose readable text and teasers depend only on `shown`, a source of randomness."""

    def words(count, source=shown, among=WORDS):
        return " ".join(source.choices(among, k=count))

    documents = [public(words(2), words(30)) for _ in range(12)]
    for _ in range(12):
        keywords = shown.sample(WORDS, 6)
        rest = [word for place, word in enumerate(keywords) for _ in range(400 - 60 * place)][::2]
        rest += words(hidden.randrange(60), hidden, HIDDEN_WORDS + CODES).split()
        rest += hidden.sample(sorted(set(WORDS) - set(keywords)), 8)
        hidden.shuffle(rest)
        opening = " the ".join(shown.sample(sorted(set(WORDS) - set(keywords)), 5))
        fields = {
            "note": words(3, hidden),
            "salary": hidden.randrange(1000),
            "lang": hidden.choice(["en", "de"]),
            "links": [hidden.choice("abcmno")],
            "duplicate_of": hidden.choice("amnz"),
            "sections": [{"start": hidden.randrange(900), "heading": words(2, hidden)}],
        }
        documents.append(locked(words(2), " ".join(rest), opening, **fields))
    return documents


def probes(source):
    forms = ["{}", "{} {}", '"{} {}"', '"{} {}"~4', "{} -{}", "-{}", "+{} +{}", "title:{}", "{}~1"]
    forms += ["{}x", "{} AND NOT {}", "{}*", "note:{}", "{} salary:>500", "({} OR", "{}^3 {}"]
    for form in forms * 3:
        q = form.format(*source.choices(WORDS + HIDDEN_WORDS + CODES, k=2))
        id = source.choice("abcmnopz")
        yield "/api/search", {"q": q, "explain": True, "facet": "lang", "limit": 100}
        yield "/api/search", {"q": q, "offset": 3, "limit": 4, "pipeline": "bm25"}
        yield source.choice(["/", "/api/suggest"]), {"q": q}
        yield source.choice(
            [
                ("/", {"q": q[:4]}),
                ("/document", {"id": id, "q": q}),
                (f"/api/related/{id}", {}),
                (f"/api/documents/{id}", {}),
                (f"/api/files/{id}", {}),
                ("/api/search", {"q": q, "sort": "salary"}),
                ("/api/search", {"filter": f"note:{q}"}),
            ]
        )
    yield from [("/", {}), ("/map", {}), ("/api/search", {"q": "*", "limit": 100})]


def assert_same_answers(visitors, source):
    locked_hits = 0
    for path, parameters in probes(source):
        first, second = (visitor.get(path, params=parameters) for visitor in visitors)
        texts = [re.sub(r'name="token" value="\w+"', "", reply.text) for reply in (first, second)]
        assert (first.status_code, texts[0]) == (second.status_code, texts[1]), (path, parameters)
        locked_hits += first.text.count('"locked":true')
    assert locked_hits > 100


def twins(make, seed, **options):
    """Two indexes that differ only in hidden text."""
    return [
        make(*collection(random.Random(seed), random.Random(f"{seed} {side}")), **options)
        for side in range(2)
    ]


@pytest.mark.contract
@pytest.mark.parametrize("seed", range(3))
def test_hidden_text_changes_no_answer_to_a_visitor(make, serve, seed):
    indexes = twins(make, seed, language=[None, "en"][seed % 2])
    assert_same_answers([serve(index)() for index in indexes], random.Random(seed))


def test_hidden_text_changes_no_answer_by_meaning(make, serve):
    indexes = twins(make, 3, semantic=True)
    assert_same_answers([serve(index)() for index in indexes], random.Random(3))


@pytest.mark.contract
def test_teasers_follow_any_history_of_writes(make, serve):
    source = random.Random(4)
    index = make(*collection(source, source))
    visitor = serve(index)()
    for step in range(25):
        id, document = source.choice("mnopqrstuv"), source.choice(collection(source, source))
        index.add([document | {"id": id, "access": source.choice(["members"] * 4 + ["board"])}])
        index.delete([source.choice("wx")] if step % 10 == 9 else [])
        if step == 15:
            index.compact()
        visitor.ids("harbour")
    assert_same_answers([visitor, serve(make(*index))()], source)


@pytest.mark.contract
def test_a_visitor_matches_the_title_the_opening_and_the_keywords_only(make, serve):
    hidden = "The glacier melts. Each glacier feeds a turbine, and the turbine hums. Code: walnut."
    visitor = serve(make(locked("Harbour report", hidden, "Lanterns for all.", note="oyster")))()
    assert visitor.get("/api/documents/a").json()["keywords"] == ["glacier", "turbine"]
    for q in ("harbour", "title:report", "lantern", '"lanterns for all"', "glaciers", "turbime"):
        assert visitor.ids(q) == ["a"], q
    for q in (
        "walnut",
        "oyster",
        "melts",
        '"glacier melts"',
        '"glacier turbine"~9',
        "title:glacier",
    ):
        assert visitor.ids(q) == [], q
    assert visitor.ids("harbour -walnut") == ["a"]


@pytest.mark.parametrize(
    "code",
    [*CODES, "hunter_walnut", "walnut@oyster.org", "https://oyster.org/walnut", "waLNut", "٤٧١١"],
)
def test_keywords_hold_no_numbers_or_codes(make, serve, code):
    visitor = serve(make(locked("", f"{code} " * 20 + "glacier glacier", "")))()
    assert visitor.get("/api/documents/a").json()["keywords"] == ["glacier"]
    assert visitor.ids(code) == []


@pytest.mark.parametrize(
    ("text", "keyword"),
    [
        ("Die Rente wird am Ende des Monats gezahlt, und die Rente steigt um 4711. ", "Rente"),
        ("Пенсия выплачивается в конце месяца, и эта пенсия растёт на 4711. ", "Пенсия"),
        ("养老金在月底发放，养老账户的密码是四七一一，4711。", "养老"),
    ],
)
def test_keywords_in_other_languages(make, serve, text, keyword):
    visitor = serve(make({"text": text * 9, "access": "members"}, language=None))()
    keywords = visitor.get("/api/documents/a").json()["keywords"]
    assert keywords[0] == keyword
    assert not re.search(r"[\d四七一]", "".join(keywords))
    assert visitor.ids(keyword) == ["a"]


def test_other_documents_bring_out_no_new_keywords(make, serve):
    index = make(locked("Report", " ".join(WORDS * 3)))
    visitor = serve(index)()
    before = visitor.get("/api/documents/a").json()
    index.add({"id": number, **public("", " ".join(before["keywords"]))} for number in range(50))
    assert serve(make(*index))().get("/api/documents/a").json() == before


@pytest.mark.parametrize("options", [{}, {"semantic": True}])
@pytest.mark.parametrize("others", [0, 40])
def test_teasers_rank_among_public_hits_by_how_well_they_match(make, serve, options, others):
    index = make(
        public("Pension rules", "The pension rules say when a pension is paid."),
        public("Canteen", "The canteen has rules about trays, cups, queues and lunch."),
        locked("Pension rules for directors", "pension pension"),
        *(public(word, f"Rules for the {word}.") for word in WORDS[4:]),
        *(locked(f"Minutes {number}", "", "Rules were read out.") for number in range(others)),
        **options,
    )
    visitor = serve(index)()
    assert set(visitor.ids("pension rules")[:2]) == {"a", "c"}
    assert visitor.ids("rules for directors")[0] == "c"
    assert visitor.ids("canteen rules")[0] == "b"
    assert visitor.get("/api/related/a").json()["hits"][0]["id"] == "c"
    assert visitor.get("/api/related/c").json()["hits"][0]["id"] == "a"


@pytest.mark.contract
def test_pages_of_public_and_locked_hits_add_up(make, serve):
    visitor = serve(make(*collection(random.Random(5), random.Random(5))))()
    whole = visitor.get("/api/search", params={"q": "harbour meadow", "limit": 100}).json()
    ids, scores = ([hit[name] for hit in whole["hits"]] for name in ("id", "score"))
    pages = [visitor.ids("harbour meadow", offset=start, limit=4) for start in range(0, 28, 4)]
    assert [id for page in pages for id in page] == ids
    assert whole["total"] == len(set(ids)) and scores == sorted(scores, reverse=True)
    assert {hit.get("locked") for hit in whole["hits"]} == {True, None}


def test_a_word_that_either_side_has_is_no_typo(make, serve):
    visitor = serve(make(public("Tension", "tension"), locked("Pension")))()
    assert (visitor.ids("tension"), visitor.ids("pension")) == (["a"], ["b"])
    assert visitor.get("/api/search?q=pension").json()["suggestion"] is None


def test_a_deleted_row_loses_its_teaser_though_another_row_is_the_same(make, serve, folder):
    index = make()
    index.sync(folder.write("rows.csv", "title,text\n" + "Harbour,a b\n" * 2), access="members")
    visitor = serve(index)()
    first, second = visitor.ids("harbour")
    index.delete([first])
    assert visitor.ids("harbour") == [second]


def test_workers_give_teasers_of_an_index_with_its_own_field_names(make, tmp_path):
    hidden = locked("", "walnut")
    document = {"heading": "Harbour", "story": hidden["text"], "access": "members"}
    index = make(document, settings='[fields]\ntitle = "heading"\ntext = "story"')
    with running_server("--index", index.path, "--workers", 2, cwd=tmp_path) as server:
        address = urlsplit(server.url)

        def titles(q):
            reply = httpx.get(f"http://{address.netloc}/api/search", params={"q": q})
            return [hit["title"] for hit in reply.json()["hits"]]

        with ThreadPoolExecutor(3) as pool:
            found = list(pool.map(titles, ["heading:harbour", "walnut"] * 100))
    assert found == [["Harbour"], []] * 100
