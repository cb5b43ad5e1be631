"""What a classifier sees of a document: tf-idf, its length, and how much punctuation it has."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import csr_array, hstack
from sklearn.feature_extraction import FeatureHasher

from findry.analysis._tokens import tokenise
from findry.analysis.languages import language_code
from findry.document._records import Contents
from findry.document.model import Value
from findry.models.term_matrix import TermMatrix
from findry.support.arrays import Array

_MAX_TEXT_LENGTH, _MAX_SPELLED_LENGTH = 20_000, 500  # characters
_PUNCTUATION = re.compile(r"[^\w\s]")
_HASHES = 2**22
EXTRAS = 2


def words_and_pairs(text: str) -> list[str]:
    words = [text[start:end] for start, end, _ in tokenise(text).tolist()]
    return words + list(map(" ".join, pairwise(words)))


def letter_runs(text: str) -> list[str]:
    text = f" {' '.join(text[:_MAX_SPELLED_LENGTH].split())} "
    return [
        text[start : start + size] for size in (1, 2, 3, 4) for start in range(len(text) - size + 1)
    ]


UNITS: dict[str, Callable[[str], list[str]]] = {"words": words_and_pairs, "letters": letter_runs}


def text_of(contents: Contents, field: str) -> str:
    """The title and the text or, with neither, any field but the one to learn."""
    others = [(name, text) for name, text in reversed(contents.texts) if name != field]
    main = [text for name, text in others if name in ("title", "text")]
    return " ".join(main or [text for _, text in others])[:_MAX_TEXT_LENGTH].lower()


def label_of(contents: Contents, field: str) -> Value | None:
    """A document's value in a field, or the first value of a list."""
    if field == "lang":
        return contents.language and (language_code(contents.language) or contents.language)
    return next((value for name, value in contents.values if name == field), None)


@dataclass(frozen=True, eq=False)
class Features:
    """The features that a classifier reads.

    They are kept as hashes, which is smaller, and spells out no document's words.
    """

    unit: str
    hashes: Array  # sorted
    idf: Array

    @staticmethod
    def fitted(texts: list[str], unit: str, most: int) -> tuple["Features", "csr_array[Any, Any]"]:
        counts = _hashed(texts, unit)
        doc_freqs = np.bincount(counts.indices, minlength=1)
        frequent = np.flatnonzero(doc_freqs >= (2 if len(texts) >= 1000 else 1))
        hashes = np.sort(frequent[np.argsort(-doc_freqs[frequent], kind="stable")[:most]]).astype(
            np.int32
        )
        idf = 1 + np.log((len(texts) + 1) / (doc_freqs[hashes] + 1), dtype=np.float32)
        features = Features(unit, hashes, idf)
        return features, features._matrix(texts, counts)

    def matrix(self, texts: list[str]) -> "csr_array[Any, Any]":
        return self._matrix(texts, _hashed(texts, self.unit))

    def _matrix(self, texts: list[str], hashed: Any) -> "csr_array[Any, Any]":
        cells = hashed[:, self.hashes].tocoo()
        weights = TermMatrix(cells.row, cells.col, cells.data, cells.shape).weighted(self.idf)
        sizes = np.array([(len(text), len(_PUNCTUATION.findall(text))) for text in texts])
        extras = csr_array((np.log1p(sizes) / 100).astype(np.float32))  # about one word's weight
        return csr_array(hstack([weights.sparse(), extras]))


def _hashed(texts: list[str], unit: str) -> Any:
    hasher = FeatureHasher(_HASHES, input_type="string", dtype=np.float32, alternate_sign=False)
    return hasher.transform(UNITS[unit](text.encode(errors="replace").decode()) for text in texts)
