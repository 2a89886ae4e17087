"""The fits that the search compares, and how it compares them."""

from dataclasses import replace
from typing import Any

import numpy as np

from pricefit.core.arrays import Floats
from pricefit.core.fitting import Method, fit
from pricefit.features.design import Design
from pricefit.features.shapes import Part
from pricefit.options.training import TrainOptions
from pricefit.progress import reach
from pricefit.training.auto.growing import Budget, Grower, confirmed_parts
from pricefit.training.auto.strengths import Strengths
from pricefit.training.gathering import recoder
from pricefit.training.passes import moments_by_group
from pricefit.training.preparation import Prepared
from pricefit.training.regression import Regression
from pricefit.training.robust import Huber, robust_theta, tame
from pricefit.training.sales import KeptSales, Sales
from pricefit.training.solving import Solution, method_for, solve
from pricefit.training.validation import Folds

SEARCH_ROWS = 60_000
ROUGH_LEVELS = 300
BUDGET = Budget(names=1900, places=1100, interactions=700)
# For solvers and penalties that are too slow on thousands of terms.
SMALL_BUDGET = Budget(names=200, places=120, interactions=80)
# Prices are judged by their median error, which a threshold below the usual one serves better.
HUBER = Huber(threshold=0.8, precision=0.03)
TOLERANCE = 1e-6
# A few zero prices are outliers like any other, and need not rule out the log.
ZERO_SHARE = 0.05
# A more complex model must win by this many standard errors.
CLEARLY = 1.5
OWN_METHOD = {
    "penalty",
    "learning_rate",
    "max_iterations",
    "tolerance",
    "standardize",
    "fit_intercept",
}


class Trials:
    """Fits on the rows that the search sees: a sample, if there are many."""

    def __init__(self, prepared: Prepared, asked: TrainOptions, usual: TrainOptions) -> None:
        self._prepared, self._asked, self._usual = prepared, asked, usual
        self._block = prepared.gathered.sales.sample(SEARCH_ROWS).by_group()
        self._sales: Sales = KeptSales([self._block])
        prices = self._block.prices
        may_log = prepared.lowest_price >= 0 and np.mean(prices == 0) <= ZERO_SHARE
        self._floor = float(np.min(prices[prices > 0], initial=np.inf)) * (
            prepared.lowest_price <= 0
        )
        given = asked.model_fields_set
        free = may_log and "log_target" not in given and not asked.allow_negative
        self.transforms = [False, True] if free else [asked.log_target]
        self.losses = [asked.loss] if "loss" in given else ["squared", "huber"]
        self._own_method = bool(OWN_METHOD & given)
        self._plain_folds: dict[bool, Folds] = {}

    def run(self, design: Design, **changes: Any) -> Solution:
        """Fit the plain design."""
        options = self._usual.changed(**changes)
        regression = self._regression(design, options.log_target)
        if options.log_target not in self._plain_folds:
            self._plain_folds[options.log_target] = self._folds(regression)
        return solve(regression, self._plain_folds[options.log_target], options, huber=HUBER)

    def rich(self) -> tuple[Solution, set[Part]]:
        grower = Grower(
            self._prepared.gathered, self._block, self._prepared.regression.design, self._asked
        )
        reach("choosing the transform and loss", 0.25)
        rough, folds, strengths = self._best_rough(grower.rough(ROUGH_LEVELS))
        robust = rough.options.loss == "huber"
        learning = tame(rough.regression, rough.fit.theta) if robust else rough.regression
        budget = SMALL_BUDGET if self._own_method else BUDGET
        reach("trying curves, places and interactions", 0.4)
        grown, folds = grower.rich(learning, folds, strengths, budget)
        design = grown.design
        per_term = strengths.learn(design, folds.whole, rounds=2)

        assert design.shapes
        reach("validating each part", 0.6)
        parts = confirmed_parts(design, folds, per_term)
        kept = np.array([term.part in parts for term in design.terms])
        if not kept.all():
            design = Design(design.features, design.degree, design.shapes.only(parts))
            chosen = np.append(kept, True)
            folds = replace(folds, moments={g: m.select(chosen) for g, m in folds.moments.items()})
        # Huber's rounds take the prices from the rows, so tamed moments serve them as they are.
        reach("fitting the folds", 0.72)
        regression = self._regression(design, grown.log_target)
        tried = {term.part for term in grown.design.terms}
        if self._own_method:
            penalty = self._asked.penalty if "penalty" in self._asked.model_fields_set else "ridge"
            options = self._usual.changed(
                log_target=grown.log_target, loss=rough.options.loss, penalty=penalty
            )
            return solve(regression, folds, options, huber=HUBER), tried
        return solve(regression, folds, rough.options, per_term[kept], HUBER), tried

    def finish(self, best: Solution) -> Solution:
        """The chosen model on every row, by the solver that was asked for."""
        reach("descending", 0.87)
        strengths = best.method.strengths
        if len(self._sales) < len(self._prepared.gathered.sales):
            self._sales = self._prepared.gathered.sales
            regression = self._regression(best.regression.design, best.regression.log_target)
            best = solve(regression, self._folds(regression), best.options, strengths, HUBER)
        if strengths is None:
            return best
        options = best.options.changed(solver=self._asked.solver, init=self._asked.init)
        method = replace(method_for(options, []), alpha=best.method.alpha, strengths=strengths)
        fitted = (
            best.fit
            if method.normal_equation
            else fit(best.moments, replace(method, tolerance=TOLERANCE))
        )
        return replace(best, options=options, method=method, fit=fitted)

    def _best_rough(self, design: Design) -> tuple[Solution, Folds, Strengths]:
        """Settle the loss and the transform. The log is preferred: it keeps prices positive."""
        direct = TrainOptions(folds=self._usual.folds, penalty="ridge", solver="normal_equation")
        direct = self._usual.changed(
            **direct.model_dump(include=OWN_METHOD | {"solver", "alpha", "l1_ratio", "init"})
        )
        found = []
        for log_target in reversed(self.transforms):
            regression = self._regression(design, log_target)
            folds, strengths = self._folds(regression), Strengths()
            options, tamed = direct.changed(log_target=log_target), folds
            if "huber" in self.losses:
                usual = Method(
                    alpha=1 / folds.whole.count, strengths=strengths.of(design, folds.whole)
                )
                tamed = self._folds(tame(regression, robust_theta(regression, folds, usual, HUBER)))
            per_term = strengths.learn(design, tamed.whole, rounds=3)
            for loss in self.losses:
                solution = solve(regression, folds, options.changed(loss=loss), per_term, HUBER)
                found.append((solution, tamed if loss == "huber" else folds, strengths))
        best = found[0]
        for other in found[1:]:
            same_transform = other[0].options.log_target == best[0].options.log_target
            if better(best[0], other[0], 0 if same_transform else CLEARLY) is other[0]:
                best = other
        return best

    def _regression(self, design: Design, log_target: bool) -> Regression:
        sales = self._sales.recode(recoder(self._prepared.gathered, design))
        return Regression(sales, design, log_target, self._floor if log_target else 0.0)

    def _folds(self, regression: Regression) -> Folds:
        return replace(self._prepared.folds, moments=moments_by_group(regression))


def better(incumbent: Solution, challenger: Solution, margin: float) -> Solution:
    """The challenger, if its held-out misses are smaller by `margin` standard errors."""
    gains = _misses(incumbent) - _misses(challenger)
    return (
        challenger
        if gains.mean() > margin * gains.std() / np.sqrt(len(gains)) + 1e-9
        else incumbent
    )


def _misses(solution: Solution) -> Floats:
    """Relative for prices, and capped so that no one row decides; absolute if any is negative."""
    assert solution.residuals.held_out
    prices, estimates = solution.residuals.held_out.sample()
    if prices.min() < 0 or not prices.any():
        return np.abs(estimates - prices) / (prices.std() or 1)
    ratios = estimates[prices > 0] / prices[prices > 0]
    return np.abs(np.log(ratios.clip(1 / 3, 3)))
