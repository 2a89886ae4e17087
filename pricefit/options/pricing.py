"""The options for a file to be priced or scored."""

from pydantic import Field

from pricefit.options.forms import FileOptions

USUAL_LEVEL = 0.9
WHICH_MODEL = "An id or alias. Default: the alias `default`, else the newest model."


class EvaluationOptions(FileOptions):
    interval_level: float = Field(
        USUAL_LEVEL, gt=0, lt=1, description="The share of prices that an interval should hold."
    )


class PricingOptions(EvaluationOptions):
    model_id: str | None = Field(None, description=WHICH_MODEL)
