"""The functions that `import pricefit` offers."""

from pathlib import Path
from typing import Any

from pricefit.model.answers import Quote
from pricefit.model.model import Model
from pricefit.options.forms import conflict
from pricefit.options.inheriting import inherit
from pricefit.options.training import TrainOptions
from pricefit.progress import progress_bar
from pricefit.sources import Source, open_source, paths_of
from pricefit.training.origin import origin
from pricefit.training.succession import train_successor

__all__ = ["Model", "Quote", "load", "train"]


def train(
    table: Source,
    target: str | None = None,
    *,
    like: Model | str | Path | None = None,
    **options: Any,
) -> Model:
    """Fit a model to a path, a list of paths, or a pandas or polars frame.

    The options are those of `POST /train`, as Python values. `like` is a model, or a saved one,
    and is the model to beat with `promote="if_better"`.
    """
    earlier = load(like) if isinstance(like, str | Path) else like
    given = TrainOptions.of(target=target, like=earlier and earlier.summary.id, **options)
    if earlier:
        given = inherit(given, earlier.summary.options)
    elif given.promote == "if_better":
        raise conflict("promote=if_better needs the model to beat. Give it as like=.")
    with progress_bar():
        model = train_successor(open_source(table, given), given, earlier)
    return model.with_summary(**origin(map(str, paths_of(table)), given.name))


def load(path: str | Path) -> Model:
    """A model that `Model.save` or the service's export wrote, in this or an earlier release."""
    return Model.from_json(Path(path).read_bytes())
