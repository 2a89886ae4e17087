"""The options for a file to be priced or scored."""

from pydantic import Field

from pricefit.options.forms import WHERE, FileOptions

USUAL_LEVEL = 0.9
WHICH_MODEL = "An id or alias. Default: the alias `default`, else the newest model."
SEARCH = "Part of a name, source, target or alias, or the start of an id."
SINCE = "Trained on or after this date or time."
UNTIL = "Trained on or before this date or time."


class IntervalOptions(FileOptions):
    interval_level: float = Field(
        USUAL_LEVEL, gt=0, lt=1, description="The share of prices that an interval should hold."
    )


class EvaluationOptions(IntervalOptions):
    where: list[str] = Field([], description=WHERE)
    by: list[str] = Field(
        [],
        max_length=20,
        description="Columns to group the errors by. A number is cut into fifths.",
    )
    against: str | None = Field(None, description="A model to compare with, on the same rows.")


class PricingOptions(IntervalOptions):
    model_id: str | None = Field(None, description=WHICH_MODEL)
