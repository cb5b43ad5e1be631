"""Fits a pipeline's probability of relevance."""

from itertools import compress

import numpy as np
from sklearn.linear_model import LogisticRegression

from findry.ranking.pipeline import Pipeline
from findry.ranking.rerank.probability import Probability, features
from findry.support.arrays import Mask
from findry.tuning.trial import DEPTH, Trial


def calibrated(trial: Trial, pipeline: Pipeline) -> tuple[Pipeline, float] | None:
    """The pipeline with a last stage of probability, and its mean absolute error on queries that it
    didn't see.

    None if the first results are nearly all relevant, or nearly all not.
    """
    found = trial.results(pipeline, 2 * DEPTH)
    rows = [features(results.search)[: len(results), 1:] for results in found]
    answers = [grades > 0 for grades in trial.grades(found)]

    def fit(seen: Mask) -> LogisticRegression:
        own_rows, own_answers = (
            np.concatenate(list(compress(arrays, seen))) for arrays in (rows, answers)
        )
        return LogisticRegression(C=10, max_iter=1000).fit(own_rows, own_answers)

    if any(len({*np.concatenate(list(compress(answers, fold)))}) < 2 for fold in trial.held_out):
        return None
    errors = []
    for held_out in trial.held_out:
        first_rows, truth = (
            np.concatenate([array[:DEPTH] for array in compress(arrays, held_out)])
            for arrays in (rows, answers)
        )
        errors.append(np.abs(fit(~held_out).predict_proba(first_rows)[:, 1] - truth))
    model = fit(np.ones(len(found), bool))
    stage = Probability(*np.append(model.intercept_, model.coef_).round(4).tolist())
    return pipeline.followed_by(stage), float(np.concatenate(errors).mean())
