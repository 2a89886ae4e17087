"""From a sheet to the moments of its design: all that training does before it fits."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from pricefit.core.arrays import Mask
from pricefit.core.moments import Moments
from pricefit.errors import InvalidInputError, listing
from pricefit.features.design import Design
from pricefit.model.summary import Dropped, Reason
from pricefit.options.training import TrainOptions
from pricefit.progress import reach
from pricefit.training.gathering import Gathered, gather
from pricefit.training.passes import moments_by_group
from pricefit.training.profile import LARGEST, Learned, learn_features
from pricefit.training.regression import Regression
from pricefit.training.sales import Sales
from pricefit.training.selection import Selection
from pricefit.training.validation import Folds


@dataclass(frozen=True)
class Prepared:
    """`regression` and `folds` are those of the plain design."""

    selection: Selection
    target: str
    gathered: Gathered
    lowest_price: float
    learned: Learned
    regression: Regression
    folds: Folds


def prepare(selection: Selection, options: TrainOptions) -> Prepared:
    target = selection.require_target()
    reach("summarising", 0.1 if options.auto else 0.4)
    gathered = gather(selection, options)
    lowest_price = _check_prices(gathered.sales, target, options)
    learned = learn_features(gathered, selection.free_text, options)
    _check_size(learned, selection, options)
    regression = Regression(learned.sales, learned.design, options.log_target)
    folds = Folds(moments_by_group(regression), in_time=selection.time_column is not None)
    return Prepared(selection, target, gathered, lowest_price, learned, regression, folds)


def unused(design: Design, whole: Moments, kept: Mask) -> list[Dropped]:
    """The features that have no term left, and the other terms that are not kept."""
    alive = design.features_in(kept)
    dropped = [
        Dropped(name=each.name, reason=Reason.REDUNDANT)
        for each in compress(design.features, ~alive)
    ]
    varies = whole.sd > 0
    for at in np.flatnonzero(~kept & design.terms_made_from(alive)):
        reason = Reason.REDUNDANT if varies[at] else "constant"
        dropped.append(Dropped(name=design.term_names[at], reason=reason))
    return dropped


def _check_prices(sales: Sales, target: str, options: TrainOptions) -> float:
    """Returns the lowest price."""
    census = sales.census
    lowest, largest = census.lowest, max(-census.lowest, census.highest)
    if largest > LARGEST:
        raise InvalidInputError(
            "value_too_large",
            f"'{target}' holds a value of size {largest:.3g}; the limit is {LARGEST:g}. "
            "Rescale the column, or leave the row out with where=.",
        )
    if options.log_target and lowest <= 0:
        raise InvalidInputError(
            "non_positive_target",
            f"log_target needs prices above zero, and {census.not_positive:,} of "
            f"{census.rows:,} are not. Leave them out with where={target}>0.",
        )
    return lowest


def _check_size(learned: Learned, selection: Selection, options: TrainOptions) -> None:
    rows, terms = len(learned.sales), len(learned.design.terms)
    if rows == 1 and not terms:
        raise InvalidInputError("too_few_rows", "One row cannot show a trend. Add more sales.")
    if not terms and not selection.free_text:
        reasons = [f"{each.name} ({each.reason})" for each in selection.dropped + learned.dropped]
        detail = f"Not usable: {listing(reasons)}." if reasons else "There is only the target."
        raise InvalidInputError(
            "no_features",
            f"No column can be a feature. {detail} Add one, or insist with features=.",
        )
    needed = terms + options.fit_intercept
    may_shrink = options.auto and "penalty" not in options.model_fields_set
    if needed > rows and not options.penalised and not may_shrink:
        raise InvalidInputError(
            "too_few_rows",
            f"The model would have {needed:,} terms and there are only {rows:,} rows. Add rows, "
            "choose fewer columns with features=, or use penalty=ridge.",
        )
