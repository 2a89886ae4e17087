"""The training rows that a model keeps."""

from base64 import b64decode, b64encode
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, PlainSerializer, PlainValidator, WithJsonSchema, model_validator

from pricefit.core.arrays import Floats, Ints
from pricefit.features.columns import FIRST_DAY, LAST_DAY, iso_date
from pricefit.features.feature_set import FeatureSet
from pricefit.features.rows import Rows
from pricefit.frozen import Frozen
from pricefit.tables import words_in


def _reader(dtype: str) -> PlainValidator:
    def read(value: object) -> Any:
        if not isinstance(value, str | np.ndarray):
            raise ValueError("expected base64 text")
        packed = isinstance(value, str)
        return (
            np.frombuffer(b64decode(str(value)), dtype) if packed else np.ravel(value).astype(dtype)
        )

    return PlainValidator(read)


_WRITER = PlainSerializer(lambda array: b64encode(array.tobytes()).decode(), return_type=str)
_SCHEMA = WithJsonSchema({"type": "string", "contentEncoding": "base64"})
Doubles = Annotated[Floats, _reader("<f8"), _WRITER, _SCHEMA]
Integers = Annotated[Ints, _reader("<i4"), _WRITER, _SCHEMA]
# Weights average 1, and are summed in single precision.
HEAVIEST = 1e20


class Sales(Frozen):
    """Arrays are little-endian doubles or 32-bit integers, feature after feature."""

    row_numbers: Integers
    labels: tuple[str, ...] = Field((), description="From the `label` column, if there was one.")
    prices: Doubles
    estimates: Doubles = Field(description="Made without the sale's own fold; NaN if none was.")
    weights: Doubles
    numeric: Doubles = Field(description="Numbers, then dates as days since 1970. NaN is blank.")
    levels: tuple[tuple[str, ...], ...] = Field(description="Each category's values.")
    codes: Integers = Field(description="Positions in `levels`.")

    def __len__(self) -> int:
        return len(self.prices)

    def rows(self, features: FeatureSet) -> Rows:
        rows = features.unknown_rows(len(self))
        rows.numeric[:] = self.numeric.reshape(-1, len(self))
        columns = zip(self.levels, self.codes.reshape(-1, len(self)), strict=True)
        for at, (levels, picks) in enumerate(columns):
            codes = np.array([features.categories[at].codes(level) for level in levels])
            rows.codes[features.code_slices[at]] = codes[picks].T
        return rows

    def columns(self, features: FeatureSet, at: Ints) -> dict[str, list[float | str | None]]:
        """Each feature's values in some sales, as JSON would have them."""
        columns: list[list[Any]] = []
        numeric = self.numeric.reshape(-1, len(self))[:, at]
        for feature, values in zip(features.numeric, numeric, strict=True):
            show = iso_date if feature.type == "date" else float
            words = words_in(values, feature.format.words if feature.type == "number" else ())
            cells = zip(values.tolist(), words, strict=True)
            columns.append([show(value) if value == value else word for value, word in cells])
        codes = self.codes.reshape(-1, len(self))[:, at].tolist()
        for levels, picks in zip(self.levels, codes, strict=True):
            columns.append([levels[pick] or None for pick in picks])
        return dict(zip(features.position, columns, strict=True))

    def fit(self, features: FeatureSet) -> bool:
        sizes = len(self) * len(features.numeric), len(features.categories)
        days = self.numeric[len(self) * len(features.numbers) :]
        is_date = np.isnan(days) | ((days >= FIRST_DAY) & (days <= LAST_DAY))
        return (len(self.numeric), len(self.levels)) == sizes and bool(is_date.all())

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        lengths = {len(each) for each in (self.row_numbers, self.estimates, self.weights)}
        if not len(self) or lengths | {len(self.labels) or len(self)} != {len(self)}:
            raise ValueError("the sales' arrays differ in length")
        codes = self.codes.reshape(len(self.levels), len(self))
        if (codes < 0).any() or (codes.max(axis=1) >= list(map(len, self.levels))).any():
            raise ValueError("a code is not a position in levels")
        figures = self.prices, self.weights, np.nan_to_num(self.numeric, posinf=np.inf)
        if (
            not all(np.abs(each).max(initial=0) <= 1e100 for each in figures)
            or not 0 <= self.weights.min() <= self.weights.max() <= HEAVIEST
        ):
            raise ValueError("a price, weight or value is out of range")
        return self
