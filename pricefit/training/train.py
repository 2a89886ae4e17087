"""Train a model on a sheet."""

import numpy as np
from pydantic import ValidationError

from pricefit.errors import InvalidInputError, listing
from pricefit.model.coefficients import readable_theta
from pricefit.model.intervals import error_quantiles
from pricefit.model.line import Line
from pricefit.model.model import Model, new_identity
from pricefit.model.summary import AutoReport, Dropped, SolverReport, Summary
from pricefit.options.training import TrainOptions
from pricefit.progress import reach
from pricefit.tables import RawTable
from pricefit.training import report
from pricefit.training.auto.search import search
from pricefit.training.cautions import cautions
from pricefit.training.portrait import portray
from pricefit.training.preparation import Prepared, prepare, unused
from pricefit.training.selection import select
from pricefit.training.solving import Solution, solve


@np.errstate(over="ignore", invalid="ignore")
def train(sheet: RawTable, options: TrainOptions, *, synthetic: bool = False) -> Model:
    reach("reading", 0.05)
    prepared = prepare(select(sheet, options), options)
    try:
        reach("fitting", 0.15 if options.auto else 0.7)
        if options.auto:
            found = search(prepared, options)
            return _assemble(prepared, found.best, options, report.auto_report(found), synthetic)
        solution = solve(prepared.regression, prepared.folds, options)
        return _assemble(prepared, solution, options, None, synthetic)
    except ValidationError as error:
        if error.errors()[0]["type"] != "finite_number":
            raise
        detail = "The fit overflows: the columns' scales are too far apart. Rescale them."
        raise InvalidInputError("value_too_large", detail) from None
    except np.linalg.LinAlgError:
        detail = "The terms are collinear and the penalty is too weak to settle them. Raise alpha."
        raise InvalidInputError("singular", detail) from None


def _assemble(
    prepared: Prepared,
    solution: Solution,
    options: TrainOptions,
    auto: AutoReport | None,
    synthetic: bool,
) -> Model:
    reach("checking", 0.95)
    if not solution.fit.kept.any():
        detail = "No column varies enough to be a feature."
        if names := prepared.selection.free_text:
            detail += f" To learn from the words in {listing(names)} takes more rows."
        raise InvalidInputError("no_features", detail)
    line = _line(prepared, solution)
    redundant = unused(solution.regression.design, solution.moments, solution.fit.kept)
    summary = Summary(
        **new_identity(),
        target=prepared.target,
        rows=line.rows,
        rows_skipped=prepared.gathered.skipped,
        rows_filtered=prepared.gathered.filtered,
        features=report.describe_features(line, prepared.selection.candidates),
        dropped=prepared.selection.dropped + _unlearned(prepared, solution) + redundant,
        theta=readable_theta(line),
        metrics=report.metrics(solution, options),
        solver=SolverReport(
            name=options.solver,
            iterations=0 if solution.method.normal_equation else solution.fit.steps[-1],
            converged=solution.fit.converged and solution.settled,
        ),
        options=report.options_used(prepared, solution, options, line),
        auto=auto,
        warnings=cautions(prepared, solution, options, line),
        synthetic=synthetic,
    )
    cross = solution.moments.without_target().cross
    # Stored as one triangle, so a model is the same before and after it is stored.
    cross = np.where(np.tri(len(cross), dtype=bool), cross, cross.T)
    history = report.history(solution, line)
    return Model(summary, line, history, portray(prepared, solution, line, cross), cross)


def _unlearned(prepared: Prepared, solution: Solution) -> list[Dropped]:
    """The candidates that the design has no terms for."""
    reasons = {column.name: column.reason for column in prepared.learned.dropped}
    used = {feature.name for feature in solution.regression.design.features}
    return [
        Dropped(name=name, reason=reasons.get(name, "no level is common enough"))
        for name in prepared.selection.candidates
        if name not in used
    ]


def _line(prepared: Prepared, solution: Solution) -> Line:
    regression, scored, rows = solution.regression, solution.residuals, int(solution.moments.count)
    design = regression.design
    negative, strengths = solution.options.allow_negative, solution.method.strengths
    return Line(
        features=tuple(design.features),
        degree=design.degree,
        shapes=design.shapes,
        target_format=prepared.selection.table.columns[prepared.target].format,
        log_target=regression.log_target,
        allow_negative=prepared.lowest_price < 0 if negative is None else negative,
        fit_intercept=solution.method.intercept,
        theta=solution.fit.theta.tolist(),
        kept=solution.fit.kept.tolist(),
        term_means=solution.moments.mean[:-1].tolist(),
        strengths=() if strengths is None else strengths.tolist(),
        rows=rows,
        rss=scored.rss,
        least_squares=solution.least_squares,
        error_quantiles=error_quantiles(solution.held_out_errors()) if solution.calibrated else (),
        smearing=solution.smearing(),
    )
