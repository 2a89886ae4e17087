"""Score a model on a table whose prices are known."""

from pricefit.model.evaluation.scoring import Evaluation, evaluate

__all__ = ["Evaluation", "evaluate"]
