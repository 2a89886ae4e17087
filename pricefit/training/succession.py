"""Train a model that is to replace a live one."""

from dataclasses import replace

from pricefit.model.evaluation.promotion import judge
from pricefit.model.model import Model
from pricefit.model.summary import Promotion
from pricefit.options.training import TrainOptions
from pricefit.tables import RawTable
from pricefit.training.pipeline import train

UNOPPOSED = Promotion(promoted=True, reason="There was no live model to beat.")


def train_successor(raw: RawTable, options: TrainOptions, live: Model | None) -> Model:
    """With promote=if_better, the summary's `promotion` says whether it beats `live`."""
    model = judged = train(raw, options)
    if options.promote == "always":
        return model
    if live and options.time_column:
        # Its held-out estimates come from earlier periods alone, so they would know less than the
        # live model does, and always lose.
        judged = train(raw, options.model_copy(update={"time_column": None}))
    promotion = judge(judged, live, raw) if live else UNOPPOSED
    sales = model.sales if model.summary.options["keep_sales"] else None
    return replace(model, sales=sales).with_summary(promotion=promotion)
