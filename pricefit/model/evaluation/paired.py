"""Whether one model's errors are smaller than another's on the same rows."""

from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from pricefit.core.arrays import Floats

SIGNIFICANCE = 0.05
# Errors that agree to this many decimals differ by rounding alone.
DECIMALS = 9


class Comparison(BaseModel):
    """On the rows that both models can estimate."""

    model_id: str = Field(description="The other model.")
    rows: int
    mdape: float | None = Field(description="The other model's.")
    own_mdape: float | None = Field(description="The evaluated model's.")
    p_value: float | None = Field(description="Of Wilcoxon's signed-rank test, two-sided.")
    verdict: Literal["better", "worse", "unclear"] = Field(description="Of the evaluated model.")


def compare(prices: Floats, own: Floats, other: Floats, other_id: str) -> Comparison:
    """The test is of ranks, so that a few wild prices cannot decide it."""
    from scipy.stats import wilcoxon  # Slow to import, and needed nowhere else.

    errors = np.abs(np.array([own, other])[:, prices != 0] / prices[prices != 0] - 1)
    errors = errors[:, np.isfinite(errors).all(axis=0)]
    own_mdape, mdape = np.median(errors, axis=1) if errors.size else np.array([None, None])
    gains = np.round(errors[1] - errors[0], DECIMALS)
    verdict: Literal["better", "worse", "unclear"] = "unclear"
    p_value = None
    if gains.any():
        p_better = wilcoxon(gains, alternative="greater", method="asymptotic").pvalue
        p_worse = wilcoxon(gains, alternative="less", method="asymptotic").pvalue
        p_value = 2 * min(p_better, p_worse)
        # The verdict must not contradict the two medians beside it.
        if p_value < SIGNIFICANCE and (p_better < p_worse) == (own_mdape < mdape):
            verdict = "better" if p_better < p_worse else "worse"
    return Comparison(
        model_id=other_id,
        rows=len(gains),
        mdape=mdape,
        own_mdape=own_mdape,
        p_value=p_value,
        verdict=verdict,
    )
