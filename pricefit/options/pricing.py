"""The options for a quote, and for a file to be priced or scored."""

from datetime import date
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from pricefit.options.forms import WHERE, FileOptions

USUAL_LEVEL = 0.9
MOST_COMPARABLES = 30
WHICH_MODEL = "An id or alias. Default: the alias `default`, else the newest model."
SEARCH = "Part of a name, source, target or alias, or the start of an id."
REPORT_BY = "Features to group the ratio study by. Default: the strongest of each type."
SINCE = "Trained on or after this date or time."
UNTIL = "Trained on or before this date or time."


Level = Annotated[
    float, Field(gt=0, lt=1, description="The share of prices that an interval should hold.")
]


class QuoteOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    interval_level: Level = USUAL_LEVEL
    explain: bool = Field(False, description="Add what each feature contributes to the price.")
    comparables: int = Field(
        0, ge=0, le=MOST_COMPARABLES, description="Add this many of the most similar sales."
    )


class IntervalOptions(FileOptions):
    interval_level: Level = USUAL_LEVEL


class EvaluationOptions(IntervalOptions):
    where: list[str] = Field([], description=WHERE)
    by: list[str] = Field(
        [],
        max_length=20,
        description="Columns to group the errors by. A number is cut into fifths.",
    )
    against: str | None = Field(None, description="A model to compare with, on the same rows.")


class TablePricingOptions(FileOptions, QuoteOptions):
    as_of: date | None = Field(
        None, description="Price every row at this date, such as 2025-01-01, whatever its own."
    )


class PricingOptions(TablePricingOptions):
    model_id: str | None = Field(None, description=WHICH_MODEL)
