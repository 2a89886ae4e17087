"""The figures that a model reports about itself."""

from typing import Any

import numpy as np
from scipy.special import fdtrc

from pricefit.core.fitting import mean_squared_error, penalty
from pricefit.core.ratios import ratio_study
from pricefit.features.kinds import Category, Date, Feature, iso_date
from pricefit.model.coefficients import shown_terms
from pricefit.model.line import Line
from pricefit.model.summary import (
    AutoReport,
    Errors,
    FeatureSummary,
    HeldOutErrors,
    History,
    Metrics,
    RatioStudy,
    TrainingErrors,
)
from pricefit.options.training import TrainOptions
from pricefit.training.auto.growing import PARTS
from pricefit.training.auto.search import Found
from pricefit.training.preparation import Prepared
from pricefit.training.solving import Solution

TRAIL_TERMS = 10


def describe_features(line: Line, in_file_order: list[str]) -> list[FeatureSummary]:
    features = {feature.name: feature for feature in line.needed_features}
    return [_describe(features[name]) for name in in_file_order if name in features]


def _describe(feature: Feature) -> FeatureSummary:
    if isinstance(feature, Category):
        return FeatureSummary(name=feature.name, type=feature.type, levels=list(feature.levels))
    show = iso_date if isinstance(feature, Date) else float
    return FeatureSummary(
        name=feature.name, type=feature.type, min=show(feature.lowest), max=show(feature.highest)
    )


def metrics(solution: Solution, options: TrainOptions) -> Metrics:
    moments, scored, centred = solution.moments, solution.residuals, options.fit_intercept
    train = scored.train.figures(centred=centred)
    train |= dict.fromkeys(["adjusted_r2", "f_statistic", "f_p_value"])
    theta = solution.fit.theta[None]
    # From the rows where possible: the moments lose a small error to cancellation.
    mse = mean_squared_error(moments, theta)[0] if solution.excess else scored.rss / moments.count
    train["cost"] = mse / 2 + solution.excess + penalty(moments, solution.method, theta)[0]

    weights = int(solution.fit.kept.sum())
    freedom = moments.count - weights - centred
    if solution.least_squares and freedom > 0 and (r2 := train["r2"]) is not None:
        train["adjusted_r2"] = 1 - (1 - r2) * (moments.count - centred) / freedom
        total = moments.cross[-1, -1] + (not centred) * moments.count * moments.mean[-1] ** 2
        if scored.rss > 0:
            f = max(total - scored.rss, 0) / weights / (scored.rss / freedom)
            train |= {"f_statistic": f, "f_p_value": fdtrc(weights, freedom, f)}

    validation = None
    if options.folds and scored.held_out:
        study = ratio_study(*scored.held_out.sample())
        validation = HeldOutErrors.of(scored.held_out.figures(centred=centred)).model_copy(
            update={"ratio_study": study and RatioStudy.model_validate(study)}
        )
    return Metrics(train=TrainingErrors.of(train), validation=validation)


def history(solution: Solution, line: Line) -> History:
    moments, trail = solution.moments, solution.fit.trail
    cost = mean_squared_error(moments, trail) / 2 + penalty(moments, solution.method, trail)
    thetas = None
    if len(line.kept) <= TRAIL_TERMS:
        in_file_units = line.design.in_file_units(trail.T)
        thetas = in_file_units[np.append(True, shown_terms(line))].T.tolist()
    return History(
        cost=(cost + solution.excess).tolist(),
        iteration=solution.fit.steps,
        theta=thetas,
        penalty_path=solution.path,
    )


def options_used(
    prepared: Prepared, solution: Solution, asked: TrainOptions, line: Line
) -> dict[str, Any]:
    used = solution.options
    has_alpha = used.penalty != "none" and not line.strengths
    return used.model_dump(mode="json") | {
        "target": prepared.target,
        "folds": asked.folds,
        "min_level_rows": asked.min_level_rows if line.shapes else prepared.learned.min_level_rows,
        "alpha": solution.method.alpha if has_alpha else None,
        "l1_ratio": used.lasso_share if used.penalty == "elastic_net" else None,
        "allow_negative": line.allow_negative,
        "time_column": prepared.selection.time_column,
    }


def auto_report(found: Found) -> AutoReport:
    def held_out(solution: Solution) -> Errors | None:
        scores = solution.residuals.held_out
        return Errors.of(scores.figures(centred=solution.method.intercept)) if scores else None

    best = found.best
    kept = {term.part for term in best.regression.design.terms}
    chosen = ["log_target"] * best.options.log_target + ["huber"] * (best.options.loss == "huber")
    chosen += ["shrinkage"] * (best.method.alpha > 0)
    return AutoReport(
        chosen=chosen + [part for part in PARTS[1:] if part in kept],
        rejected=[part for part in PARTS[1:] if part in found.tried - kept],
        validation=held_out(best),
        plain_line=held_out(found.plain),
    )
