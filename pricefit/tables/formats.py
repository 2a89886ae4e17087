"""How a column is written: learned in training, stored with the model, used to read requests."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from pricefit.options.reading import DateOrder, DecimalMark


class _Format(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class NumberFormat(_Format):
    type: Literal["number"] = "number"
    decimal: DecimalMark | None = Field(default=None, description="Null if the file showed none.")
    unit: str | None = Field(default=None, max_length=200, description="Such as `$` or `km`.")


class DateFormat(_Format):
    type: Literal["date"] = "date"
    order: DateOrder | None = Field(default=None, description="Null if the file showed none.")


class CategoryFormat(_Format):
    type: Literal["category"] = "category"


Format = Annotated[NumberFormat | DateFormat | CategoryFormat, Field(discriminator="type")]
