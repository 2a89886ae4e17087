"""The shapes of requests and responses that belong to HTTP alone."""

from pydantic import BaseModel, ConfigDict, Field, SkipValidation, field_validator

from pricefit.errors import Notice
from pricefit.features.asking import Value
from pricefit.model.coefficients import Coefficient
from pricefit.model.summary import Effect
from pricefit.options.pricing import USUAL_LEVEL, WHICH_MODEL

MOST_BATCH_ROWS = 100_000


class QueryOptions(BaseModel):
    """The names in a prediction's query that are not features."""

    model_config = ConfigDict(extra="forbid")

    model_id: str | None = Field(None, description=WHICH_MODEL)
    interval_level: float = Field(
        USUAL_LEVEL, gt=0, lt=1, description="The share of prices that the interval should hold."
    )
    explain: bool = Field(False, description="Add what each feature contributes to the price.")


class Batch(QueryOptions):
    model_config = ConfigDict(json_schema_extra={"examples": [{"rows": [{"size": 3000}]}]})

    # Checking and copying each value here would take longer than pricing it.
    rows: list[SkipValidation[dict[str, Value]]] = Field(max_length=MOST_BATCH_ROWS)

    @field_validator("rows")
    @classmethod
    def _are_objects(cls, rows: list[object]) -> list[object]:
        if set(map(type, rows)) - {dict}:
            raise ValueError('each row must be an object, such as {"size": 3000}')
        return rows


class Interval(BaseModel):
    lower: float
    upper: float
    level: float


class Explanation(BaseModel):
    """The baseline and the contributions add up to the prediction."""

    baseline: float = Field(description="The price of the average training row.")
    contributions: dict[str, float]


class RowPrediction(BaseModel):
    prediction: float | None = Field(description="Null if refused; the first warning says why.")
    interval: Interval | None
    warnings: list[Notice]
    mean: float | None = Field(None, description="For log models, whose prediction is the median.")
    as_of: str | None = Field(None, description="For models with a date: the date priced.")
    explanation: Explanation | None = None


class Prediction(RowPrediction):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "model_id": "3f9c2a7be01d4c58",
                    "target": "price",
                    "prediction": 474846.36,
                    "interval": {"lower": 361500.0, "upper": 588200.0, "level": 0.9},
                    "warnings": [],
                }
            ]
        }
    )

    model_id: str
    target: str
    prediction: float


class Predictions(BaseModel):
    model_id: str
    target: str
    predictions: list[RowPrediction]


class Coefficients(BaseModel):
    coefficients: list[Coefficient]


class Effects(BaseModel):
    effects: list[Effect]


class AliasTarget(BaseModel):
    model_config = ConfigDict(extra="forbid")

    model_id: str


class Alias(BaseModel):
    name: str
    model_id: str


class Aliases(BaseModel):
    aliases: list[Alias]
