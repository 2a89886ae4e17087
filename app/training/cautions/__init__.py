"""What someone should know before trusting a model. Each warning quotes the option to use."""

from app.errors import Notice
from app.model.line import Line
from app.options.training import TrainOptions
from app.training.cautions.fit import fit_cautions
from app.training.cautions.leaks import leaks
from app.training.cautions.outliers import outliers
from app.training.cautions.table import reading_notices, table_cautions
from app.training.preparation import Prepared
from app.training.solving import Solution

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
