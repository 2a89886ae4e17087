"""Fit a line and its folds."""

from dataclasses import dataclass, replace

import numpy as np

from pricefit.core.arrays import Floats
from pricefit.core.fitting import Fit, Method, UnstableRateError, eliminate, fit, fit_stably
from pricefit.core.moments import Moments
from pricefit.core.path import candidate_alphas
from pricefit.core.rank import find_basis
from pricefit.errors import InvalidInputError, listing
from pricefit.model.summary import PenaltyPath
from pricefit.training.config import FitConfig
from pricefit.training.data.batch import Batch
from pricefit.training.fit.folds import Folds, Tuning, tune_alpha
from pricefit.training.fit.huber import Huber, Refit, fit_robustly, robust_theta, winsorise
from pricefit.training.fit.regression import Regression
from pricefit.training.fit.residuals import Residuals, residuals

# Refinement costs a pass. It is done where that is cheap, or where digits are at stake.
CHEAP_CELLS = 20_000
ILL_CONDITIONED = 1e-5


@dataclass(frozen=True)
class FittedLine:
    """It minimises the squared error of `moments` by `method`; its cost is that plus `excess`.

    `settled` is false if Huber's rounds ran out.
    """

    regression: Regression
    method: Method
    robust: bool
    moments: Moments
    excess: float
    fit: Fit
    settled: bool
    fold_thetas: dict[int, Floats]
    residuals: Residuals
    path: PenaltyPath | None

    @property
    def least_squares(self) -> bool:
        return self.fit.optimal and self.method.is_free and not self.robust


def solve(
    regression: Regression, folds: Folds, config: FitConfig, huber: Huber | None = None
) -> FittedLine:
    """`huber` says how to fit that loss, if it is the config's."""
    signs = regression.design.signs
    method = replace(config.method, signs=signs if signs.any() else None)
    _check_start(method, regression.design.term_names)
    huber = (huber or Huber()) if config.loss == "huber" else None
    tuning = Tuning(method.alpha, {}, None)
    if config.tune_alpha:
        tuned = _winsorised(regression, folds, method, huber) if huber else folds
        tuning = tune_alpha(tuned, method)
    method = replace(method, alpha=tuning.alpha)
    splits = folds.splits(folds.groups)
    fold_methods = {held: replace(method, alpha=tuning.alpha_for(held)) for held in splits}

    moments, excess, settled = folds.whole, 0.0, True
    robust = {}
    if huber:
        refits = {folds.groups: Refit.of(folds.whole, method)}
        for held, seen in splits.items():
            refits[seen] = Refit.of(folds.merged(seen), fold_methods[held])
        robust = fit_robustly(regression, folds, refits, huber)
        whole = robust[folds.groups]
        moments, excess, settled = whole.moments(), whole.excess, whole.converged
    try:
        fitted = fit(moments, method)
    except UnstableRateError as error:
        raise _diverges(method, error.largest_stable_rate) from None

    least_squares = fitted.optimal and method.is_free and not huber
    chosen_steps = method.learning_rate is None and method.tolerance is None
    if (
        least_squares
        and chosen_steps
        and method.max_iterations
        and _worth_refining(moments, method)
    ):
        for _ in range(2):
            fitted = replace(fitted, theta=_refine(regression, moments, method, fitted.theta))

    def fold_theta(held: int) -> Floats:
        seen = robust.get(splits[held])
        if seen and fitted.converged:
            return seen.theta
        own = fold_methods[held]
        if fitted.optimal:  # any steps would lead to the same place, so take the quickest
            is_smooth = not (own.l1_ratio and own.alpha) and own.signs is None
            own = replace(own, learning_rate=None, normal_equation=is_smooth)
        return fit_stably(seen.moments() if seen else folds.merged(splits[held]), own).theta

    needs_folds = config.validate or config.keep_sales or regression.log_target or not least_squares
    fold_thetas = {held: fold_theta(held) for held in splits if needs_folds}
    scored = residuals(regression, fitted.theta, fold_thetas)
    return FittedLine(
        regression,
        method,
        bool(huber),
        moments,
        excess,
        fitted,
        settled,
        fold_thetas,
        scored,
        tuning.path,
    )


def _check_start(method: Method, terms: list[str]) -> None:
    if not isinstance(method.start, str) and len(method.start) != 1 + len(terms):
        names = ["intercept"] * method.intercept + terms
        detail = f"init needs {len(names):,} numbers, in this order: {listing(names, 30)}."
        raise InvalidInputError("invalid_option", detail)


def _winsorised(regression: Regression, folds: Folds, method: Method, huber: Huber) -> Folds:
    """Folds in which a wild price cannot decide which penalty looks best."""
    light = replace(method, l1_ratio=0.0)
    light = replace(light, alpha=float(np.median(candidate_alphas(folds.whole, light))))
    return winsorise(regression, robust_theta(regression, folds, light, huber)).folds()


def _worth_refining(moments: Moments, method: Method) -> bool:
    if moments.rows * (len(moments.mean) - 1) <= CHEAP_CELLS:
        return True
    terms = (within.moments if (within := eliminate(moments, method)) else moments).without_target()
    return find_basis(terms.correlation()).least_own_variance < ILL_CONDITIONED


def _refine(regression: Regression, whole: Moments, method: Method, theta: Floats) -> Floats:
    """Iterative refinement: fit the line's residuals, in extended precision, and add that fit."""
    precise = theta.astype(np.longdouble)

    def products(batch: Batch) -> Floats:
        matrix = regression.matrix(batch)
        errors = regression.as_target(batch.prices) - precise[0] - matrix.times(precise[1:])
        errors = batch.weighted(errors)
        return np.append(errors.sum(), matrix.transposed_times(errors))

    sums = regression.dataset.total(products)
    centred = (sums[1:] - sums[0] * whole.mean[:-1]).astype(float)
    moments = whole.with_target(float(sums[0] / whole.weight), centred, 0.0)
    return theta + fit(moments, replace(method, start="zeros")).theta


def _diverges(method: Method, limit: float) -> InvalidInputError:
    # Rounded down, so that the figure quoted is itself stable.
    unit = 10.0 ** (np.floor(np.log10(limit)) - 3)
    largest = (np.ceil(limit / unit) - 1) * unit
    remedy = "" if method.standardize else " set standardize=true,"
    return InvalidInputError(
        "diverged",
        f"Descent diverges at learning_rate={method.learning_rate:g}. The largest stable rate for "
        f"this table is {largest:.4g}. Use a smaller one,{remedy} or leave learning_rate out.",
    )
