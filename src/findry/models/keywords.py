"""Words to show for terms. They are read from the documents at hand, so none is a hidden one's."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from findry.analysis._tokens import tokenise
from findry.analysis.languages import analyzer_for
from findry.analysis.normalization import normalize
from findry.analysis.wordnet import wordnet
from findry.backends.snapshot import Snapshot, TermVectors
from findry.document.model import KIND_FIELD, PLACE_FIELD
from findry.query._words import plain_words
from findry.query.tree import EVERYTHING
from findry.support.arrays import Floats, Integers

PARAGRAPHS = 32  # of each field, so that a book isn't read through
_CHARACTERS = PARAGRAPHS * 1200
_CANDIDATES_PER_WORD = 3
_SPELLING_DOCUMENTS = 3  # for each term
_ADDRESS = re.compile(r"(?<![\w.@-])(?:\w{2,9}://|www\.|[\w.+-]{1,64}@\w)\S*")
_CODE_SIGN = re.compile(r"[\d.]")
# What is left of addresses that a line break has cut.
_ADDRESS_PARTS = frozenset("http https www com org edu gov html htm php mailto".split())


def written_forms(snapshot: Snapshot, docs: Integers, terms: Iterable[str]) -> dict[str, str]:
    """For each of the terms that the documents have, the way that they write it most often."""
    wanted = set(terms)
    written: Counter[str] = Counter()
    for document in snapshot.documents(docs):
        for field, text in snapshot.contents(document).texts:
            if field != PLACE_FIELD:
                written.update(_whole_words(_ADDRESS.sub(" ", text[:_CHARACTERS])))
    # A capital may only mean the start of a sentence.
    forms = sorted(written, key=lambda form: (-written[form] * (1 + 2 * form.islower()), form))
    spellings, found = [normalize(form) for form in forms], dict[str, str]()
    for code in {term.split("/")[1] for term in wanted}:
        doc_terms = analyzer_for(code, snapshot.schema.lemmas).terms(spellings)
        found |= {
            term: form
            for term, form in zip(doc_terms[::-1], forms[::-1], strict=True)
            if term in wanted
        }
    return found


def _whole_words(text: str) -> Iterator[str]:
    """A text's words without the parts of compounds, such as the Pod of iPod."""
    covered = 0
    for start, end, _ in tokenise(text).tolist():
        if end > covered:
            covered = end
            yield text[start:end]


def is_keyword(term: str, form: str) -> bool:
    """Whether it is a noun or a verb. Outside English, any word that isn't a number will do."""
    if len(form) < 2 or not any(map(str.isalpha, form)) or form.lower() in _ADDRESS_PARTS:
        return False
    return not term.endswith("/en") or wordnet().word_class(normalize(form)) in ("noun", "verb")


def distinctive_words(snapshot: Snapshot, docs: Integers, limit: int) -> list[str]:
    """What sets some documents apart: p log(p / q), where p of them use a word, and q of all.

    Plain words come before codes and the names of hosts.
    """
    # Files are indexed under the words for their types, but aren't about those.
    kinds = " ".join(str(kind) for kind, _ in snapshot.within(docs).facet(EVERYTHING, KIND_FIELD))
    vectors = snapshot.term_vectors(plain_words(kinds), docs, PARAGRAPHS)
    holders = np.bincount(vectors.terms, minlength=len(vectors.doc_freqs))
    inside, overall = holders / max(len(docs), 1), vectors.doc_freqs / (snapshot.doc_count + 1)
    scores = inside * np.log(inside / overall) * (vectors.words < 0)
    words = shown_words(snapshot, docs, vectors, scores, 2 * limit)
    return sorted(words, key=lambda word: bool(_CODE_SIGN.search(word)))[:limit]


def shown_words(
    snapshot: Snapshot, docs: Integers, vectors: TermVectors, scores: Floats, limit: int
) -> list[str]:
    """The keywords among the terms of `vectors` that score highest."""
    best = np.argsort(-scores.round(12), kind="stable")[: _CANDIDATES_PER_WORD * limit].tolist()
    terms = {vectors.name_of(term): term for term in best if scores[term] > 0}
    rows = {
        row
        for term in terms.values()
        for row in np.sort(vectors.rows[vectors.terms == term])[:_SPELLING_DOCUMENTS].tolist()
    }
    forms = written_forms(snapshot, docs[sorted(rows)], terms)
    words = (forms[term] for term in terms if term in forms and is_keyword(term, forms[term]))
    return list(dict.fromkeys(words))[:limit]
