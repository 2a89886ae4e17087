"""Fit the line and its folds as the options ask."""

from dataclasses import dataclass, replace

import numpy as np

from pricefit.core.arrays import Floats
from pricefit.core.fitting import Fit, Method, UnstableRateError, fit, fit_stably
from pricefit.core.moments import Moments
from pricefit.core.path import candidate_alphas
from pricefit.core.rank import find_basis
from pricefit.errors import InvalidInputError, listing
from pricefit.model.summary import PenaltyPath
from pricefit.options.training import TrainOptions
from pricefit.training.passes import Residuals, moments_by_group, polish, residuals
from pricefit.training.regression import Regression
from pricefit.training.robust import Huber, fit_robustly, robust_theta, tame
from pricefit.training.validation import Folds, Tuning, tune_alpha

# Polishing costs a pass. It is done where that is nothing, or where digits are at stake.
CHEAP_CELLS = 20_000
ILL_CONDITIONED = 1e-5
# In medians of the errors' sizes: about seven standard deviations.
WILD_ERROR = 10


@dataclass(frozen=True)
class Solution:
    """The line minimises the squared error of `moments`; its cost is that plus `excess`.

    `settled` is false if Huber's rounds ran out.
    """

    regression: Regression
    options: TrainOptions
    method: Method
    moments: Moments
    excess: float
    fit: Fit
    settled: bool
    least_squares: bool
    residuals: Residuals
    path: PenaltyPath | None

    @property
    def calibrated(self) -> bool:
        """Whether intervals come from held-out errors, and not from Student's t."""
        return self.regression.log_target or not self.least_squares

    @np.errstate(divide="ignore")
    def smearing(self) -> float:
        """The mean price over the median, for a log fit: Duan's mean of exp(residual)."""
        if not self.regression.log_target:
            return 1.0
        prices, estimates = map(self.regression.as_target, self.residuals.train.sample())
        errors = prices - estimates
        if self.options.loss == "huber":
            # A mistyped price that was kept from bending the line must not swamp its mean.
            errors = errors.clip(max=WILD_ERROR * np.median(np.abs(errors)))
        return float(self.regression.as_prices(errors).mean())

    @np.errstate(divide="ignore")
    def held_out_errors(self) -> Floats:
        """The sizes of the sampled held-out errors, on the scale of the fit."""
        if not self.residuals.held_out:
            return np.empty(0)
        prices, estimates = map(self.regression.as_target, self.residuals.held_out.sample())
        return np.abs(np.nan_to_num(estimates - prices))


def solve(
    regression: Regression,
    folds: Folds,
    options: TrainOptions,
    strengths: Floats | None = None,
    huber: Huber | None = None,
) -> Solution:
    """`strengths` are a ridge for each term, in rows; `huber` says how to fit that loss."""
    method = method_for(options, regression.design.term_names)
    huber = (huber or Huber()) if options.loss == "huber" else None
    tuning = Tuning(method.alpha, {}, None)
    if strengths is not None:
        tuning, method = (
            Tuning(1 / folds.whole.count, {}, None),
            replace(method, strengths=strengths),
        )
    elif options.penalised and options.alpha is None:
        tuning = tune_alpha(_tamed(regression, folds, method, huber) if huber else folds, method)
    method = replace(method, alpha=tuning.alpha)
    splits = folds.splits(folds.groups)
    fold_methods = {held: replace(method, alpha=tuning.alpha_for(held)) for held in splits}

    moments, excess, settled = folds.whole, 0.0, True
    robust = {}
    if huber:
        methods = {folds.groups: method} | {splits[held]: fold_methods[held] for held in splits}
        robust = fit_robustly(regression, folds, methods, huber)
        whole = robust[folds.groups]
        moments, excess, settled = whole.moments(), whole.excess, whole.converged
    try:
        fitted = fit(moments, method)
    except UnstableRateError as error:
        raise _diverges(options, error.largest_stable_rate) from None

    least_squares = fitted.optimal and not method.alpha and not huber
    left_to_us = method.learning_rate is None and method.tolerance is None and method.max_iterations
    if least_squares and left_to_us and _worth_polishing(moments):
        for _ in range(2):
            fitted = replace(fitted, theta=polish(regression, moments, method, fitted.theta))

    def fold_theta(held: int) -> Floats:
        seen = robust.get(splits[held])
        if seen and fitted.converged:
            return seen.theta
        own = fold_methods[held]
        if fitted.optimal:  # a fixed rate would lead to the same place, only slowly
            own = replace(own, learning_rate=None)
        return fit_stably(seen.moments() if seen else folds.merged(splits[held]), own).theta

    needs_folds = options.folds or regression.log_target or not least_squares
    fold_thetas = {held: fold_theta(held) for held in splits if needs_folds}
    scored = residuals(regression, fitted.theta, fold_thetas, in_time=folds.in_time)
    return Solution(
        regression,
        options,
        method,
        moments,
        excess,
        fitted,
        settled,
        least_squares,
        scored,
        tuning.path,
    )


def method_for(options: TrainOptions, terms: list[str]) -> Method:
    method = Method(
        intercept=options.fit_intercept,
        standardize=options.standardize,
        alpha=options.alpha or 0.0,
        l1_ratio=options.lasso_share,
        seed=options.seed,
    )
    if options.solver == "normal_equation":
        return replace(method, normal_equation=True)
    return replace(
        method,
        learning_rate=options.learning_rate,
        max_iterations=options.max_iterations,
        tolerance=options.tolerance,
        start=options.init if isinstance(options.init, str) else _given_theta(options, terms),
    )


def _given_theta(options: TrainOptions, terms: list[str]) -> Floats:
    names = ["intercept", *terms] if options.fit_intercept else terms
    if len(options.init) != len(names):
        detail = f"init needs {len(names):,} numbers, in this order: {listing(names, 30)}."
        raise InvalidInputError("invalid_option", detail)
    return np.array(options.init if options.fit_intercept else [0.0, *options.init])


def _tamed(regression: Regression, folds: Folds, method: Method, huber: Huber) -> Folds:
    """Folds in which a wild price cannot decide which penalty looks best."""
    light = replace(method, l1_ratio=0.0)
    light = replace(light, alpha=float(np.median(candidate_alphas(folds.whole, light))))
    pilot = robust_theta(regression, folds, light, huber)
    return replace(folds, moments=moments_by_group(tame(regression, pilot)))


def _worth_polishing(moments: Moments) -> bool:
    terms = moments.without_target()
    if terms.count * len(terms.mean) <= CHEAP_CELLS:
        return True
    return find_basis(terms.correlation()).least_own_variance < ILL_CONDITIONED


def _diverges(options: TrainOptions, limit: float) -> InvalidInputError:
    # Rounded down, so that the figure quoted is itself stable.
    unit = 10.0 ** (np.floor(np.log10(limit)) - 3)
    largest = (np.ceil(limit / unit) - 1) * unit
    remedy = "" if options.standardize else " set standardize=true,"
    return InvalidInputError(
        "diverged",
        f"Descent diverges at learning_rate={options.learning_rate:g}. The largest stable rate for "
        f"this table is {largest:.4g}. Use a smaller one,{remedy} or leave learning_rate out.",
    )
