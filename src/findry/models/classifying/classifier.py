"""The linear classifier that an index keeps, to label the documents that lack a field."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from findry.backends.derived import Column, Labelling
from findry.backends.snapshot import Snapshot
from findry.document.model import Value
from findry.errors import ModelError
from findry.models.classifying.comparison import Comparison, compared, linear_model
from findry.models.classifying.features import EXTRAS, UNITS, Features, label_of, text_of
from findry.models.model import CollectionModel, Training, require_fit
from findry.models.registry import CLASSIFIER_PREFIX
from findry.query.tree import Exists
from findry.support.arrays import Array, Integers

MAX_LABELS = 500
_SAMPLE, _MAX_CHARACTERS = 100_000, 50_000_000
_MAX_FEATURES, _MAX_WEIGHTS = 500_000, 20_000_000


@dataclass(frozen=True, eq=False)
class Classifier(Features, CollectionModel):
    field: str
    labels: list[Value]
    weights: Array  # a row for each feature, and a column for each label
    biases: Array
    accuracy: float

    def __post_init__(self) -> None:
        shape = len(self.hashes) + EXTRAS, len(self.labels)
        require_fit(self.unit in UNITS and self.idf.shape == self.hashes.shape)
        require_fit(self.weights.shape == shape and self.biases.shape == shape[1:])

    @classmethod
    def fit(cls, snapshot: Snapshot, training: Training) -> Self:
        return cls.compare_and_fit(snapshot, training, is_full=False)[0]

    @classmethod
    def compare_and_fit(
        cls, snapshot: Snapshot, training: Training, is_full: bool = True
    ) -> tuple[Self, Comparison]:
        field = training.name.removeprefix(CLASSIFIER_PREFIX)
        texts, doc_labels = _examples(snapshot, field, training)
        labels = sorted(set(doc_labels), key=lambda label: (isinstance(label, str), label))
        if not 2 <= len(labels) <= min(MAX_LABELS, len(doc_labels) - 1):
            raise ModelError(
                f'Can\'t learn "{field}" from {len(doc_labels):,} documents with {len(labels):,} '
                f"different values. It takes from 2 to {MAX_LABELS} values, with several "
                "documents for each."
            )
        numbers = {label: number for number, label in enumerate(labels)}
        answers = np.array([numbers[label] for label in doc_labels])
        comparison = compared(texts, answers, labels, field, training, is_full)
        training.progress("Fitting the classifier", 0, 1)
        most = min(_MAX_FEATURES, _MAX_WEIGHTS // len(labels))
        features, matrix = Features.fitted(texts, comparison.unit, most)
        with warnings.catch_warnings(action="ignore"):  # about having many labels for the size
            fit = linear_model(training.seed).fit(matrix, answers)
        weights, biases = fit.coef_.T, fit.intercept_
        if len(labels) == 2:  # for which there is only one column
            weights, biases = np.hstack([-weights, weights]), np.hstack([-biases, biases])
        accuracy = next(iter(comparison.accuracies.values()))
        parts = field, labels, np.ascontiguousarray(weights, np.float32), biases, accuracy
        return cls(features.unit, features.hashes, features.idf, *parts), comparison

    def column(self, snapshot: Snapshot, docs: Integers) -> Column:
        """Each document's label: the one that it was given, or else the predicted one."""
        contents = [snapshot.contents(document) for document in snapshot.documents(docs)]
        numbers: dict[Value | None, int] = {
            label: number for number, label in enumerate(self.labels)
        }
        declared = [label_of(content, self.field) for content in contents]
        rows = np.array([numbers.get(label, -1) for label in declared], np.int32)
        if unlabelled := [row for row, label in enumerate(declared) if label is None]:
            matrix = self.matrix([text_of(contents[row], self.field) for row in unlabelled])
            rows[unlabelled] = (matrix @ self.weights + self.biases).argmax(axis=1)
        return Column.of(rows)

    def labellings(self) -> tuple[Labelling, ...]:
        fields = ("label", "category") if self.field == "label" else (self.field,)
        return tuple(Labelling(field, self.labels, self.field) for field in fields)

    def facts(self) -> dict[str, Any]:
        return {"labels": len(self.labels), "accuracy": round(self.accuracy, 4)}


def _examples(snapshot: Snapshot, field: str, training: Training) -> tuple[list[str], list[Value]]:
    """The texts and labels to learn from, in random order.

    Values that an earlier classifier filled in are left out.
    """
    docs = snapshot.filtered(Exists(field)).sample(10 * _SAMPLE, training.seed)
    texts: list[str] = []
    labels: list[Value] = []
    size = 0
    for start in range(0, len(docs), 2048):
        training.progress("Reading examples", start, len(docs))
        for contents in map(snapshot.contents, snapshot.documents(docs[start : start + 2048])):
            if (label := label_of(contents, field)) is not None:
                texts.append(text_of(contents, field))
                labels.append(label)
                size += len(texts[-1])
        if len(texts) >= _SAMPLE or size >= _MAX_CHARACTERS:
            break
    return texts, labels
