"""All that prediction needs to know, as data."""

from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np
from pydantic import Field, NonNegativeFloat, model_validator

from pricefit.core.arrays import Mask
from pricefit.features.columns import Feature, Frozen
from pricefit.features.design import MAX_TERMS, Design
from pricefit.features.scores import Score
from pricefit.features.terms import AnyKind
from pricefit.tables import NumberFormat, name_key


class LinearModel(Frozen):
    """A fitted line on the design's own, centred terms."""

    features: tuple[Feature, ...] = Field(min_length=1, max_length=MAX_TERMS)
    scores: tuple[Score, ...]
    terms: tuple[AnyKind, ...] = Field(max_length=20, description="The kinds of term, in order.")
    target_format: NumberFormat
    log_target: bool
    allow_negative: bool
    fit_intercept: bool
    theta: tuple[float, ...] = Field(description="The intercept, then a weight for each term.")
    kept: tuple[bool, ...] = Field(description="False for terms that were redundant.")
    term_means: tuple[float, ...]
    penalties: tuple[NonNegativeFloat, ...] = Field(description="Each term's own ridge, if any.")
    rows: int = Field(ge=1, le=2**53)
    rss: NonNegativeFloat = Field(description="On the scale of the fit: log price, if logged.")
    least_squares: bool = Field(description="Whether theta is the unpenalised optimum.")
    error_quantiles: tuple[NonNegativeFloat, ...] = Field(
        description="Sizes of out-of-fold errors, on the scale of the fit: m of them, at the "
        "probabilities 1/(m+1) … m/(m+1). Empty where Student's t gives the intervals."
    )
    smearing: NonNegativeFloat = Field(description="The mean price over the median, if logged.")
    target_sd: NonNegativeFloat | None = Field(None, description="On the scale of the fit.")
    robust_errors: tuple[NonNegativeFloat | None, ...] = Field(
        (), description="If asked for: HC3 standard errors of theta in the file's units."
    )

    @cached_property
    def design(self) -> Design:
        return Design(self.features, self.terms, self.scores)

    @cached_property
    def needed(self) -> Mask:
        """By feature. One that others determine has no weight, but can stand in for them."""
        return self.design.features_in(np.array(self.kept))

    @property
    def needed_features(self) -> list[Feature]:
        return list(compress(self.design.features, self.needed))

    @model_validator(mode="after")
    def _fits_its_design(self) -> Self:
        if len({name_key(feature.name) for feature in self.features}) < len(self.features):
            raise ValueError("two features have the same name")
        try:
            terms = len(self.design.terms)
        except LookupError, ArithmeticError:
            raise ValueError("the terms do not fit the features") from None
        if len(self.penalties) not in (0, terms):
            raise ValueError(f"penalties must cover the design's {terms} terms, or none")
        if not terms or {len(self.theta) - 1, len(self.kept), len(self.term_means)} != {terms}:
            raise ValueError(f"theta, kept and term_means must cover the design's {terms} terms")
        if len(self.robust_errors) not in (0, len(self.theta)):
            raise ValueError("robust_errors must cover theta, or be empty")
        if sorted(self.error_quantiles) != list(self.error_quantiles):
            raise ValueError("error_quantiles must rise")
        return self
