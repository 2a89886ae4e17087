"""pricefit as a scikit-learn regressor. It needs the extra [sklearn]."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from pricefit.core.arrays import Floats
from pricefit.errors import InvalidInputError
from pricefit.interface import train
from pricefit.model.files import estimates
from pricefit.options.reading import ReadOptions
from pricefit.tables import open_frame

TARGET, WEIGHT = "(price)", "(weight)"


class PriceRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """The parameters are pricefit's training options, None leaving one unset.

    `options` holds any of the others, and `alpha` alone means a ridge. A data frame may have
    text, dates and blanks; an array's columns are called x0, x1 and so on.
    After `fit`, `model_` is the `pricefit.Model`.
    """

    def __init__(
        self,
        *,
        auto: bool | None = None,
        log_target: bool | None = None,
        loss: str | None = None,
        degree: int | None = None,
        penalty: str | None = None,
        alpha: float | None = None,
        l1_ratio: float | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.auto = auto
        self.log_target = log_target
        self.loss = loss
        self.degree = degree
        self.penalty = penalty
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.options = options

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:  # noqa: N803
        added = {TARGET: validate_data(self, y=y, y_numeric=True).astype(float)}
        table, options = self._as_frame(X, reset=True), self.get_params(deep=False)
        options |= options.pop("options") or {}
        if options["alpha"] is not None:
            options["penalty"] = options["penalty"] or "ridge"
        if sample_weight is not None:
            added[WEIGHT] = check_array(sample_weight, ensure_2d=False, dtype=float)
            options["weight"] = WEIGHT
        if any(values.shape != (len(table),) for values in added.values()):
            raise ValueError("y and sample_weight must have one value for each row of X.")
        is_polars = isinstance(table, pl.DataFrame)
        table = table.with_columns(**added) if is_polars else table.assign(**added)
        try:
            self.model_ = train(table, TARGET, **options)
        except InvalidInputError as error:
            raise ValueError(error.detail) from error
        return self

    def predict(self, X: Any) -> Floats:  # noqa: N803
        """An estimate for every row, even one that `model_` would refuse as a negative price."""
        check_is_fitted(self)
        return estimates(self.model_, open_frame(self._as_frame(X, reset=False), ReadOptions()))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _as_frame(self, table: Any, *, reset: bool) -> Any:
        is_frame = hasattr(table, "columns")
        table = validate_data(
            self,
            table,
            reset=reset,
            skip_check_array=is_frame,
            ensure_all_finite="allow-nan",
            ensure_min_samples=1 + reset,
        )
        names = list(getattr(self, "feature_names_in_", ()))
        names = names or [f"x{at}" for at in range(self.n_features_in_)]
        if not is_frame:
            return pl.DataFrame(np.asarray(table, float), names, orient="row")
        return table if isinstance(table, pl.DataFrame) else table.set_axis(names, axis=1)
