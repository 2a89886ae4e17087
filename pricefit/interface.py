"""The functions that `import pricefit` offers."""

from pathlib import Path
from typing import Any

from pricefit.model.answers import Quote
from pricefit.model.model import Model
from pricefit.options.training import TrainOptions
from pricefit.progress import progress_bar
from pricefit.sources import Source, open_source
from pricefit.training import pipeline

__all__ = ["Model", "Quote", "load", "train"]


def train(table: Source, target: str | None = None, **options: Any) -> Model:
    """Fit a model to a path, a list of paths, or a pandas or polars frame.

    The options are those of `POST /train`, as Python values.
    """
    given = TrainOptions.of(target=target, **options)
    with progress_bar():
        return pipeline.train(open_source(table, given), given)


def load(path: str | Path) -> Model:
    """A model that `Model.save` or the service's export wrote, in this or an earlier release."""
    return Model.from_json(Path(path).read_bytes())
