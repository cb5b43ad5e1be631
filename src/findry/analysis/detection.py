"""Decides each document's language, and the collection's main one."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from findry.analysis.langid import language_model, prepared
from findry.analysis.languages import language_code
from findry.document._records import Contents
from findry.document.access import Audience
from findry.document.model import PLACE_FIELD
from findry.support.arrays import Array

# How much likelier than the main language another must be, in log probability. A few letters say
# little, so the lead that is needed grows as the text shrinks.
_LEAD_BY_BYTES = 400
_MIN_LEAD = 4
# How much likelier than English a text must be to vote for another main language.
_VOTING_LEAD = 12
_UNSERVED_VOTING_LEAD = 30

_SAMPLE = 200  # characters
_MAX_SAMPLES = 5
_FEW_VOTES = 1000
_NOT_OTHER_PROSE = ("title", "text", PLACE_FIELD)


class DetectedLanguage(NamedTuple):
    language: str
    vote: str | None  # for the collection's main language, whatever that is now
    is_detected: bool = True


def detect_languages(
    documents: Sequence[Contents], fixed: str | None, main: str
) -> list[DetectedLanguage]:
    """Each document's language: its own `lang`, or else the index's, or else the detected one."""
    declared = [
        (document.language and language_code(document.language)) or fixed for document in documents
    ]
    samples = [
        _sample(document) for document, code in zip(documents, declared, strict=True) if not code
    ]
    detected = iter(_detect(samples, main) if samples else ())
    settled = {code: DetectedLanguage(code, code, False) for code in set(declared) if code}
    return [settled[code] if code else next(detected) for code in declared]


def main_language(votes: Mapping[str, int], current: str | None) -> str:
    """The language with the most votes.

    A change means analysing documents again, so in a large collection it takes a clear lead.
    """
    leader = min(votes, key=lambda code: (-votes[code], code != "en", code), default="en")
    if current and votes.get(current, 0) > max(_FEW_VOTES, 0.8 * votes.get(leader, 0)):
        return current
    return leader


def first_main_language(documents: Sequence[Contents], fixed: str | None) -> str:
    """The main language as an index's first documents suggest it, until all of them can vote."""
    detected = detect_languages(documents, fixed, "en")
    return main_language(Counter(language.vote for language in detected if language.vote), None)


def elect_main_language(
    votes_of: Callable[[Audience | None], Mapping[str, int] | None], current: str | None
) -> str:
    """Count the votes of the public documents, so that hidden ones leave no trace in them.

    `votes_of` gives None for an audience that has no documents. Then every document votes.
    """
    public = votes_of(Audience())
    return main_language((votes_of(None) if public is None else public) or {}, current)


def likeliest_language(text: str, doc_counts: Mapping[str, int]) -> str:
    """The language of a query, among a collection's by their fit and their document counts."""
    model = language_model()
    scores = model.scores([prepared(text[: _SAMPLE * _MAX_SAMPLES])])[0].tolist()
    pairs = zip(model.codes, scores, strict=True)
    fits = [(score + np.log(doc_counts[code]), code) for code, score in pairs if code in doc_counts]
    return max(fits)[1] if fits else next(iter(doc_counts), "en")


def _detect(samples: list[bytes], main: str) -> list[DetectedLanguage]:
    model = language_model()
    scores, codes = model.scores(samples), model.codes

    highest, sizes = scores.max(axis=1), np.fromiter(map(len, samples), float)

    def leads_over(language: str) -> Array:
        leads: Array = highest - scores[:, model.columns.get(language, [])].max(
            axis=1, initial=-np.inf
        )
        return leads

    best = scores.argmax(axis=1)
    needed = (_LEAD_BY_BYTES / np.maximum(sizes, 1)).clip(_MIN_LEAD, _LEAD_BY_BYTES / 16)
    is_clear = (sizes > 0) & (leads_over(main) > needed)
    over_english = leads_over("en")
    voting_leads = np.where(model.is_served[best], _VOTING_LEAD, _UNSERVED_VOTING_LEAD)
    votes = (sizes > 0) & ((over_english == 0) | (over_english > voting_leads))
    outcomes = list(zip(best.tolist(), is_clear.tolist(), votes.tolist(), strict=True))
    verdicts = {
        (column, clear, vote): DetectedLanguage(
            codes[column] if clear else main, codes[column] if vote else None
        )
        for column, clear, vote in set(outcomes)
    }
    return [verdicts[outcome] for outcome in outcomes]


def _sample(contents: Contents) -> bytes:
    """A sample of a document for detection.

    It is taken from all through the text, since an abstract or a header may be in English.
    """
    texts = contents.texts
    if texts and texts[-1][0] == PLACE_FIELD:
        texts = texts[:-1]
    if len(texts) == 1:
        text = texts[0][1]
    else:
        main = [text for field, text in reversed(texts) if field in ("title", "text")]
        text = " ".join(main)
        if len(text) < _SAMPLE:  # the prose may be under other names
            others = (other for field, other in texts if field not in _NOT_OTHER_PROSE)
            text = " ".join(
                [*main, *(other for other in others if len(other) > 40 or not text.strip())]
            )
    count = min(len(text) // (4 * _SAMPLE), _MAX_SAMPLES)
    if count < 2:
        return prepared(text[:_SAMPLE].strip())
    starts = range(len(text) // (2 * count), len(text), len(text) // count)
    return prepared(" ".join(text[start : start + _SAMPLE] for start in starts))
