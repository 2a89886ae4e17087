"""What a model says about itself."""

from collections.abc import Mapping
from enum import StrEnum
from math import isfinite
from typing import Literal, Self

from pydantic import AwareDatetime, Field, JsonValue, model_validator

from pricefit.errors import Notice
from pricefit.frozen import Frozen


class FeatureSummary(Frozen):
    name: str
    type: Literal["number", "category", "date"]
    min: float | str | None = Field(None, description="The lowest value in training.")
    max: float | str | None = Field(None, description="The highest value in training.")
    levels: list[str] | None = Field(None, description="A category's levels, reference first.")


class Reason(StrEnum):
    """The first words of those reasons for dropping a column that other code acts on."""

    EXCLUDED = "in exclude="
    NOT_CHOSEN = "not in features="
    WEIGHT = "the rows' weights"
    ONE_CELL = "filled in one row only"
    ROW_ID = "a row id"
    CODE = "an id or a phone number, not a quantity"
    GROUP = "the rows' groups"
    LABEL = "the sales' labels"
    LEAK = "made from the price"
    FREE_TEXT = "free text"
    REDUNDANT = "redundant: an exact combination of earlier terms"


class Dropped(Frozen):
    """A column, or one term of a column, that the model does not use."""

    name: str
    reason: str


class Theta(Frozen):
    """The line, in the file's units: price = intercept + Σ weight × term."""

    intercept: float
    weights: dict[str, float]


class Errors(Frozen):
    """How far estimates are from prices, in the price's units. Undefined figures are null."""

    mse: float | None
    rmse: float | None
    mae: float | None
    r2: float | None
    mdape: float | None = Field(description="The median of |estimate/price − 1|.")
    within_10: float | None = Field(description="The fraction of estimates within 10%.")
    within_20: float | None = Field(description="The fraction of estimates within 20%.")

    @classmethod
    def of(cls, figures: Mapping[str, float | None]) -> Self:
        """A figure that overflowed is as undefined as one that is None."""
        return cls.model_validate(
            {key: x if x is not None and isfinite(x) else None for key, x in figures.items()}
        )


class TrainingErrors(Errors):
    cost: float | None = Field(description="The cost J that the solver minimised.")
    adjusted_r2: float | None
    f_statistic: float | None
    f_p_value: float | None


class PriceBand(Frozen):
    """A fifth of the rows, by value: the mean of price and estimate, which favours neither."""

    lower: float
    upper: float
    rows: int
    mdape: float
    median_ratio: float


class RatioStudy(Frozen):
    """The assessors' measures of r = estimate/price, whose median is m."""

    median_ratio: float = Field(description="m. Usually asked to lie in 0.90–1.10.")
    cod: float = Field(description="100·mean|r − m|/m. For homes, usually 5–15.")
    prd: float = Field(description="The mean of r over Σestimate/Σprice. Usually 0.98–1.03.")
    prb: float | None = Field(description="The change in r as value doubles. Usually within ±0.05.")
    bands: list[PriceBand]


class HeldOutErrors(Errors):
    ratio_study: RatioStudy | None = Field(None, description="Null unless every price is positive.")


class Metrics(Frozen):
    train: TrainingErrors
    validation: HeldOutErrors | None = Field(
        description="On rows that the fit did not see. Null with folds=0 or too few rows."
    )


class SolverReport(Frozen):
    name: Literal["gradient_descent", "normal_equation"]
    iterations: int
    converged: bool


class AutoReport(Frozen):
    """What the automatic search kept."""

    chosen: list[str] = Field(description="Parts that validation confirmed; none for a plain line.")
    rejected: list[str]
    validation: Errors | None = Field(description="The chosen model's errors on held-out rows.")
    plain_line: Errors | None = Field(description="The plain line's, on the same rows.")


class Promotion(Frozen):
    """How promote=if_better ended. Both errors are on `rows` sales that neither fit saw."""

    promoted: bool
    reason: str
    against: str | None = Field(None, description="The id of the model that was live.")
    rows: int = 0
    mdape: float | None = Field(None, description="The new model's.")
    against_mdape: float | None = Field(None, description="That of the model that was live.")


class Summary(Frozen):
    """A trained model."""

    id: str
    name: str | None = None
    source: list[str] = Field([], description="The names of the files that it was trained on.")
    created_at: AwareDatetime = Field(description="When it was trained, or imported.")
    trained_at: AwareDatetime = Field(default_factory=lambda fields: fields["created_at"])
    target: str
    rows: int
    rows_skipped: int = Field(description="Rows with no readable price.")
    rows_filtered: int = Field(
        description="Rows left out by `where`, `drop_duplicates` or a zero weight."
    )
    features: list[FeatureSummary]
    dropped: list[Dropped]
    theta: Theta
    metrics: Metrics
    solver: SolverReport
    options: dict[str, JsonValue] = Field(description="The values actually used.")
    auto: AutoReport | None
    warnings: list[Notice]
    synthetic: bool = Field(False, description="Whether it was trained on the bundled example.")
    promotion: Promotion | None = None


class ModelPage(Frozen):
    models: list[Summary] = Field(description="Newest first.")
    total: int


class PenaltyPath(Frozen):
    """The cross-validated mean squared error of each alpha that was tried."""

    alpha: list[float]
    mse: list[float]


class Effect(Frozen):
    """How the price moves with one feature, in the target's units, from the typical price."""

    feature: str
    type: Literal["number", "category", "date", "location"]
    values: list[float] | list[str] = Field(description="Points on the curve, or the levels.")
    effect: list[float]
    spread: float = Field(description="The standard deviation of the effect over the data.")


class Points(Frozen):
    """A bounded sample of training rows, for pictures.

    Estimates are held-out ones, except for a model of one number, where they lie on its line.
    """

    price: list[float] = Field(min_length=1)
    estimate: list[float]
    value: list[float] | None = Field(description="For a model of one number: that number.")

    @model_validator(mode="after")
    def _pair_up(self) -> Self:
        others = [self.estimate] if self.value is None else [self.estimate, self.value]
        if any(len(each) != len(self.price) for each in others):
            raise ValueError("the lists differ in length")
        return self


class Bowl(Frozen):
    """The cost of every line through one number x, on the scale of the fit.

    2·J(θ₀, θ₁) = (θ₀ + θ₁·x_mean − y_mean)² + θ₁²·x_variance − 2·θ₁·covariance + y_variance
    """

    x_mean: float
    y_mean: float
    x_variance: float
    y_variance: float
    covariance: float


class Period(Frozen):
    period: str = Field(
        pattern=r"^[0-9]{4}(-0[1-9]|-1[0-2]|-Q[1-4])?$",
        description="A month, a quarter or a year: 2024-05, 2024-Q2 or 2024.",
    )
    index: float
    rows: int


class PriceIndex(Frozen):
    """The price of a like-for-like item over time, the first period being 100."""

    periods: list[Period]


class PlotData(Frozen):
    points: Points | None = Field(description="Null if the model was to store no row.")
    bowl: Bowl | None = Field(description="For an unpenalised line with one term.")
    effects: list[Effect] | None = Field(None, description="Stored by format 1 only.")
    index: list[Period] = Field([], description="For a model with a date.")
    gaps: dict[str, float] = Field(
        {}, description="For a number whose lowest value lies far below the others: the next one."
    )


class History(Frozen):
    """The cost before the first step and after each one; long runs are thinned."""

    cost: list[float]
    iteration: list[int]
    theta: list[list[float]] | None = Field(
        description="For models of up to ten terms: the intercept, then the weights."
    )
    penalty_path: PenaltyPath | None = Field(description="If validation chose alpha.")
