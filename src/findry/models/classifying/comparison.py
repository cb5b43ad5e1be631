"""Five classifiers side by side, by cross-validation."""

import warnings
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from findry.document.model import Value
from findry.models.classifying.features import UNITS, Features
from findry.models.model import Training
from findry.support.arrays import Array, Integers

LINEAR = "linear SVM"

_SAMPLE, _FOLDS = 3000, 5
_MAX_FEATURES, _TREE_FEATURES = 100_000, 2000


@dataclass(frozen=True)
class Comparison:
    """The cross-validated accuracy of several classifiers.

    Each of `documents` was judged by classifiers that hadn't seen it.
    """

    field: str
    documents: int
    unit: str  # "words" or "letters", whichever suits the linear model better
    accuracies: dict[str, float]
    labels: list[Value]
    confusion: list[list[int]]  # the linear model's, with a row for each true label

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def linear_model(seed: int) -> Any:
    return LinearSVC(C=0.5, class_weight="balanced", random_state=seed)


def compared(
    texts: list[str],
    answers: Integers,
    labels: list[Value],
    field: str,
    training: Training,
    is_full: bool,
) -> Comparison:
    """Cross-validate all five classifiers if `is_full`, or else only the linear one.

    The texts must be in random order.
    """
    texts, answers, seed = texts[:_SAMPLE], answers[:_SAMPLE], training.seed
    matrices = {unit: Features.fitted(texts, unit, _MAX_FEATURES)[1] for unit in UNITS}
    linear = {unit: _held_out(linear_model(seed), matrices[unit], answers) for unit in UNITS}
    unit = max(UNITS, key=lambda unit: np.mean(linear[unit] == answers))
    rivals = (
        _rivals(min(_TREE_FEATURES, matrices[unit].shape[1]), len(texts), seed) if is_full else {}
    )
    guesses = {LINEAR: linear[unit]}
    for done, (name, classifier) in enumerate(rivals.items()):
        training.progress("Comparing classifiers", done, len(rivals))
        guesses[name] = _held_out(classifier, matrices[unit], answers)
    confusion = np.zeros((len(labels), len(labels)), int)
    np.add.at(confusion, (answers, guesses[LINEAR]), 1)
    accuracies = {name: float(np.mean(found == answers)) for name, found in guesses.items()}
    return Comparison(field, len(texts), unit, accuracies, labels, confusion.tolist())


def _rivals(tree_features: int, count: int, seed: int) -> dict[str, Any]:
    forest = RandomForestClassifier(random_state=seed, n_jobs=-1)
    tree = DecisionTreeClassifier(random_state=seed)
    return {
        "naive Bayes": MultinomialNB(alpha=0.05),
        "random forest": make_pipeline(SelectKBest(chi2, k=tree_features), forest),
        "decision tree": make_pipeline(SelectKBest(chi2, k=tree_features), tree),
        "k-NN": KNeighborsClassifier(
            min(10, max(count // 4, 1)), weights="distance", metric="cosine"
        ),
    }


def _held_out(classifier: Any, matrix: Any, answers: Integers) -> Array:
    guesses = np.zeros_like(answers)
    folds = StratifiedKFold(min(_FOLDS, np.bincount(answers).max()))
    with warnings.catch_warnings(action="ignore"):  # about labels too rare for every fold
        for seen, unseen in folds.split(matrix, answers):
            if len(known := np.unique(answers[seen])) == 1:
                guesses[unseen] = known[0]
            else:
                guesses[unseen] = classifier.fit(matrix[seen], answers[seen]).predict(
                    matrix[unseen]
                )
    return guesses
