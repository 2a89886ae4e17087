"""Choose between the plain line and richer models, by their errors on held-out rows."""

from dataclasses import replace

import numpy as np

from pricefit.core.arrays import Floats
from pricefit.core.fitting import Method, fit
from pricefit.features.design import Design
from pricefit.features.terms.base import PARTS, Part
from pricefit.model.summary import AutoReport, Errors
from pricefit.progress import reach
from pricefit.training.auto.growing import Budget, Grower
from pricefit.training.auto.penalties import GroupPenalties
from pricefit.training.auto.ridge import RidgeFolds
from pricefit.training.config import FitConfig, Loss, Search
from pricefit.training.data.dataset import Dataset
from pricefit.training.fit.folds import Folds
from pricefit.training.fit.huber import Huber, robust_theta, winsorise
from pricefit.training.fit.regression import Regression
from pricefit.training.fit.solve import FittedLine, solve

FEWEST_ROWS, USUAL_FEWEST_ROWS = 20, 200
SEARCH_ROWS, ROUGH_ROWS = 60_000, 8000
ROUGH_LEVELS = 300
BUDGET = Budget(names=1900, places=1100, interactions=700)
# For solvers and penalties that are too slow on thousands of terms.
SMALL_BUDGET = Budget(names=200, places=120, interactions=80)
# Prices are judged by their median error, which a threshold below the usual one serves better.
HUBER = Huber(threshold=0.8, precision=0.03)
# From the sample's line, more rounds over all the rows would change next to nothing.
ONE_ROUND = replace(HUBER, precision=1e9)
TOLERANCE = 1e-6
# A few zero prices are outliers like any other, and need not rule out the log.
ZERO_SHARE = 0.05
# A more complex model must win by this many standard errors.
CLEARLY = 1.5


def is_worth_searching(dataset: Dataset) -> bool:
    """Unless it is asked for, the search leaves few rows or one feature to the plain line."""
    if len(dataset) < USUAL_FEWEST_ROWS:
        return False
    rows = dataset.sample(10 * USUAL_FEWEST_ROWS).rows
    columns = [*np.nan_to_num(rows.numeric, nan=np.inf), *rows.codes]
    return sum(bool((column != column[0]).any()) for column in columns) > 1


def search(
    dataset: Dataset, plain: Regression, folds: Folds, config: FitConfig, free: Search
) -> tuple[FittedLine, AutoReport]:
    crowded = free.penalty and len(plain.design.terms) + 1 > 0.8 * len(dataset)
    usual = config.changed(validate=True, tune_alpha=config.tune_alpha or crowded)
    baseline = solve(plain, folds, usual)
    if len(dataset) < FEWEST_ROWS or not baseline.residuals.held_out or not folds.whole.sd[-1]:
        return baseline, _report(baseline, baseline, set())

    trials = Trials(dataset, plain.design, usual, free)
    rich, tried = trials.rich_line()
    first, *others = trials.plain_lines(baseline, "huber" if rich.robust else "squared")
    best = first
    for line in (*others, rich):
        best = better(best, line, CLEARLY)
    best = baseline if best is first else trials.on_all_rows(best)
    return best, _report(best, baseline, tried)


class Trials:
    """Fits on the rows that the search sees: a sample, if there are many."""

    def __init__(self, dataset: Dataset, plain: Design, config: FitConfig, free: Search) -> None:
        self._dataset, self._plain, self._config, self._free = dataset, plain, config, free
        self._sample = _sample(dataset, SEARCH_ROWS)
        prices, lowest = self._sample.batches[0].prices, dataset.counts.lowest
        self._floor = float(np.min(prices[prices > 0], initial=np.inf)) if lowest <= 0 else 0.0
        may_log = free.transform and lowest >= 0 and np.mean(prices == 0) <= ZERO_SHARE
        self._transforms = [False, True] if may_log else [config.log_target]

    def plain_lines(self, baseline: FittedLine, loss: Loss) -> list[FittedLine]:
        """The line that was asked for, then its design with each transform and this loss."""
        config = self._config
        if self._free.group_penalties and not self._plain.signs.any():
            config = config.changed(method=replace(config.method, normal_equation=True))
        variants = [(config.log_target, config.loss), *((each, loss) for each in self._transforms)]
        # Errors are compared row by row, so the baseline serves only if it has the same rows.
        is_same = len(self._sample) == len(self._dataset) and len(self._dataset.batches) == 1
        lines = [baseline] * is_same
        for log_target, each in [*dict.fromkeys(variants)][len(lines) :]:
            regression = self._regression(self._sample, self._plain, log_target)
            lines.append(solve(regression, regression.folds(), config.changed(loss=each), HUBER))
        return lines

    def rich_line(self) -> tuple[FittedLine, set[Part]]:
        """The line of the parts that validation confirms, and all the parts that were tried."""
        degree = None if self._free.curves else self._config.degree
        grower = Grower(self._sample, self._plain, degree, self._config.min_level_rows or 1)
        reach("choosing the transform and loss", 0.25)
        rough, folds, penalties = self._best_rough(grower.rough(ROUGH_LEVELS))
        guide = self._regression(self._sample, rough.regression.design, rough.regression.log_target)
        guide = winsorise(guide, rough.fit.theta) if rough.robust else guide
        reach("trying curves, places and interactions", 0.4)
        budget = BUDGET if self._free.group_penalties else SMALL_BUDGET
        grown, folds = grower.rich(guide, folds.whole, penalties, budget)
        penalties.learn(grown, folds.whole, rounds=2)
        per_term = penalties.of(grown, folds.whole)

        reach("validating each part", 0.6)
        ridge = RidgeFolds.of(grown, folds, per_term)
        parts = ridge.confirmed_parts()
        kept = np.array([term.part in parts for term in grown.terms])
        if not kept.all():
            ridge = RidgeFolds.of(
                grown.only(parts), folds.select(np.append(kept, True)), per_term[kept]
            )
        reach("fitting the folds", 0.65)
        regression = self._regression(self._sample, ridge.design, guide.log_target)
        tried = {term.part for term in grown.terms}
        if self._free.group_penalties:
            return ridge.fit(regression, HUBER if rough.robust else None), tried
        return self._solve(regression, ridge.folds, rough), tried

    def on_all_rows(self, best: FittedLine) -> FittedLine:
        """The chosen model on every row, by the solver that was asked for."""
        reach("descending", 0.7)
        design, penalties = best.regression.design, best.method.penalties
        is_sample = len(self._sample) < len(self._dataset)
        if is_sample or design is self._plain:
            regression = self._regression(self._dataset, design, best.regression.log_target)
            if penalties is None:
                return self._solve(regression, regression.folds(), best)
            ridge = RidgeFolds.of(design, regression.folds(), penalties)
            best = ridge.fit(regression, ONE_ROUND if best.robust else None, best)
        if penalties is None:
            return best
        method = replace(
            self._config.method,
            alpha=best.method.alpha,
            penalties=penalties,
            preconditioner=best.method.preconditioner,
        )
        if design.signs.any():  # projected steps would take minutes to get there from zero
            method = replace(method, signs=design.signs, start=best.fit.theta)
        descended = fit(best.moments, replace(method, tolerance=TOLERANCE))
        return replace(best, method=replace(method, preconditioner=None), fit=descended)

    def _best_rough(self, design: Design) -> tuple[FittedLine, Folds, GroupPenalties]:
        """Settle the loss and the transform. The log is preferred: it keeps prices positive."""
        found, sample = [], _sample(self._sample, ROUGH_ROWS)
        for log_target in reversed(self._transforms):
            regression = self._regression(sample, design, log_target)
            folds = {"squared": (plain := regression.folds())}
            penalties = GroupPenalties()
            if "huber" in self._free.losses:
                method = Method(
                    alpha=1 / plain.whole.weight, penalties=penalties.of(design, plain.whole)
                )
                pilot = robust_theta(regression, plain, method, HUBER)
                folds["huber"] = winsorise(regression, pilot).folds()
            penalties.learn(design, folds.get("huber", plain).whole, rounds=3)
            for loss in self._free.losses:
                ridge = RidgeFolds.of(design, folds[loss], penalties.of(design, plain.whole))
                line = ridge.fit(regression, HUBER if loss == "huber" else None)
                found.append((line, folds[loss], penalties))
        best = found[0]
        for other in found[1:]:
            same_transform = other[0].regression.log_target == best[0].regression.log_target
            if better(best[0], other[0], 0 if same_transform else CLEARLY) is other[0]:
                best = other
        return best

    def _solve(self, regression: Regression, folds: Folds, like: FittedLine) -> FittedLine:
        """By the method that was asked for, with the loss of `like`."""
        shrinks = self._free.penalty and regression.design is not self._plain
        loss = "huber" if like.robust else "squared"
        config = self._config.changed(loss=loss, tune_alpha=self._config.tune_alpha or shrinks)
        return solve(regression, folds, config, HUBER)

    def _regression(self, dataset: Dataset, design: Design, log_target: bool) -> Regression:
        cache = design is not self._plain
        return Regression(dataset.recoded(design), design, log_target, self._floor, cache)


def _sample(dataset: Dataset, rows: int) -> Dataset:
    return Dataset(dataset.schema, [dataset.sample(rows).by_group()])


def better(incumbent: FittedLine, challenger: FittedLine, margin: float) -> FittedLine:
    """The challenger, if its held-out errors are smaller by `margin` standard errors."""
    gains = _error_sizes(incumbent) - _error_sizes(challenger)
    wins = gains.mean() > margin * gains.std() / np.sqrt(len(gains)) + 1e-9
    return challenger if wins else incumbent


def _error_sizes(line: FittedLine) -> Floats:
    """Relative for prices, and capped so that no one row decides; absolute if any is negative."""
    assert line.residuals.held_out
    prices, estimates = line.residuals.held_out.sample()
    if prices.min() < 0 or not prices.any():
        return np.abs(estimates - prices) / (prices.std() or 1)
    ratios = estimates[prices > 0] / prices[prices > 0]
    return np.abs(np.log(ratios.clip(1 / 3, 3)))


def _report(best: FittedLine, plain: FittedLine, tried: set[Part]) -> AutoReport:
    def held_out(line: FittedLine) -> Errors | None:
        scores = line.residuals.held_out
        return Errors.of(scores.figures(centred=line.method.intercept)) if scores else None

    kept = {term.part for term in best.regression.design.terms}
    chosen = ["log_target"] * best.regression.log_target + ["huber"] * best.robust
    chosen += ["shrinkage"] * (best.method.alpha > 0)
    return AutoReport(
        chosen=chosen + [part for part in PARTS[1:] if part in kept],
        rejected=[part for part in PARTS[1:] if part in tried - kept],
        validation=held_out(best),
        plain_line=held_out(plain),
    )
