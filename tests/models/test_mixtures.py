"""The topic models, on counts and links that were generated from known topics."""

from itertools import islice

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from findry.models import mixtures
from findry.models._mixture import expected
from findry.models.term_matrix import TermMatrix

TOPICS, TERMS, DOCUMENTS = 4, 80, 300


def counts_of(table):
    rows, columns = np.nonzero(table)
    return TermMatrix(
        rows.copy(), columns.copy(), table[rows, columns].astype(np.float32), table.shape
    )


def planted(words):
    generator = np.random.default_rng(1)
    topics = generator.dirichlet(np.full(TERMS, 0.1), TOPICS)
    shares = generator.dirichlet(np.full(TOPICS, 0.1), DOCUMENTS)
    return topics, shares, counts_of(generator.multinomial(words, shares @ topics))


def after(steps, count):
    return next(islice(steps, count - 1, None))


def first_fit(counts):
    return after(mixtures.plsa(counts, mixtures.random_fit(counts, TOPICS, 0)), 60)


def paired(fit, topics):
    overlaps = np.sqrt(topics) @ np.sqrt(fit.topics)
    rows, columns = linear_sum_assignment(-overlaps)
    return columns, overlaps[rows, columns]


def test_the_kernel_agrees_with_dense_arithmetic():
    generator = np.random.default_rng(0)
    table = generator.poisson(0.7, (6, 9))
    left, right = (generator.random((count, 11), np.float32) for count in table.shape)
    by_right = np.zeros_like(right)
    likelihood, by_left = expected(*counts_of(table)[:3], left, right, by_right)
    ratios = table / (left @ right.T)
    assert likelihood == pytest.approx((table * np.log(left @ right.T)).sum(), 1e-5)
    assert by_left == pytest.approx(ratios @ right, 1e-4)
    assert by_right == pytest.approx(ratios.T @ left, 1e-4)
    with pytest.raises(IndexError):
        expected(*counts_of(table)[:3], left[:2], right)


@pytest.mark.parametrize("method", [mixtures.plsa, mixtures.cplsa])
def test_the_likelihood_never_falls(method):
    counts = planted(50)[2]
    steps = islice(method(counts, mixtures.random_fit(counts, TOPICS, 0)), 40)
    likelihoods = np.array([fit.likelihood for fit in steps])
    assert np.diff(likelihoods).min() > -0.01
    assert likelihoods[-1] > likelihoods[0] + 1000


@pytest.mark.parametrize("method", [mixtures.plsa, mixtures.cplsa, mixtures.lda])
def test_planted_topics_are_recovered(method):
    topics, shares, counts = planted(100)
    fit = after(method(counts, first_fit(counts)), 40)
    order, overlaps = paired(fit, topics)
    assert overlaps.min() > 0.98
    assert np.abs(fit.mixtures[:, order] - shares).mean() < 0.04
    assert np.abs(mixtures.folded_in(counts, fit.topics)[:, order] - shares).mean() < 0.04


def test_lthm_recovers_planted_links_and_learns_topics_from_them():
    topics, shares, counts = planted(12)
    generator = np.random.default_rng(2)
    importance = generator.pareto(2, DOCUMENTS) + 0.3
    chances = shares @ shares.T * importance
    sources, targets = map(
        np.copy, np.nonzero(generator.random(chances.shape) < chances * 12 / chances.sum(1).mean())
    )
    start, no_anchors = first_fit(counts), counts_of(np.zeros(counts.shape))
    fit = after(mixtures.lthm(counts, start, sources, targets, no_anchors), 60)
    alone = after(mixtures.lda(counts, start), 60)
    errors = [
        np.abs(one.mixtures[:, paired(one, topics)[0]] - shares).mean() for one in (fit, alone)
    ]
    assert errors[0] < 0.9 * errors[1]
    assert paired(fit, topics)[1].min() > 0.95
    found = mixtures.importance(
        fit.mixtures, counts.row_sums() @ fit.mixtures, np.bincount(targets, minlength=DOCUMENTS)
    )
    assert (
        np.corrcoef(chances.ravel(), (fit.mixtures @ fit.mixtures.T * found).ravel())[0, 1] > 0.85
    )


def test_anchor_words_decide_which_topic_a_link_is_about():
    table = np.array([[9, 0], [0, 9], [3, 3], [3, 3]])
    start = mixtures.Fit(mixtures.shares(table, 1), mixtures.shares(np.eye(2), 0))
    sources, targets = np.full(4, 2), np.full(4, 3)
    for term in (0, 1):
        anchors = np.zeros((4, 2))
        anchors[3, term] = 1
        fit = next(mixtures.lthm(counts_of(table), start, sources, targets, counts_of(anchors)))
        assert fit.mixtures[3, term] > 0.6
