"""Training from end to end: a table becomes a `Dataset`, and `fit` makes that a `Model`."""

from dataclasses import replace

import numpy as np
from pydantic import ValidationError

from pricefit.errors import InvalidInputError
from pricefit.model.document import pack, unpack
from pricefit.model.model import Model
from pricefit.options.training import TrainOptions
from pricefit.progress import reach
from pricefit.tables import RawTable
from pricefit.training import diagnostics, report
from pricefit.training.auto.finishing import finish
from pricefit.training.auto.search import is_worth_searching, search
from pricefit.training.config import FitConfig
from pricefit.training.data.dataset import Dataset
from pricefit.training.data.loading import load_dataset
from pricefit.training.data.plain import plain_design
from pricefit.training.data.selection import Selection, select
from pricefit.training.fit.held_out import held_out_sales
from pricefit.training.fit.regression import Regression
from pricefit.training.fit.solve import solve
from pricefit.training.plots import plot_data


@np.errstate(over="ignore", invalid="ignore")
def train(raw: RawTable, options: TrainOptions) -> Model:
    reach("reading", 0.05)
    selection = select(raw, options.with_defaults())
    dataset, options = load_settled(raw, options, selection)
    try:
        model = fit(dataset, FitConfig.of(options))
    except ValidationError as error:
        if error.errors()[0]["type"] != "finite_number":
            raise
        detail = "The fit overflows: the columns' scales are too far apart. Rescale them."
        raise InvalidInputError("value_too_large", detail) from None
    except np.linalg.LinAlgError:
        detail = "The terms are collinear and the penalty is too weak to settle them. Raise alpha."
        raise InvalidInputError("singular", detail) from None
    if not (model.sales and selection.roles.label):
        return model
    labels = selection.table.texts(raw.names.index(selection.roles.label), model.sales.row_numbers)
    return replace(model, sales=model.sales.model_copy(update={"labels": tuple(labels)}))


def load_settled(
    raw: RawTable, options: TrainOptions, selection: Selection
) -> tuple[Dataset, TrainOptions]:
    """The dataset, and the options with `auto` settled."""
    settled = options.with_defaults()
    dataset = load_dataset(selection, settled)
    if options.auto is None and settled.auto and not is_worth_searching(dataset):
        settled = settled.model_copy(update={"auto": False})
        if dataset.schema.free_text:
            dataset = load_dataset(select(raw, settled), settled)
    return dataset, settled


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

    reach("comparing sales", 0.8)
    line, is_plain = report.linear_model(fitted, config), fitted.regression.design is design
    fitted, line, auto, sales, warnings = finish(
        dataset, fitted, line, auto, keep_sales=config.keep_sales
    )

    reach("checking", 0.95)
    warnings += tuple(diagnostics.diagnose(plain, folds.whole, sample, fitted, config))
    summary = report.summary(fitted, line, config, unusable, auto, list(warnings))
    moments = None
    if is_plain or not (sales and line.errors):
        # Through its stored form, so that a model is the same before and after being stored.
        moments = unpack(pack(fitted.moments.without_target()), line)
    if config.keep_estimates and not sales:
        sales = held_out_sales(dataset, fitted)
    plots = plot_data(fitted, line, sample)
    if not config.keep_points:
        plots = plots.model_copy(update={"points": None})
    return Model(summary, line, report.history(fitted, line), plots, moments, sales)
