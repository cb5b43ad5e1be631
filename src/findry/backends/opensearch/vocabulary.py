"""The words of the documents that one audience can see, looked up in batches and kept."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import islice
from math import ceil
from typing import NamedTuple

from rapidfuzz.distance import OSA

from findry.analysis.languages import analyzer_for
from findry.analysis.normalization import fold_accents
from findry.analysis.word_forms import Shape
from findry.backends.opensearch.connection import READ_SECONDS, Json
from findry.backends.opensearch.mapping import EVERY, literal, token
from findry.backends.opensearch.statistics import CollectionStatistics, counting, total_of
from findry.backends.segment.kernels._lexicon import variant_terms
from findry.backends.segment.term_resolver import nearest
from findry.backends.segment.wildcards import MAX_WILDCARD_STEMS
from findry.backends.snapshot import Spelling
from findry.query.tree import Leaf, Term, Word

MAX_EDITS = 2  # that Lucene's automata allow

_SAMPLED = 500  # documents of each shard, from which spellings are listed
_SUGGESTED = 100
_MAX_PREFIXES = 50
_BATCH = 20_000  # terms


class Written(NamedTuple):
    """One way in which documents write a word."""

    spelling: str
    term: str | None  # known only if it has accents
    documents: int


class OpenSearchVocabulary:
    """The words of a cluster.

    It counts a word's documents, where the local vocabulary counts its occurrences.
    """

    def __init__(self, statistics: CollectionStatistics, lemmas: bool) -> None:
        self._statistics = statistics
        self._point_in_time = statistics.point_in_time
        self._lemmas = lemmas
        self._doc_freqs: dict[str, int] = {}
        self._estimates: dict[str, int] = {}
        self._written: dict[str, list[Written]] = {}  # by folded spelling
        self._near: dict[tuple[str, int], list[Spelling]] = {}
        self._is_written: dict[str, bool] = {}
        self._shaped: dict[tuple[Shape, int], list[Spelling]] = {}
        self._fitting: dict[str, dict[str, list[str]]] = {}

    @property
    def doc_count(self) -> int:
        return self._statistics.totals.doc_count

    @property
    def analyzer_codes(self) -> list[str]:
        return sorted(self._statistics.facts("rules"))

    def text_field(self, name: str) -> str:
        roles = [role for role in ("text", "title") if name in self._statistics.facts(f"{role} as")]
        return roles[0] if roles and name not in self._statistics.facts("words") else name

    def look_up(self, leaves: Sequence[Leaf]) -> None:
        """Fetch all that resolving these words will need, in at most two round trips, or five with
        typos.
        """
        words = [leaf for leaf in leaves if isinstance(leaf, Word)]
        self.look_up_near([(word.spelling, word.edits) for word in words if word.edits])
        near = (nearest(self.near(word.spelling, word.edits)) for word in words if word.edits)
        spellings = {word.spelling for word in words} | {
            neighbour.text for neighbours in near for neighbour in neighbours
        }
        spellings |= {
            form.spelling for word in words for form in word.forms if form.kind != "split"
        }
        terms = {leaf.name for leaf in leaves if isinstance(leaf, Term)}
        self._fetch(map(fold_accents, spellings), terms.union(*map(self._own_terms, spellings)))
        self._fetch((), (term for spelling in spellings for term in self.terms_of(spelling)))

    def terms_of(self, spelling: str) -> list[str]:
        written = (
            (text, term)
            for text, known, _ in self._writings(fold_accents(spelling))
            for term in ([known] if known else self._own_terms(text))
        )
        analyzers = [analyzer_for(code, self._lemmas) for code in self.analyzer_codes]
        return list(variant_terms(spelling, analyzers, list(written)))

    def doc_freqs(self, terms: Sequence[str]) -> list[int]:
        """The exact number of live documents that hold each term."""
        self._fetch((), terms)
        return [self._doc_freqs[term] for term in terms]

    def many_doc_freqs(self, terms: Sequence[str]) -> list[int]:
        """Estimated document frequencies, from each shard's dictionary, which is far quicker.

        That counts deleted documents too, so all are scaled down by the share of those.
        """
        prefixes, routes = self._statistics.counting_prefixes, self._point_in_time.place.routes
        if len(prefixes) > _MAX_PREFIXES:
            return self.doc_freqs(terms)
        missing = iter([term for term in terms if term not in self._estimates])
        while batch := list(islice(missing, _BATCH)):
            names = {prefix + token(term): term for term in (EVERY, *batch) for prefix in prefixes}
            asked = {
                "doc": {"terms": " ".join(names)},
                "term_statistics": True,
                "fields": ["terms"],
            }
            asked |= dict.fromkeys(("positions", "offsets", "field_statistics"), False)
            body = {"docs": [asked | {"routing": route} for route in routes]}
            path, counts = f"/{self._point_in_time.place.alias}/_mtermvectors", Counter[str]()
            for shard in self._point_in_time.connection.send_with_retry("POST", path, body)["docs"]:
                for name, facts in shard["term_vectors"].get("terms", {}).get("terms", {}).items():
                    counts[names[name]] += facts.get("doc_freq", 0)
            live = min(self.doc_count / max(counts[EVERY], 1), 1)
            self._estimates |= {term: ceil(counts[term] * live - 1e-9) for term in batch}
        return [self._estimates[term] for term in terms]

    def count(self, spelling: str) -> int:
        return sum(written.documents for written in self._writings(fold_accents(spelling)))

    def near(self, spelling: str, edits: int) -> list[Spelling]:
        self.look_up_near([(spelling, edits)])
        return self._near[spelling, edits]

    def look_up_near(self, wanted: Iterable[tuple[str, int]]) -> None:
        """The dictionary suggests words, and those that the audience has are kept."""
        if not (missing := [pair for pair in dict.fromkeys(wanted) if pair not in self._near]):
            return
        fields = ["spellings", *(["unaccented"] if self._statistics.facts("accents") else [])]
        asked = {
            f"{number} {field}": _suggesting(fold_accents(spelling), field, edits)
            for number, (spelling, edits) in enumerate(missing)
            for field in fields
        }
        found: list[set[str]] = [set() for _ in missing]
        for name, entries in (
            self._point_in_time.search({"size": 0, "suggest": asked}).get("suggest", {}).items()
        ):
            options = (option["text"] for entry in entries for option in entry["options"])
            found[int(name.split()[0])].update(text for text in options if " " not in text)
        self._fetch(set().union(*found), ())
        for (spelling, edits), words in zip(missing, found, strict=True):
            counts: Counter[tuple[str, int]] = Counter()
            for word in words:
                for written in self._written[word]:
                    counts[written.spelling, OSA.distance(fold_accents(spelling), word)] += (
                        written.documents
                    )
            near = (Spelling(text, count, far) for (text, far), count in sorted(counts.items()))
            self._near[spelling, edits] = [
                neighbour for neighbour in near if 0 < neighbour.edits <= edits
            ]

    def completions(self, prefix: str, limit: int) -> list[Spelling]:
        counts: Counter[str] = Counter()
        for word in _listed(
            self._point_in_time.search(
                self._listing(literal(fold_accents(prefix)) + ".*", 4 * limit + 8)
            )
        ):
            counts[word.spelling] += word.documents
        return [
            Spelling(*pair)
            for pair in sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))[:limit]
        ]

    def written_among(self, spellings: Collection[str]) -> set[str]:
        folded = {fold_accents(spelling) for spelling in spellings}
        missing = sorted(folded - self._is_written.keys())
        ways = (
            [{"term": {"spellings": word}}, {"prefix": {"spellings": f"{word} "}}]
            for word in map(token, missing)
        )
        bodies = [
            counting(self._statistics.among({"bool": {"should": way}})) | {"terminate_after": 1}
            for way in ways
        ]
        totals = map(total_of, self._point_in_time.search_all(bodies))
        self._is_written |= zip(missing, map(bool, totals), strict=True)
        return {spelling for spelling in spellings if self._is_written[fold_accents(spelling)]}

    def shaped(self, shapes: Sequence[Shape], limit: int) -> list[list[Spelling]]:
        missing = [shape for shape in dict.fromkeys(shapes) if (shape, limit) not in self._shaped]
        bodies = [
            self._listing(f"{before}{literal(token(fold_accents(core)))}{after}( .*)?", limit)
            for before, core, after in missing
        ]
        for shape, reply in zip(missing, self._point_in_time.search_all(bodies), strict=True):
            self._shaped[shape, limit] = [
                Spelling(text, count) for text, _, count in _listed(reply)
            ]
        return [self._shaped[shape, limit] for shape in shapes]

    def fitting(self, pattern: str) -> dict[str, list[str]]:
        """The entries of `spellings` that fit a wildcard, each with its terms."""
        if pattern not in self._fitting:
            body = self._listing(wildcard_expression(pattern), MAX_WILDCARD_STEMS + 1)
            del body["terminate_after"]
            body["aggs"]["found"]["terms"].pop("execution_hint")
            buckets = self._point_in_time.search(body, 3 * READ_SECONDS)["aggregations"]["found"][
                "buckets"
            ]
            self._fitting[pattern] = {
                bucket["key"]: bucket["key"].split()[2:] or self._own_terms(bucket["key"])
                for bucket in buckets
            }
        return self._fitting[pattern]

    def holding(self, terms: Iterable[str]) -> Json:
        prefixes = self._statistics.matching_prefixes
        return {"terms": {"terms": [prefix + token(term) for term in terms for prefix in prefixes]}}

    def _own_terms(self, spelling: str) -> list[str]:
        return [
            analyzer_for(code, self._lemmas).terms([spelling])[0] for code in self.analyzer_codes
        ]

    def _writings(self, folded: str) -> list[Written]:
        self._fetch([folded], ())
        return self._written[folded]

    def _fetch(self, words: Iterable[str], terms: Iterable[str]) -> None:
        """How some folded words are written, and how many documents hold some terms."""
        words = [word for word in set(words) if word not in self._written]
        terms = [term for term in set(terms) if term not in self._doc_freqs]
        among, has_accents = self._statistics.among, bool(self._statistics.facts("accents"))
        bodies = [counting(among(self.holding([term]))) for term in terms]
        for word in map(token, words):
            bodies.append(counting(among({"term": {"spellings": word}})))
            bodies += [self._listing(literal(f"{word} ") + ".*", _SUGGESTED)] * has_accents
        replies = iter(self._point_in_time.search_all(bodies))
        self._doc_freqs |= {term: total_of(next(replies)) for term in terms}
        for word in words:
            found = [Written(word, None, total_of(next(replies)))]
            found += _listed(next(replies)) if has_accents else ()
            self._written[word] = [completion for completion in found if completion.documents]

    def _listing(self, expression: str, size: int) -> Json:
        """A request for the commonest spellings that fit, in the first documents with any."""
        found = {"field": "spellings", "include": expression, "size": size, "execution_hint": "map"}
        return {
            "query": self._statistics.among({"regexp": {"spellings": expression}}),
            "size": 0,
            "terminate_after": _SAMPLED,
            "aggs": {"found": {"terms": found}},
        }


def wildcard_expression(pattern: str) -> str:
    """A wildcard as a regular expression over `spellings`, whose entries go on after a space if the
    word has accents.
    """
    parts = re.split(r"([*?])", token(pattern))
    return (
        "".join({"*": "[^ ]*", "?": "[^ ]"}.get(part) or literal(part) for part in parts) + "( .*)?"
    )


def _listed(reply: Json) -> list[Written]:
    found = []
    for bucket in reply["aggregations"]["found"]["buckets"]:
        folded, *rest = bucket["key"].split(" ")
        found.append(Written(*(rest or (folded, None)), bucket["doc_count"]))  # type: ignore[call-arg]
    return found


def _suggesting(folded: str, field: str, edits: int) -> Json:
    """A request to the term suggester, with all its own heuristics turned off."""
    options = {
        "field": field,
        "max_edits": min(edits, MAX_EDITS),
        "size": _SUGGESTED,
        "suggest_mode": "always",
        "prefix_length": 0,
        "min_word_length": 1,
        "accuracy": 0.01,
        "max_term_freq": 2**30,
    }
    return {"text": token(folded), "term": options}
