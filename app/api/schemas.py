"""The shapes of requests and responses that belong to HTTP alone, and their parsing."""

from collections.abc import Sequence
from typing import Any

import orjson
from pydantic import BaseModel, ConfigDict, Field, SkipValidation, ValidationError, field_validator

from pricefit.errors import InvalidInputError, Notice, TooLargeError, clip
from pricefit.features.inputs import Value
from pricefit.model.answers import Quote, RowPrediction
from pricefit.model.covariance.coefficients import Coefficient
from pricefit.model.summary import Effect
from pricefit.options.pricing import WHICH_MODEL, QuoteOptions
from pricefit.options.reading import MAX_CELL_LENGTH

MOST_BATCH_ROWS = 100_000


class QueryOptions(QuoteOptions):
    """The names in a prediction's query that are not features."""

    model_id: str | None = Field(None, description=WHICH_MODEL)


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


class Prediction(Quote):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "model_id": "3f9c2a7be01d4c58",
                    "target": "price",
                    "prediction": 474846.36,
                    "interval": {"lower": 361500.0, "upper": 588200.0, "level": 0.9},
                    "fsd": 0.143,
                    "warnings": [],
                }
            ]
        }
    )


class Predictions(BaseModel):
    model_id: str
    target: str
    predictions: list[RowPrediction]
    warnings: list[Notice] = Field(description="About the request as a whole.")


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


def parse_json[Body: BaseModel](kind: type[Body], body: bytes) -> Body:
    try:
        return kind.model_validate(orjson.loads(body))
    except orjson.JSONDecodeError as error:
        if "memory" in error.msg:
            raise MemoryError from None
        near = clip(body[max(error.pos - 30, 0) : error.pos + 10].decode(errors="replace"))
        detail = f"The body is not JSON with finite numbers: {error.msg}, near {near}"
        raise InvalidInputError("invalid_request", detail) from None
    except ValidationError as error:
        raise invalid_request(error.errors(include_input=False)) from None


def invalid_request(errors: Sequence[Any]) -> InvalidInputError:
    """The first of pydantic's errors, without the input that it would echo."""
    path = [part for part in errors[0]["loc"] if part not in ("query", "path", "body")]
    where = clip(".".join(map(str, path[:3]))) or "The body"
    return InvalidInputError("invalid_request", f"{where}: {clip(errors[0]['msg'], 200)}.")


def check_length(name: str, value: object, where: str = "") -> None:
    if len(name) > MAX_CELL_LENGTH or (isinstance(value, str) and len(value) > MAX_CELL_LENGTH):
        detail = f"{where}{clip(name)}={clip(value)} is longer than {MAX_CELL_LENGTH:,} characters."
        raise TooLargeError("cell_too_long", detail)
