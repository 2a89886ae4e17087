"""Train a model on a sheet."""

from typing import Any

import numpy as np
from pydantic import ValidationError
from scipy.special import fdtrc

from app.core.arrays import Mask
from app.core.fitting import mean_squared_error, penalty
from app.errors import InvalidInputError
from app.features.design import Design
from app.features.kinds import Category, Date, Feature, iso_date
from app.model.coefficients import readable_theta, shown_terms
from app.model.intervals import error_quantiles
from app.model.line import Line
from app.model.model import Model, new_identity
from app.model.summary import (
    Errors,
    FeatureSummary,
    History,
    Metrics,
    SolverReport,
    Summary,
    TrainingErrors,
)
from app.tables import Sheet
from app.training.cautions import cautions
from app.training.options import TrainOptions
from app.training.preparation import Prepared, prepare, unused
from app.training.selection import select
from app.training.solving import Solution, solve

TRAIL_TERMS = 10


def train(sheet: Sheet, options: TrainOptions, *, synthetic: bool = False) -> Model:
    prepared = prepare(select(sheet, options), options)
    with np.errstate(over="ignore", invalid="ignore"):
        solution = solve(prepared, options)
        try:
            return _assemble(prepared, solution, options, synthetic)
        except ValidationError as error:
            if error.errors()[0]["type"] != "finite_number":
                raise
            detail = "The fit overflows: the columns' scales are too far apart. Rescale them."
            raise InvalidInputError("value_too_large", detail) from None


def _assemble(
    prepared: Prepared, solution: Solution, options: TrainOptions, synthetic: bool
) -> Model:
    gone, redundant = unused(prepared.regression.design, prepared.whole, solution.fit.kept)
    design, staying = prepared.regression.design.without(gone)
    if not design.terms:
        raise InvalidInputError("no_features", "No column varies enough to be a feature.")
    line = _line(prepared, solution, options, design, staying)
    summary = Summary(
        **new_identity(),
        target=prepared.target,
        rows=line.rows,
        rows_skipped=prepared.skipped,
        rows_filtered=prepared.filtered,
        features=_describe_in_file_order(design, prepared.selection.candidates),
        dropped=prepared.selection.dropped + prepared.learned.dropped + redundant,
        theta=readable_theta(line),
        metrics=_metrics(prepared, solution, options),
        solver=SolverReport(
            name=options.solver,
            iterations=0 if solution.method.normal_equation else solution.fit.steps[-1],
            converged=solution.fit.converged,
        ),
        options=_options_used(prepared, solution, options, line),
        warnings=cautions(prepared, solution, options, line),
        synthetic=synthetic,
    )
    cross = prepared.whole.select(np.append(staying, False)).cross
    # Stored as one triangle, so a model is the same before and after it is stored.
    cross = np.where(np.tri(len(cross), dtype=bool), cross, cross.T)
    return Model(summary, line, _history(prepared, solution, line, staying), cross)


def _line(
    prepared: Prepared, solution: Solution, options: TrainOptions, design: Design, staying: Mask
) -> Line:
    scored, rows = solution.residuals, int(prepared.whole.count)
    quantiles: tuple[float, ...] = ()
    if solution.calibrated and scored.held_out:
        prices, estimates = scored.held_out.sample()
        with np.errstate(divide="ignore"):
            errors = np.log(estimates / prices) if options.log_target else estimates - prices
        quantiles = error_quantiles(np.nan_to_num(errors))
    negative = options.allow_negative
    return Line(
        features=tuple(design.features),
        degree=design.degree,
        target_format=prepared.selection.table.columns[prepared.target].format,
        log_target=options.log_target,
        allow_negative=prepared.lowest_price < 0 if negative is None else negative,
        fit_intercept=options.fit_intercept,
        theta=solution.theta[np.append(True, staying)].tolist(),
        kept=solution.fit.kept[staying].tolist(),
        term_means=prepared.whole.mean[:-1][staying].tolist(),
        rows=rows,
        rss=scored.rss,
        least_squares=solution.least_squares,
        error_quantiles=quantiles,
        smearing=scored.retransformed / rows if options.log_target else 1.0,
    )


def _describe_in_file_order(design: Design, names: list[str]) -> list[FeatureSummary]:
    features = {feature.name: feature for feature in design.features}
    return [_describe(features[name]) for name in names if name in features]


def _describe(feature: Feature) -> FeatureSummary:
    if isinstance(feature, Category):
        return FeatureSummary(name=feature.name, type=feature.type, levels=list(feature.levels))
    show = iso_date if isinstance(feature, Date) else float
    return FeatureSummary(
        name=feature.name, type=feature.type, min=show(feature.lowest), max=show(feature.highest)
    )


def _metrics(prepared: Prepared, solution: Solution, options: TrainOptions) -> Metrics:
    whole, scored, centred = prepared.whole, solution.residuals, options.fit_intercept
    train = scored.train.figures(centred=centred)
    train |= dict.fromkeys(["adjusted_r2", "f_statistic", "f_p_value"])
    shrinkage = penalty(whole, solution.method, solution.theta[None])[0]
    train["cost"] = scored.rss / (2 * whole.count) + shrinkage

    weights = int(solution.fit.kept.sum())
    freedom = whole.count - weights - centred
    if solution.least_squares and freedom > 0 and (r2 := train["r2"]) is not None:
        train["adjusted_r2"] = 1 - (1 - r2) * (whole.count - centred) / freedom
        total = whole.cross[-1, -1] + (not centred) * whole.count * whole.mean[-1] ** 2
        if scored.rss > 0:
            f = max(total - scored.rss, 0) / weights / (scored.rss / freedom)
            train |= {"f_statistic": f, "f_p_value": fdtrc(weights, freedom, f)}

    validation = None
    if options.folds and scored.held_out:
        validation = Errors.of(scored.held_out.figures(centred=centred))
    return Metrics(train=TrainingErrors.of(train), validation=validation)


def _history(prepared: Prepared, solution: Solution, line: Line, staying: Mask) -> History:
    whole, trail = prepared.whole, solution.fit.trail
    cost = mean_squared_error(whole, trail) / 2 + penalty(whole, solution.method, trail)
    thetas = None
    if len(line.kept) <= TRAIL_TERMS:
        in_file_units = line.design.in_file_units(trail.T[np.append(True, staying)])
        thetas = in_file_units[np.append(True, shown_terms(line))].T.tolist()
    return History(
        cost=cost.tolist(), iteration=solution.fit.steps, theta=thetas, penalty_path=solution.path
    )


def _options_used(
    prepared: Prepared, solution: Solution, options: TrainOptions, line: Line
) -> dict[str, Any]:
    has_penalty = options.penalty != "none"
    return options.model_dump(mode="json") | {
        "target": prepared.target,
        "min_level_rows": prepared.learned.min_level_rows,
        "alpha": solution.method.alpha if has_penalty else None,
        "l1_ratio": options.lasso_share if has_penalty else None,
        "allow_negative": line.allow_negative,
        "time_column": prepared.selection.time_column,
    }
