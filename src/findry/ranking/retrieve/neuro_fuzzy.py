"""Scores each query word by Mamdani rules (Mamdani and Assilian 1975), and sums the results."""

from dataclasses import dataclass
from functools import reduce
from operator import mul
from typing import NamedTuple

import numpy as np

from findry.backends.snapshot import TermVectors
from findry.errors import UsageError
from findry.ranking._weights import inverse_doc_freqs
from findry.ranking.retrieve.term_scorer import Matches, TermScorer
from findry.ranking.search import Search
from findry.support.arrays import Floats, Integers

INPUTS = ("tf", "tf ratio", "df ratio", "idf", "share matched")
LEVELS = ("low", "medium", "high")

# Where each input is wholly low, medium and high. In between, it is partly each neighbour.
_PEAKS = ((0, 2, 8), (0, 0.03, 0.15), (0, 0.1, 0.5), (0, 0.35, 1), (0, 0.5, 1))


class Rule(NamedTuple):
    conditions: str  # such as "tf is high and idf is low"
    relevance: float

    def __str__(self) -> str:
        return f"If {self.conditions}, then relevance is {self.relevance:.2f}."


# A word counts as far as it is rare, and the more for being frequent here or in good company.
_RULES = (
    *(
        Rule(f"{name} is {level} and idf is {rarity}", round(amount * weight, 2))
        for name, amounts in (
            ("tf", (0.1, 0.7, 1)),
            ("tf ratio", (0, 0.7, 1)),
            ("share matched", (0.3, 0.6, 0.9)),
        )
        for level, amount in zip(LEVELS, amounts, strict=True)
        for rarity, weight in zip(LEVELS, (0, 0.35, 1), strict=True)
    ),
    Rule("df ratio is high", 0),
)


@dataclass(frozen=True, repr=False)
class NeuroFuzzy(TermScorer):
    """Score each matching word by Mamdani rules.

    A rule fires by the product of its conditions, and the firing rules' outputs are averaged. That
    is continuous in `peaks` and the outputs, so both can be fitted as in ANFIS (Jang 1993).
    """

    peaks: tuple[tuple[float, ...], ...] = _PEAKS
    rules: tuple[tuple[str, float], ...] = _RULES

    def __post_init__(self) -> None:
        try:
            peaks = np.array(self.peaks, float)
            is_valid = peaks.shape == (len(INPUTS), len(LEVELS)) and bool(
                (np.diff(peaks) > 0).all()
            )
            is_valid &= bool(self.rules) and all(
                conditions_of(text) and 0 <= output <= 1 for text, output in self.rules
            )
        except (ValueError, TypeError, AttributeError):
            is_valid = False
        if not is_valid:
            raise UsageError(
                f"NeuroFuzzy needs three rising peaks for each of "
                f"{', '.join(INPUTS)}, and rules like "
                '["tf is high and idf is low", 0.3].'
            )

    def __repr__(self) -> str:
        return f"NeuroFuzzy({len(self.rules)} rules)"

    def __str__(self) -> str:
        return "\n".join(str(Rule(*rule)) for rule in self.rules)

    def contributions(
        self, vectors: TermVectors, matches: Matches, search: Search, docs: Integers
    ) -> Floats:
        inputs = inputs_of(vectors, matches, search.snapshot.doc_count)
        values: Floats = self.relevance(inputs) * vectors.query.weights[matches.words]
        return values

    def relevance(self, inputs: Floats) -> Floats:
        """The relevance of each match. `inputs` has a row for each of `INPUTS`."""
        strengths = self.strengths(self.memberships(inputs))
        outputs = np.array([output for _, output in self.rules])[:, None]
        mean: Floats = (strengths * outputs).sum(axis=0) / np.maximum(strengths.sum(axis=0), 1e-12)
        return mean

    def memberships(self, inputs: Floats) -> Floats:
        """The membership grades of the inputs, indexed by input, then level, then match."""
        pairs = zip(inputs, self.peaks, strict=True)
        levels = np.eye(len(LEVELS))
        return np.array([[np.interp(*pair, level) for level in levels] for pair in pairs])

    def strengths(self, memberships: Floats) -> Floats:
        """How far each rule fires for each match."""
        rules = (conditions_of(text) for text, _ in self.rules)
        return np.array(
            [reduce(mul, (memberships[condition] for condition in rule)) for rule in rules]
        )


def inputs_of(vectors: TermVectors, matches: Matches, doc_count: int) -> Floats:
    """A row for each of `INPUTS`."""
    doc_freqs = vectors.query.doc_freqs[matches.words]
    return np.array(
        [
            matches.counts + vectors.title_counts[matches.entries],
            matches.counts / np.maximum(vectors.lengths[matches.rows], 1),
            doc_freqs / doc_count,
            inverse_doc_freqs(doc_freqs, doc_count) / np.log1p(doc_count),
            np.bincount(matches.rows)[matches.rows] / max(len(vectors.query.leaves), 1),
        ]
    )


def conditions_of(text: str) -> list[tuple[int, int]]:
    pairs = (condition.split(" is ") for condition in text.split(" and "))
    return [(INPUTS.index(name), LEVELS.index(level)) for name, level in pairs]
