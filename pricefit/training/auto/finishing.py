"""What a model gets beyond its line: kept sales, their correction, and an error for each quote."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pricefit.core.scores import Scores
from pricefit.errors import Notice
from pricefit.model.automatic.sales import Sales
from pricefit.model.linear import LinearModel
from pricefit.model.summary import AutoReport, Errors
from pricefit.training.auto.comparables import Corrected, Validator, typical_error, usual_similarity
from pricefit.training.auto.error_model import fit_error_model
from pricefit.training.auto.search import CLEARLY
from pricefit.training.data.dataset import Dataset
from pricefit.training.data.keeping import as_sales, latest_rows
from pricefit.training.fit.solve import FittedLine
from pricefit.training.report import held_out_errors

# With this share of rows repeated, validation understates what comparables do for new rows.
RECURRING = 0.1


class Finished(NamedTuple):
    """`fitted` and `auto` have the held-out errors of the whole model."""

    fitted: FittedLine
    line: LinearModel
    auto: AutoReport | None
    sales: Sales | None = None
    warnings: tuple[Notice, ...] = ()


def finish(
    dataset: Dataset,
    fitted: FittedLine,
    line: LinearModel,
    auto: AutoReport | None,
    *,
    keep_sales: bool,
) -> Finished:
    sizes_errors = bool(auto and line.error_quantiles)
    if not keep_sales and not sizes_errors:
        return Finished(fitted, line, auto)
    regression, kept = fitted.regression, latest_rows(dataset, line.design)
    batch = replace(kept, rows=dataset.schema.recoder(line.design)(kept.rows))
    unit = typical_error(held_out_errors(fitted), regression.as_target(batch.prices))
    similarity = usual_similarity(line, batch, unit)
    validator, warnings = Validator(fitted, batch, similarity), []
    none = np.zeros((len(batch), 0)), np.zeros(len(batch), bool)
    apart = together = Corrected(validator.estimates, *none)
    held = np.isfinite(apart.estimates)

    def scores(view: Corrected) -> Scores:
        estimates = regression.as_prices(view.estimates[held])
        return Scores.of(batch.prices[held], estimates, held[held], batch.weights_at(held))

    if auto and keep_sales:
        # Small tables can seldom prove a gain that is real, so no proof is asked. But chance
        # alone must not cost a plain line its exact theta·x.
        if learned := validator.learn(0 if line.scores else 2 * CLEARLY):
            similarity = learned
            apart, together = validator.validate(learned.metric)
            fitted = replace(fitted, residuals=replace(fitted.residuals, held_out=scores(apart)))
            errors = Errors.of(scores(apart).figures(centred=line.fit_intercept))
            update = {"chosen": [*auto.chosen, "comparables"], "validation": errors}
            if (share := np.mean(validator.repeats > 0)) >= RECURRING:
                warnings.append(_recurring(share, scores(together)))
        else:
            update = {"rejected": [*auto.rejected, "comparables"]}
        auto = auto.model_copy(update=update)

    if (sizes_errors or similarity.corrects) and held.any():
        model, quantiles = fit_error_model(line, batch, apart, together)
        line = line.changed(errors=model, error_quantiles=quantiles)
    if not keep_sales:
        return Finished(fitted, line, auto)
    sales = as_sales(kept, regression.as_prices(apart.estimates), dataset.schema, line.design)
    return Finished(fitted, line.changed(similarity=similarity), auto, sales, tuple(warnings))


def _recurring(share: float, scores: Scores) -> Notice:
    return Notice(
        "items_recur",
        f"{share:.0%} of the sales recur exactly. Validation hides a sale's repeats from it, so "
        "its error is that of items never sold before, and is pessimistic if new items recur too: "
        f"the median error would then be about {scores.figures()['mdape'] or 0:.1%}.",
    )
