"""The term-document matrix, over a vocabulary that a model keeps."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from findry.backends.snapshot import CandidateAnalysis, Snapshot, TermDictionary
from findry.errors import ModelError
from findry.query.tree import NOTHING, Query
from findry.support.arrays import Array, Floats, Integers

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MAX_TERMS = 50_000
_PARAGRAPHS = 64  # of each field, so that one book doesn't decide the topics
_BATCH = 2048
_MAX_ENTRIES = 4_000_000  # in a training sample
_FEW_DOCUMENTS = 100  # below this, even a term that only one has is worth keeping


class TermMatrix(NamedTuple):
    """The non-zero cells of a matrix with a row for each document."""

    rows: Integers
    columns: Integers
    values: Array  # float32
    shape: tuple[int, int]

    def sparse(self) -> "csr_array[Any, Any]":
        from scipy.sparse import csr_array

        places = self.rows.astype(np.int32), self.columns.astype(np.int32)
        return csr_array((self.values, places), self.shape)

    def row_sums(self) -> Floats:
        return np.bincount(self.rows, self.values, self.shape[0]).astype(float)

    def inverse_doc_freqs(self) -> Array:
        doc_freqs = np.bincount(self.columns, minlength=self.shape[1])
        return np.log((self.shape[0] + 1) / np.maximum(doc_freqs, 1)).astype(np.float32)

    def weighted(self, idf: Array) -> "TermMatrix":
        """The matrix weighted by (1 + ln tf) × idf, with rows of length 1."""
        weights = (1 + np.log(self.values)) * idf[self.columns]
        norms = np.sqrt(np.bincount(self.rows, weights**2, self.shape[0]))
        return self._replace(
            values=(weights / np.maximum(norms, 1e-30)[self.rows]).astype(np.float32)
        )


class Sample(NamedTuple):
    docs: Integers
    terms: list[str]
    counts: TermMatrix


def training_sample(snapshot: Snapshot, most: int, seed: int) -> Sample:
    """A sample of documents to train on, with the commonest terms that any two of them share."""
    docs, numbers = snapshot.sample(most, seed), dict[str, int]()
    found, entries = [], 0
    for start in range(0, len(docs), _BATCH):
        vectors = snapshot.term_vectors(NOTHING, docs[start : start + _BATCH], _PARAGRAPHS)
        names = map(vectors.name_of, range(len(vectors.doc_freqs)))
        term_numbers = np.array(
            [numbers.setdefault(name, len(numbers)) for name in names], np.int64
        )
        found.append(np.array([start + vectors.rows, term_numbers[vectors.terms], vectors.counts]))
        if (entries := entries + len(vectors.rows)) > _MAX_ENTRIES:
            docs = docs[: start + _BATCH]
            break
    if len(docs) < 2 or len(numbers) < 2:
        raise ModelError("There is too little to learn from. Add documents, then train again.")
    rows, columns, values = np.concatenate(found, axis=1)
    doc_freqs = np.bincount(columns).tolist()
    least = 2 if len(docs) >= _FEW_DOCUMENTS and sorted(doc_freqs)[-2] > 1 else 1
    common = sorted(
        (-doc_freqs[number], name) for name, number in numbers.items() if doc_freqs[number] >= least
    )
    terms = [name for _, name in common[:MAX_TERMS]]
    places = np.full(len(numbers), -1)
    places[[numbers[name] for name in terms]] = np.arange(len(terms))
    return Sample(docs, terms, _known(rows, places[columns], values, (len(docs), len(terms))))


def counts_of(
    snapshot: CandidateAnalysis, docs: Integers, numbers: Mapping[str, int]
) -> TermMatrix:
    """The term counts of some documents. Terms that aren't among `numbers` are passed over."""
    vectors = snapshot.term_vectors(NOTHING, docs, _PARAGRAPHS)
    names = map(vectors.name_of, range(len(vectors.doc_freqs)))
    places = np.array([numbers.get(name, -1) for name in names], np.int64)
    return _known(vectors.rows, places[vectors.terms], vectors.counts, (len(docs), len(numbers)))


def query_counts(snapshot: TermDictionary, query: Query, numbers: Mapping[str, int]) -> Floats:
    """A query's term counts.

    Only terms that the snapshot's own documents hold count, or hidden ones would show through.
    """
    counts = np.zeros(len(numbers))
    for leaf, weight, terms in snapshot.terms_of(query):
        if not leaf.field:
            counts[[numbers[term] for term in terms if term in numbers]] += weight
    return counts


def _known(rows: Integers, columns: Integers, values: Array, shape: tuple[int, int]) -> TermMatrix:
    kept = np.flatnonzero(columns >= 0)
    kept = kept[np.argsort(rows[kept], kind="stable")]  # the order of segments mustn't matter
    return TermMatrix(rows[kept], columns[kept], values[kept].astype(np.float32), shape)
