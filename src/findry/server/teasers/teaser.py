"""The teaser of a document for members."""

from collections.abc import Sequence
from typing import NamedTuple

from findry.analysis._word_bounds import word_bounds
from findry.analysis.detection import DetectedLanguage, detect_languages
from findry.document._records import Contents
from findry.document.model import Document
from findry.results.snippets import marked_title
from findry.server.teasers.keywords import keywords_of

MAX_EXTRACT_WORDS = 40
MAX_KEYWORDS = 6

_MAX_SUBJECT_LENGTH = 200  # characters of a title or an extract


class Teaser(NamedTuple):
    """All that a visitor can see or match of a document for members."""

    title: str
    keywords: list[str]
    extract: str

    @staticmethod
    def of_stored(document: Document) -> "Teaser":
        return Teaser(document["title"], document["keywords"], document["text"])

    def stored(self) -> Document:
        """The teaser as a document to index. Each keyword is a text, so no phrase joins two."""
        return {"title": self.title, "keywords": self.keywords, "text": self.extract}

    @property
    def subject(self) -> str:
        """Words with which to look for related documents."""
        return " ".join([(self.title or self.extract)[:_MAX_SUBJECT_LENGTH], *self.keywords])


def make_teasers(
    documents: Sequence[Contents], language: str | None
) -> tuple[list[Teaser], list[DetectedLanguage]]:
    """Each document's teaser, and its language: the index's, or else that of the words shown."""
    titles = [marked_title(contents, []).text for contents in documents]
    texts = [
        " ".join(text for field, text in contents.texts if field == "text")
        for contents in documents
    ]
    extracts = list(map(_extract, texts))
    shown = [
        Contents([("text", extract), ("title", title)])
        for title, (extract, _) in zip(titles, extracts, strict=True)
    ]
    detections = detect_languages(shown, language, "en")
    teasers = [
        Teaser(title, keywords_of(f"{title} {text}", detection.language, keyword_count), extract)
        for title, text, (extract, keyword_count), detection in zip(
            titles, texts, extracts, detections, strict=True
        )
    ]
    return teasers, detections


def _extract(text: str) -> tuple[str, int]:
    """A text's opening, and how many keywords it may have. Most of a short one stays unseen too."""
    ends = word_bounds(text, 0, len(text), 2 * MAX_EXTRACT_WORDS)[1]
    opening = text[: ends[len(ends) // 2 - 1]] if len(ends) > 1 else ""
    return " ".join(opening.split()), min(1 + len(ends) // 10, MAX_KEYWORDS)
