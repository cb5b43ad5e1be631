"""Genetic programming (Koza 1992) over weighted Boolean queries, from likes and dislikes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from findry.analysis.normalization import normalize
from findry.api import validation
from findry.api.training import check_seed
from findry.api.view import View
from findry.backends._idf import inverse_doc_freq
from findry.backends.snapshot import Snapshot
from findry.errors import UsageError
from findry.models.keywords import PARAGRAPHS, written_forms
from findry.query.parser import parse
from findry.query.tree import NOTHING
from findry.ranking._weights import inverse_doc_freqs
from findry.support.arrays import Array, Integers, Mask
from findry.support.genetic import Evolution

_MAX_EXAMPLES, _OTHERS = 200, 2000
_WANTED_WORDS, _UNWANTED_WORDS, _MAX_WORDS = 30, 10, 12
_POPULATION, _GENERATIONS = 100, 40
_OPERATORS, _WEIGHTS = ("OR", "OR", "AND", "AND NOT"), (0.5, 1, 1, 2, 3)
_ORDER, _COST_OF_A_WORD = 0.1, 0.025


class Leaf(NamedTuple):
    word: str
    weight: float


class Branch(NamedTuple):
    operator: str
    left: "Tree"
    right: "Tree"


Tree: TypeAlias = Leaf | Branch


@dataclass(frozen=True)
class LearnedQuery:
    query: str  # in Findry's own syntax
    liked: int  # how many of those it finds
    disliked: int
    total: int

    def __str__(self) -> str:
        return self.query


def learn_query(
    index: View, liked: Iterable[str | int], disliked: Iterable[str | int] = (), *, seed: int = 0
) -> LearnedQuery:
    """A short query that finds the liked documents, none of the disliked, and few others."""
    check_seed(seed)
    snapshot = index.snapshot()
    good, bad = (
        validation.relevant_docs(snapshot, ids)[-_MAX_EXAMPLES:] for ids in (liked, disliked)
    )
    if not len(good) or np.isin(good, bad).any():
        raise UsageError("Name some liked documents that are in the index, and not also disliked.")
    others = snapshot.sample(_OTHERS, seed)
    docs = np.concatenate([good, bad, others[~np.isin(others, np.append(good, bad))]])
    words = _telling_words(snapshot, good, bad, _WANTED_WORDS) + _telling_words(
        snapshot, bad, good, _UNWANTED_WORDS
    )
    if not words:
        raise UsageError("The liked documents have no words that set them apart.")
    known = snapshot.within(docs)
    holders = {word: np.isin(docs, known.matches(parse(word, snapshot))) for word in words}
    breeder = _Breeder(holders, len(good), len(bad), np.random.default_rng(seed))
    text = _written(breeder.best())
    found = known.matches(query := parse(text, snapshot))
    wanted, unwanted = (int(np.isin(docs, found).sum()) for docs in (good, bad))
    return LearnedQuery(text, wanted, unwanted, snapshot.count(query))


class _Breeder:
    """Breeds queries.

    Its masks are over the liked documents, then the disliked, then a sample of the others.
    """

    def __init__(
        self, holders: dict[str, Mask], liked: int, disliked: int, generator: np.random.Generator
    ) -> None:
        self._holders, self._words, self._generator = holders, list(holders), generator
        self._ends = liked, liked + disliked
        self._idf = {
            word: inverse_doc_freq(mask.sum(), len(mask)) for word, mask in holders.items()
        }

    def best(self) -> Tree:
        first = [self._grown(number % 3) for number in range(_POPULATION)]
        return Evolution[Tree](self._fitness, self._crossed, self._mutated, self._generator).best(
            first, _GENERATIONS
        )

    def _fitness(self, tree: Tree) -> float:
        leaves = [node for node in _nodes(tree) if isinstance(node, Leaf)]
        if len(leaves) > _MAX_WORDS or len({leaf.word for leaf in leaves}) < len(leaves):
            return -np.inf
        found, scores = self._run(tree)
        liked, disliked, others = np.split(found, self._ends)
        # The others may be as good as the liked ones, so only finding many of them is a fault.
        excess = max(others.sum() - len(liked), 0) / max(len(others), 1)
        good_scores, rest = np.split(scores * found, self._ends[:1])
        ahead = np.mean(1 / (1 + len(rest) - np.searchsorted(np.sort(rest), good_scores)) ** 0.5)
        cost = sum(_COST_OF_A_WORD * (1 + (leaf.weight != 1) / 10) for leaf in leaves)
        return float(
            liked.mean() - disliked.sum() / max(len(disliked), 1) - excess + _ORDER * ahead - cost
        )

    def _run(self, tree: Tree) -> tuple[Mask, Array]:
        if isinstance(tree, Leaf):
            return self._holders[tree.word], self._holders[tree.word] * (
                tree.weight * self._idf[tree.word]
            )
        (left, ours), (right, theirs) = self._run(tree.left), self._run(tree.right)
        if tree.operator == "AND NOT":
            return left & ~right, ours
        return left | right if tree.operator == "OR" else left & right, ours + theirs

    def _grown(self, depth: int) -> Tree:
        if not depth:
            return Leaf(str(self._generator.choice(self._words)), 1)
        return Branch(
            str(self._generator.choice(_OPERATORS)), self._grown(depth - 1), self._grown(depth - 1)
        )

    def _any_node(self, tree: Tree) -> Tree:
        nodes = list(_nodes(tree))
        return nodes[self._generator.integers(len(nodes))]

    def _crossed(self, mother: Tree, father: Tree) -> Tree:
        return _replaced(mother, self._any_node(mother), self._any_node(father))

    def _mutated(self, tree: Tree) -> Tree:
        node, operator = self._any_node(tree), str(self._generator.choice(_OPERATORS))
        options = [node, self._grown(0), Branch(operator, node, self._grown(0))]
        if isinstance(node, Leaf):
            options.append(node._replace(weight=float(self._generator.choice(_WEIGHTS))))
        else:
            options += [node.left, node._replace(operator=operator)]
        return _replaced(tree, node, options[self._generator.integers(len(options))])


def _telling_words(snapshot: Snapshot, docs: Integers, rivals: Integers, limit: int) -> list[str]:
    """The words that many of the documents have, and few of their rivals or of all."""
    vectors = snapshot.term_vectors(NOTHING, np.append(docs, rivals), PARAGRAPHS)
    ours, theirs = (
        np.bincount(vectors.terms, side)
        for side in (vectors.rows < len(docs), vectors.rows >= len(docs))
    )
    shares = ours / max(len(docs), 1) - theirs / max(len(rivals), 1) / 2
    # A word that finds no other document would only learn the examples by heart.
    scores = (
        shares
        * inverse_doc_freqs(vectors.doc_freqs, snapshot.doc_count) ** 0.5
        * np.where(vectors.doc_freqs > 1, 1, 0.01)
    )
    best = [
        vectors.name_of(term)
        for term in np.argsort(-scores, kind="stable")[:limit]
        if scores[term] > 0
    ]
    forms = written_forms(snapshot, docs, best)
    return [normalize(forms[term]) for term in best if forms.get(term, "").isalnum()]


def _nodes(tree: Tree) -> Iterator[Tree]:
    yield tree
    if isinstance(tree, Branch):
        yield from (*_nodes(tree.left), *_nodes(tree.right))


def _replaced(tree: Tree, old: Tree, new: Tree) -> Tree:
    if tree is old or isinstance(tree, Leaf):
        return new if tree is old else tree
    return Branch(tree.operator, _replaced(tree.left, old, new), _replaced(tree.right, old, new))


def _written(tree: Tree, within: str | None = None) -> str:
    if isinstance(tree, Leaf):
        return tree.word if tree.weight == 1 else f"{tree.word}^{tree.weight:g}"
    kind = tree.operator.removesuffix(" NOT")
    text = f"{_written(tree.left, kind)} {tree.operator} {_written(tree.right, tree.operator)}"
    return text if within in (None, kind) else f"({text})"
