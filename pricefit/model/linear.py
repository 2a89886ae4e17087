"""All that prediction needs to know, as data."""

from functools import cached_property
from itertools import compress
from typing import Any, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, model_validator
from scipy import sparse

from pricefit.core.arrays import Floats, Mask
from pricefit.core.moments import Moments
from pricefit.features.columns import Feature
from pricefit.features.design import MAX_TERMS, Design
from pricefit.features.scores import Score
from pricefit.features.terms import AnyKind
from pricefit.frozen import Frozen
from pricefit.model.automatic.similarity import Similarity
from pricefit.model.automatic.uncertainty import ErrorModel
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
    term_sds: tuple[NonNegativeFloat, ...] = ()
    main_effects: tuple[float, ...] = Field(
        (), description="If there are interactions: the nearest weights that do without them."
    )
    spreads: tuple[NonNegativeFloat, ...] = Field(
        (), description="By feature, the standard deviation of its effect."
    )
    errors: ErrorModel | None = None
    similarity: Similarity | None = None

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

    @cached_property
    def typical(self) -> float:
        """The mean estimate of the training rows, on the scale of the fit."""
        return self.theta[0] + float(np.dot(self.theta[1:], self.term_means))

    @cached_property
    def effect_weights(self) -> sparse.csr_array:
        """The weights (terms × factors) that give each factor's effect."""
        weights = np.array(self.main_effects or self.theta[1:])
        return self.design.factor_shares.multiply(weights[:, None]).tocsr()

    def as_target(self, prices: Floats) -> Floats:
        if not self.log_target:
            return prices
        return np.log(np.maximum(prices, np.min(prices[prices > 0], initial=1e100)))

    def ridge(self, known: Mask, moments: Moments) -> Floats | float:
        """How far to distrust the covariance of the known terms when guessing the others."""
        if self.penalties:
            return np.array(self.penalties)[known] / moments.squares[known].clip(1e-9)
        # Past half as many terms as rows, a penalised model's covariance is mostly noise.
        return 0.0 if self.least_squares else max(known.sum() / self.rows - 0.5, 0.0)

    def changed(self, **fields: Any) -> Self:
        """Unchecked, and with the same design."""
        changed = self.model_copy(update=fields)
        vars(changed).pop("effect_weights", None)
        return changed

    def with_spreads(self, moments: Moments) -> Self:
        """With the figures that come from the terms' moments, which need not be kept."""
        weights = self.effect_weights
        variances = np.abs(weights.T.multiply(moments.times(weights.T)).sum(axis=1))
        spreads = np.sqrt(variances / self.rows)[self.design.factor_of]
        return self.changed(term_sds=tuple(moments.sd.tolist()), spreads=tuple(spreads.tolist()))

    @model_validator(mode="after")
    def _fits_its_design(self) -> Self:
        if len({name_key(feature.name) for feature in self.features}) < len(self.features):
            raise ValueError("two features have the same name")
        try:
            terms = len(self.design.terms)
        except LookupError, ArithmeticError:
            raise ValueError("the terms do not fit the features") from None
        for name in ("penalties", "term_sds", "main_effects"):
            if len(getattr(self, name)) not in (0, terms):
                raise ValueError(f"{name} must cover the design's {terms} terms, or none")
        if not terms or {len(self.theta) - 1, len(self.kept), len(self.term_means)} != {terms}:
            raise ValueError(f"theta, kept and term_means must cover the design's {terms} terms")
        if len(self.robust_errors) not in (0, len(self.theta)):
            raise ValueError("robust_errors must cover theta, or be empty")
        compared = self.similarity.dimensions.categories if self.similarity else ()
        if len(set(compared)) < len(compared):
            raise ValueError("similarity names a category twice")
        if sorted(self.error_quantiles) != list(self.error_quantiles):
            raise ValueError("error_quantiles must rise")
        return self
