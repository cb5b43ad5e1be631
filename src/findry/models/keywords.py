"""Words to show for terms. They are read from the documents at hand, so none is a hidden one's."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from findry.analysis._tokens import tokenise
from findry.analysis.languages import analyzer_for
from findry.analysis.normalization import normalize
from findry.analysis.wordnet import wordnet
from findry.backends.snapshot import Snapshot, TermVectors
from findry.query.tree import NOTHING
from findry.support.arrays import Floats, Integers

PARAGRAPHS = 32  # of each field, so that a book isn't read through
_CHARACTERS = PARAGRAPHS * 1200
_SPELLING_DOCUMENTS = 3  # for each term


def written_forms(snapshot: Snapshot, docs: Integers, terms: Iterable[str]) -> dict[str, str]:
    """For each of the terms that the documents have, the way that they write it most often."""
    wanted = set(terms)
    written: Counter[str] = Counter()
    for document in snapshot.documents(docs):
        for _, whole in snapshot.contents(document).texts:
            text = whole[:_CHARACTERS]
            written.update(_whole_words(text))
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
    if len(form) < 2 or not any(map(str.isalpha, form)):
        return False
    return not term.endswith("/en") or wordnet().word_class(normalize(form)) in ("noun", "verb")


def distinctive_words(snapshot: Snapshot, docs: Integers, limit: int) -> list[str]:
    """What sets some documents apart: p log(p / q), where p of them use a word, and q of all."""
    vectors = snapshot.term_vectors(NOTHING, docs, PARAGRAPHS)
    holders = np.bincount(vectors.terms, minlength=len(vectors.doc_freqs))
    inside, overall = holders / max(len(docs), 1), vectors.doc_freqs / (snapshot.doc_count + 1)
    scores = inside * np.log(inside / overall)
    return shown_words(snapshot, docs, vectors, scores, limit)


def shown_words(
    snapshot: Snapshot, docs: Integers, vectors: TermVectors, scores: Floats, limit: int
) -> list[str]:
    """The keywords among the terms of `vectors` that score highest."""
    best = np.argsort(-scores.round(12), kind="stable")[: 3 * limit].tolist()
    terms = {vectors.name_of(term): term for term in best if scores[term] > 0}
    rows = {
        row
        for term in terms.values()
        for row in np.sort(vectors.rows[vectors.terms == term])[:_SPELLING_DOCUMENTS].tolist()
    }
    forms = written_forms(snapshot, docs[sorted(rows)], terms)
    words = (forms[term] for term in terms if term in forms and is_keyword(term, forms[term]))
    return list(dict.fromkeys(words))[:limit]
