"""The training options, defined once for every interface."""

import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from pricefit.errors import InvalidInputError, clip
from pricefit.options.forms import WHERE, FileOptions, conflict

MAX_DEGREE = 10
USUAL_ITERATIONS = 100_000
ITERATION_LIMIT = 1_000_000
# These describe the line. The automatic search chooses those that are not given.
LINE_OPTIONS = frozenset(
    {"solver", "learning_rate", "max_iterations", "tolerance", "standardize", "init"}
    | {"fit_intercept", "degree", "penalty", "alpha", "l1_ratio", "loss", "log_target"}
    | {"std_errors"}
)
Weight = Annotated[float, Field(ge=-1e100, le=1e100)]


def check_alias(name: str) -> str:
    """An alias goes in paths, where it must not be taken for an id or for /models/import."""
    if re.fullmatch(r"(?![0-9a-f]{16}$|import$)[A-Za-z0-9][A-Za-z0-9._-]{0,63}", name):
        return name
    raise InvalidInputError(
        "invalid_alias",
        f"'{clip(name)}' cannot be an alias. Use up to 64 letters, digits, dots, dashes and "
        "underscores, starting with a letter or digit and not looking like an id.",
    )


class TrainOptions(FileOptions):
    target: str | None = Field(
        None,
        description="The column to predict. Default: the one named price, or else the only "
        "number column with price in its name.",
    )
    features: list[str] = Field([], description="Columns to use. Default: every usable one.")
    exclude: list[str] = Field([], description="Columns to leave out.")
    categorical: list[str] = Field([], description="Columns to read as categories.")
    numeric: list[str] = Field([], description="Columns to read as numbers.")
    where: list[str] = Field([], description=WHERE)
    drop_duplicates: bool = Field(
        False,
        description="Keep one of the rows that agree in their ids and every column used.",
    )
    weight: str | None = Field(
        None, description="A column of row weights. Only their ratios matter; 0 leaves a row out."
    )
    label: str | None = Field(
        None, description="A column, such as an address, that names each kept sale. No feature."
    )
    increasing: list[str] = Field([], description="Numbers that may only raise the price.")
    decreasing: list[str] = Field([], description="Numbers that may only lower the price.")
    order: list[str] = Field(
        [], description="Levels along which the price never falls, as in quality:poor<fair<good."
    )
    min_level_rows: int | None = Field(
        None,
        ge=1,
        le=2**53,
        description="Levels with fewer rows are pooled. Default: 10, or 1% of the rows if less.",
    )
    solver: Literal["gradient_descent", "normal_equation"] = Field(
        "gradient_descent", description="How the cost is minimised."
    )
    learning_rate: float | None = Field(
        None,
        gt=0,
        description="Textbook batch descent at this rate. Default: steps are chosen for you.",
    )
    max_iterations: int = Field(
        USUAL_ITERATIONS, ge=0, le=ITERATION_LIMIT, description="The most steps to take."
    )
    tolerance: float | None = Field(
        None,
        ge=0,
        lt=1,
        description="Stop once the gradient is this share of its length at zero weights. "
        "0 takes exactly max_iterations steps.",
    )
    standardize: bool = Field(
        True, description="Whether descent and penalties see standardised columns."
    )
    init: Literal["zeros", "random"] | list[Weight] = Field(
        "zeros", description="Where descent starts: zeros, random, or theta, intercept first."
    )
    seed: int = Field(0, ge=0, lt=2**63, description="Seeds the folds and init=random.")
    fit_intercept: bool = Field(True, description="False fits a line through the origin.")
    degree: int = Field(1, ge=1, le=MAX_DEGREE, description="Powers of each number to include.")
    penalty: Literal["none", "ridge", "lasso", "elastic_net"] = Field(
        "none", description="Shrinks the weights; lasso sets some to exactly zero."
    )
    alpha: float | None = Field(
        None, ge=0, le=1e100, description="The penalty's strength. Default: cross-validated."
    )
    l1_ratio: float | None = Field(
        None, ge=0, le=1, description="The lasso's share of an elastic net. Default: 0.5."
    )
    loss: Literal["squared", "huber"] = Field(
        "squared", description="Huber's loss keeps a mistyped price from bending the fit."
    )
    std_errors: Literal["classical", "robust"] = Field(
        "classical", description="Robust (HC3) standard errors allow for errors of unequal size."
    )
    auto: bool | None = Field(
        None,
        description="Search for the most accurate model; false is the plain line. Default: search, "
        "unless there is one feature, under 200 rows, or an option that describes the line.",
    )
    keep_sales: bool | None = Field(
        None,
        description="Keep up to 100,000 sales in the model, as comparables. Default: true, unless "
        "the plain line was asked for. False stores no row, so the charts have no points.",
    )
    log_target: bool = Field(False, description="Fit the log of the price.")
    allow_negative: bool | None = Field(
        None, description="Serve negative prices. Default: only if training saw one."
    )
    folds: int = Field(5, ge=0, le=20, description="Folds of cross-validation; 0 for none.")
    group: str | None = Field(
        None,
        description="Rows with one value in this column stay in one fold. Default: an id whose "
        "rows share a price, if there is one.",
    )
    time_column: str | None = Field(
        None, description="Validate by predicting later rows from earlier ones, by this column."
    )
    alias: str | None = Field(None, description="Point this alias at the new model.")
    name: str | None = Field(
        None, max_length=200, description="Shown in lists. Default: the file's name."
    )
    like: str | None = Field(None, description="A model or alias whose options are the defaults.")
    promote: Literal["always", "if_better"] = Field(
        "always",
        description="if_better moves the alias only if the new model beats the one it points at, "
        "on sales that neither was fitted on.",
    )

    @field_validator("alias")
    @classmethod
    def _usable_alias(cls, alias: str | None) -> str | None:
        return None if alias is None else check_alias(alias)

    @field_validator("init", mode="before")
    @classmethod
    def _read_init(cls, init: Any) -> Any:
        text = (
            ",".join(map(str, init))
            if isinstance(init, Iterable) and not isinstance(init, str)
            else str(init)
        )
        if text in ("zeros", "random"):
            return text
        try:
            return [float(number) for number in text.strip("[] ").split(",")]
        except ValueError:
            raise ValueError("give zeros, random, or numbers such as 0,1.5") from None

    @field_validator("folds")
    @classmethod
    def _needs_two_folds(cls, folds: int) -> int:
        if folds == 1:
            raise ValueError("validation needs at least 2 folds; 0 turns it off")
        return folds

    @model_validator(mode="after")
    def _agree(self) -> Self:
        if self.like:  # they are checked once that model's options are among them
            return self
        exact = self.solver == "normal_equation"
        if self.alpha is not None and self.penalty == "none":
            raise conflict(
                "alpha is the strength of a penalty, and none is set. For the size of a descent "
                "step, which tutorials call alpha, use learning_rate; otherwise add penalty=."
            )
        if self.l1_ratio is not None and self.penalty != "elastic_net":
            raise conflict("l1_ratio only applies to penalty=elastic_net. Drop one of them.")
        if exact and self.learning_rate is not None:
            raise conflict("solver=normal_equation takes no learning_rate. Drop one of them.")
        if exact and self.lasso_share:
            raise conflict(f"penalty={self.penalty} has no normal equation. Drop solver=.")
        if self.increasing or self.decreasing or self.order:
            if exact or self.std_errors == "robust":
                other = "solver=normal_equation" if exact else "std_errors"
                raise conflict(f"{other} cannot keep to increasing, decreasing or order. Drop it.")
            if self.degree > 1 and (self.increasing or self.decreasing):
                raise conflict(
                    "Powers can turn back, so degree rules out increasing and decreasing."
                )
        if self.std_errors == "robust" and (
            self.auto or self.penalty != "none" or self.loss != "squared"
        ):
            raise conflict(
                "Only plain least squares has standard errors. Drop std_errors, or else auto, "
                "penalty and loss."
            )
        if self.time_column is not None and not self.folds:
            raise conflict("time_column orders the folds, and folds=0 has none. Drop one of them.")
        if self.promote == "if_better" and not self.folds:
            raise conflict("promote=if_better judges by held-out rows, and folds=0 has none.")
        if self.log_target and self.allow_negative:
            raise conflict("log_target never gives a negative price. Drop allow_negative.")
        if self.auto and not isinstance(self.init, str):
            raise conflict("auto chooses the terms, so init cannot give their weights. Drop one.")
        return self

    def with_defaults(self) -> Self:
        """With `auto` and `keep_sales` as the options alone decide them."""
        auto = not LINE_OPTIONS & self.given if self.auto is None else self.auto
        # A plain line leaves it unset: false would also take the points from its charts.
        keep_sales = (auto or None) if self.keep_sales is None else self.keep_sales
        return self.model_copy(update={"auto": auto, "keep_sales": keep_sales})

    @property
    def given(self) -> set[str]:
        """The options that the caller set, even to their defaults."""
        return self.model_fields_set

    @property
    def lasso_share(self) -> float:
        if self.penalty == "elastic_net":
            return 0.5 if self.l1_ratio is None else self.l1_ratio
        return float(self.penalty == "lasso")
