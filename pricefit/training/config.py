"""The options resolved: what to fit, with nothing left that depends on which ones were set."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np

from pricefit.core.fitting import Method
from pricefit.options.training import LINE_OPTIONS, TrainOptions

Loss = Literal["squared", "huber"]
# Setting any of these rules out the search's own ridge for each group of terms.
OWN_METHOD = {"penalty", "learning_rate", "max_iterations", "tolerance", "standardize"}
OWN_METHOD |= {"fit_intercept"}


@dataclass(frozen=True)
class Search:
    """What the automatic search may choose."""

    transform: bool
    losses: tuple[Loss, ...]
    curves: bool
    penalty: bool
    group_penalties: bool


@dataclass(frozen=True)
class FitConfig:
    """With `tune_alpha`, cross-validation replaces the method's alpha.

    `keep_estimates` gives the model sales in any case, for their held-out estimates alone.
    `recorded` are the options as the model reports them.
    """

    method: Method
    tune_alpha: bool
    loss: Loss
    log_target: bool
    degree: int
    min_level_rows: int | None
    allow_negative: bool | None
    validate: bool
    keep_sales: bool
    keep_points: bool
    keep_estimates: bool
    robust_errors: bool
    search: Search | None
    recorded: dict[str, Any]

    @classmethod
    def of(cls, options: TrainOptions) -> Self:
        given, recorded = options.given, options.model_dump(mode="json")
        search = None
        if options.auto:
            recorded |= dict.fromkeys(LINE_OPTIONS - given)
            search = Search(
                transform="log_target" not in given and not options.allow_negative,
                losses=(options.loss,) if "loss" in given else ("squared", "huber"),
                curves="degree" not in given,
                penalty="penalty" not in given,
                group_penalties=not OWN_METHOD & given,
            )
        if options.penalty == "elastic_net":
            recorded["l1_ratio"] = options.lasso_share
        return cls(
            method=_method(options),
            tune_alpha=options.penalty != "none" and options.alpha is None,
            loss=options.loss,
            log_target=options.log_target,
            degree=options.degree,
            min_level_rows=options.min_level_rows,
            allow_negative=options.allow_negative,
            keep_sales=bool(options.keep_sales),
            keep_points=options.keep_sales is not False,
            keep_estimates=options.promote == "if_better",
            validate=options.folds > 0,
            robust_errors=options.std_errors == "robust",
            search=search,
            recorded=recorded,
        )

    @property
    def penalised(self) -> bool:
        return self.tune_alpha or self.method.alpha > 0

    def changed(self, **changes: Any) -> Self:
        return replace(self, **changes)


def _method(options: TrainOptions) -> Method:
    method = Method(
        intercept=options.fit_intercept,
        standardize=options.standardize,
        alpha=options.alpha or 0.0,
        l1_ratio=options.lasso_share,
        seed=options.seed,
    )
    if options.solver == "normal_equation":
        return replace(method, normal_equation=True)
    init = options.init
    return replace(
        method,
        learning_rate=options.learning_rate,
        max_iterations=options.max_iterations,
        tolerance=options.tolerance,
        start=init if isinstance(init, str) else np.append([0.0] * (not method.intercept), init),
    )
