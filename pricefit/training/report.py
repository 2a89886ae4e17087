"""A fitted line as a model: what it predicts with, and what it reports about itself."""

from itertools import compress

import numpy as np
from scipy.special import fdtrc

from pricefit.core.arrays import Floats, Mask
from pricefit.core.fitting import mean_squared_error, penalty
from pricefit.core.inference import reduce_to
from pricefit.core.moments import Moments
from pricefit.core.ratios import ratio_study
from pricefit.errors import InvalidInputError, Notice, listing
from pricefit.features.columns import Category, Date, Feature, iso_date
from pricefit.features.design import Design
from pricefit.model.covariance.coefficients import readable_theta, shown_terms
from pricefit.model.intervals import error_quantiles
from pricefit.model.linear import LinearModel
from pricefit.model.model import new_identity
from pricefit.model.summary import (
    AutoReport,
    Dropped,
    FeatureSummary,
    HeldOutErrors,
    History,
    Metrics,
    RatioStudy,
    Reason,
    SolverReport,
    Summary,
    TrainingErrors,
)
from pricefit.training.config import FitConfig
from pricefit.training.data.plain import min_level_rows
from pricefit.training.fit.sandwich import robust_std_errors
from pricefit.training.fit.solve import FittedLine

TRAIL_TERMS = 10
# In medians of the errors' sizes: about seven standard deviations.
WILD_ERROR = 10


def linear_model(fitted: FittedLine, config: FitConfig) -> LinearModel:
    regression, penalties = fitted.regression, fitted.method.penalties
    design, dataset = regression.design, regression.dataset
    if not fitted.fit.kept.any():
        detail = "No column varies enough to be a feature."
        if names := dataset.schema.free_text:
            detail += f" To learn from the words in {listing(names)} takes more rows."
        raise InvalidInputError("no_features", detail)
    student = fitted.least_squares and not regression.log_target
    negative = config.allow_negative
    line = LinearModel(
        features=tuple(design.features),
        scores=design.scores,
        terms=design.kinds,
        target_format=dataset.schema.target.format,
        log_target=regression.log_target,
        allow_negative=dataset.counts.lowest < 0 if negative is None else negative,
        fit_intercept=fitted.method.intercept,
        theta=fitted.fit.theta.tolist(),
        kept=fitted.fit.kept.tolist(),
        term_means=fitted.moments.mean[:-1].tolist(),
        penalties=() if penalties is None else penalties.tolist(),
        rows=len(dataset),
        rss=fitted.residuals.rss,
        least_squares=fitted.least_squares,
        error_quantiles=() if student else error_quantiles(held_out_errors(fitted)),
        smearing=_smearing(fitted) if regression.log_target else 1.0,
        target_sd=fitted.moments.sd[-1],
        robust_errors=robust_std_errors(fitted) if config.robust_errors else (),
    )
    moments = fitted.moments.without_target()
    if not design.own_terms.all():
        # A constrained term takes on none of the interactions, so its effect keeps its direction.
        free, theta = design.own_terms & (design.signs == 0), fitted.fit.theta
        shared = np.append(0, theta[1:] * ~design.own_terms)
        ridge = line.ridge(free, moments)
        taken = reduce_to(free, shared, moments, intercept=True, ridge=ridge, with_root=False).theta
        line = line.changed(main_effects=tuple((theta - shared + taken)[1:].tolist()))
    return line.with_spreads(moments)


@np.errstate(divide="ignore")
def held_out_errors(fitted: FittedLine) -> Floats:
    """The sizes of the sampled held-out errors, on the scale of the fit."""
    if not fitted.residuals.held_out:
        return np.empty(0)
    prices, estimates = map(fitted.regression.as_target, fitted.residuals.held_out.sample())
    return np.abs(np.nan_to_num(estimates - prices))


@np.errstate(divide="ignore")
def _smearing(fitted: FittedLine) -> float:
    """The mean price over the median, for a log fit: Duan's mean of exp(residual)."""
    prices, estimates = map(fitted.regression.as_target, fitted.residuals.train.sample())
    errors = prices - estimates
    if fitted.robust:
        # A mistyped price that was kept from bending the line must not swamp its mean.
        errors = errors.clip(max=WILD_ERROR * np.median(np.abs(errors)))
    return float(fitted.regression.as_prices(errors).mean())


def summary(
    fitted: FittedLine,
    line: LinearModel,
    config: FitConfig,
    unusable: list[Dropped],
    auto: AutoReport | None,
    warnings: list[Notice],
) -> Summary:
    dataset, design, method = fitted.regression.dataset, fitted.regression.design, fitted.method
    schema, needed = dataset.schema, {feature.name: feature for feature in line.needed_features}
    reasons = {column.name: column.reason for column in unusable}
    unused = [
        Dropped(name=name, reason=reasons.get(name, "no level is common enough"))
        for name in schema.candidates
        if name not in design.position
    ]
    options = config.recorded | {"target": schema.target.name, "time_column": schema.time_column}
    options["allow_negative"] = line.allow_negative
    if not auto:
        options["min_level_rows"] = min_level_rows(dataset, config)
        options["alpha"] = method.alpha if config.tune_alpha else options["alpha"]
    return Summary(
        **new_identity(),
        target=schema.target.name,
        rows=len(dataset),
        rows_skipped=schema.rows_skipped,
        rows_filtered=schema.table_rows - schema.rows_skipped - len(dataset),
        features=[_describe(needed[name]) for name in schema.candidates if name in needed],
        dropped=schema.dropped + unused + redundant(design, fitted.moments, fitted.fit.kept),
        theta=readable_theta(line),
        metrics=_metrics(fitted, config),
        solver=SolverReport(
            name="normal_equation" if method.normal_equation else "gradient_descent",
            iterations=0 if method.normal_equation else fitted.fit.steps[-1],
            converged=fitted.fit.converged and fitted.settled,
        ),
        options=options,
        auto=auto,
        warnings=warnings,
    )


def redundant(design: Design, whole: Moments, kept: Mask) -> list[Dropped]:
    """The features that have no term left, and the other terms that are not kept."""
    alive, varies = design.features_in(kept), whole.sd > 0
    features = compress(design.features, ~alive)
    terms = np.flatnonzero(~kept & design.terms_made_from(alive))
    return [Dropped(name=each.name, reason=Reason.REDUNDANT) for each in features] + [
        Dropped(name=design.term_names[at], reason=Reason.REDUNDANT if varies[at] else "constant")
        for at in terms
    ]


def _describe(feature: Feature) -> FeatureSummary:
    if isinstance(feature, Category):
        return FeatureSummary(name=feature.name, type=feature.type, levels=list(feature.levels))
    show = iso_date if isinstance(feature, Date) else float
    return FeatureSummary(
        name=feature.name, type=feature.type, min=show(feature.lowest), max=show(feature.highest)
    )


def _metrics(fitted: FittedLine, config: FitConfig) -> Metrics:
    moments, scored, centred = fitted.moments, fitted.residuals, fitted.method.intercept
    train = scored.train.figures(centred=centred)
    train |= dict.fromkeys(["adjusted_r2", "f_statistic", "f_p_value"])
    theta = fitted.fit.theta[None]
    # From the rows where possible: the moments lose a small error to cancellation.
    mse = mean_squared_error(moments, theta)[0] if fitted.excess else scored.rss / moments.weight
    train["cost"] = mse / 2 + fitted.excess + penalty(moments, fitted.method, theta)[0]

    weights = int(fitted.fit.kept.sum())
    freedom = moments.rows - weights - centred
    if fitted.least_squares and freedom > 0 and (r2 := train["r2"]) is not None:
        train["adjusted_r2"] = 1 - (1 - r2) * (moments.rows - centred) / freedom
        total = moments.squares[-1] + (not centred) * moments.weight * moments.mean[-1] ** 2
        if scored.rss > 0:
            f = max(total - scored.rss, 0) / weights / (scored.rss / freedom)
            train |= {"f_statistic": f, "f_p_value": fdtrc(weights, freedom, f)}

    validation = None
    if config.validate and scored.held_out:
        study = ratio_study(*scored.held_out.sample())
        validation = HeldOutErrors.of(scored.held_out.figures(centred=centred)).model_copy(
            update={"ratio_study": study and RatioStudy.model_validate(study)}
        )
    return Metrics(train=TrainingErrors.of(train), validation=validation)


def history(fitted: FittedLine, line: LinearModel) -> History:
    moments, trail = fitted.moments, fitted.fit.trail
    cost = mean_squared_error(moments, trail) / 2 + penalty(moments, fitted.method, trail)
    thetas = None
    if len(line.kept) <= TRAIL_TERMS:
        in_file_units = line.design.in_file_units(trail.T)
        thetas = in_file_units[np.append(True, shown_terms(line))].T.tolist()
    return History(
        cost=(cost + fitted.excess).tolist(),
        iteration=fitted.fit.steps,
        theta=thetas,
        penalty_path=fitted.path,
    )
