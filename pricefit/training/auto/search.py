"""Choose between the plain line and richer models, by their errors on held-out rows."""

from dataclasses import dataclass

from pricefit.features.shapes import Part
from pricefit.options.training import TrainOptions
from pricefit.training.auto.trials import CLEARLY, Trials, better
from pricefit.training.gathering import USUAL_FOLDS
from pricefit.training.preparation import Prepared
from pricefit.training.solving import Solution, solve

FEWEST_ROWS = 20


@dataclass(frozen=True)
class Found:
    """The chosen model, the plain line beside it, and the parts that were tried."""

    best: Solution
    plain: Solution
    tried: set[Part]


def search(prepared: Prepared, options: TrainOptions) -> Found:
    sales, design = prepared.gathered.sales, prepared.regression.design
    crowded = len(design.terms) + 1 > 0.8 * len(sales) and "penalty" not in options.model_fields_set
    usual = options.changed(
        folds=options.folds or USUAL_FOLDS, penalty="ridge" if crowded else options.penalty
    )
    plain = solve(prepared.regression, prepared.folds, usual)
    if len(sales) < FEWEST_ROWS or not plain.residuals.held_out or not plain.moments.sd[-1]:
        return Found(plain, plain, set())

    trials = Trials(prepared, options, usual)
    best = first = trials.run(design)
    for log_target in trials.transforms:
        for loss in trials.losses:
            if (log_target, loss) != (usual.log_target, usual.loss):
                best = better(best, trials.run(design, log_target=log_target, loss=loss), CLEARLY)
    rich, tried = trials.rich()
    best = better(best, rich, CLEARLY)
    return Found(plain if best is first else trials.finish(best), plain, tried)
