"""Training from end to end: a table becomes a `Dataset`, and `fit` makes that a `Model`."""

import numpy as np
from pydantic import ValidationError

from pricefit.errors import InvalidInputError
from pricefit.model.model import Model
from pricefit.options.training import TrainOptions
from pricefit.progress import reach
from pricefit.tables import RawTable
from pricefit.training import diagnostics, report
from pricefit.training.auto.search import search
from pricefit.training.config import FitConfig
from pricefit.training.data.dataset import Dataset
from pricefit.training.data.loading import load_dataset
from pricefit.training.data.plain import plain_design
from pricefit.training.data.selection import select
from pricefit.training.fit.regression import Regression
from pricefit.training.fit.solve import solve
from pricefit.training.plots import plot_data


@np.errstate(over="ignore", invalid="ignore")
def train(raw: RawTable, options: TrainOptions) -> Model:
    reach("reading", 0.05)
    dataset = load_dataset(select(raw, options), options)
    try:
        return fit(dataset, FitConfig.of(options))
    except ValidationError as error:
        if error.errors()[0]["type"] != "finite_number":
            raise
        detail = "The fit overflows: the columns' scales are too far apart. Rescale them."
        raise InvalidInputError("value_too_large", detail) from None
    except np.linalg.LinAlgError:
        detail = "The terms are collinear and the penalty is too weak to settle them. Raise alpha."
        raise InvalidInputError("singular", detail) from None


def fit(dataset: Dataset, config: FitConfig) -> Model:
    reach("summarising", 0.1 if config.search else 0.4)
    design, unusable, sample = plain_design(dataset, config)
    plain = Regression(dataset.recoded(design), design, config.log_target)
    folds = plain.folds()

    reach("fitting", 0.15 if config.search else 0.7)
    fitted, auto = (
        search(dataset, plain, folds, config, config.search)
        if config.search
        else (solve(plain, folds, config), None)
    )

    reach("checking", 0.95)
    line = report.linear_model(fitted, config)
    warnings = diagnostics.diagnose(plain, folds.whole, sample, fitted, config)
    summary = report.summary(fitted, line, config, unusable, auto, warnings)
    # Only one triangle is stored. Mirroring it makes a model the same before and after that.
    cross = fitted.moments.without_target().cross
    cross = np.where(np.tri(len(cross), dtype=bool), cross, cross.T)
    plots = plot_data(fitted, line, cross, sample)
    return Model(summary, line, report.history(fitted, line), plots, cross)
