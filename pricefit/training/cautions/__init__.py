"""What someone should know before trusting a model. Each warning quotes the option to use."""

from pricefit.errors import Notice
from pricefit.model.line import Line
from pricefit.options.training import TrainOptions
from pricefit.training.cautions.fit import fit_cautions
from pricefit.training.cautions.leaks import leaks
from pricefit.training.cautions.outliers import outliers
from pricefit.training.cautions.table import reading_notices, table_cautions
from pricefit.training.preparation import Prepared
from pricefit.training.solving import Solution

__all__ = ["cautions", "data_cautions", "reading_notices"]


def data_cautions(prepared: Prepared) -> list[Notice]:
    """Those that need no fit."""
    return [*reading_notices(prepared.selection), *table_cautions(prepared), *leaks(prepared)]


def cautions(
    prepared: Prepared, solution: Solution, options: TrainOptions, line: Line
) -> list[Notice]:
    return [
        *data_cautions(prepared),
        *outliers(prepared, solution),
        *fit_cautions(prepared, solution, options, line),
    ]
