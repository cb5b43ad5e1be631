"""Which pipeline is better? An experiment runs each on judged queries, and tests the difference."""

from findry.evaluation.experiment import evaluate
from findry.evaluation.report import Report

__all__ = ["Report", "evaluate"]
