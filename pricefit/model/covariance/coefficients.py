"""Theta for people to read: in the file's units, with its uncertainty."""

import numpy as np
from pydantic import BaseModel, Field
from scipy.special import stdtr

from pricefit.core.arrays import Floats, Mask
from pricefit.core.inference import reduce_to
from pricefit.core.moments import Moments
from pricefit.model.intervals import student_quantile
from pricefit.model.linear import LinearModel
from pricefit.model.summary import Theta

USUAL_CONFIDENCE = 0.95


class Coefficient(BaseModel):
    """Inference is null unless the fit is the unpenalised least-squares optimum."""

    term: str
    estimate: float
    std_error: float | None = None
    t: float | None = None
    p_value: float | None = None
    lower: float | None = None
    upper: float | None = None
    standardized: float | None = Field(
        None, description="The weight × the term's standard deviation ÷ the target's."
    )
    importance: float | None = Field(
        None, description="The term's share of Σ |weight| × standard deviation."
    )


def shown_terms(line: LinearModel) -> Mask:
    """The kept terms, and any lower power that undoing the centring gives a weight."""
    return np.array(line.kept) | (line.design.in_file_units(np.array(line.theta))[1:] != 0)


def readable_theta(line: LinearModel) -> Theta:
    intercept, *weights = line.design.in_file_units(np.array(line.theta)).tolist()
    terms = zip(line.design.term_names, weights, shown_terms(line), strict=True)
    return Theta(intercept=intercept, weights={name: w for name, w, shown in terms if shown})


@np.errstate(all="ignore")
def coefficient_table(
    line: LinearModel, moments: Moments | None, level: float
) -> list[Coefficient]:
    theta = np.array(line.theta)
    estimate = line.design.in_file_units(theta)
    swing = np.abs(theta[1:]) * np.array(line.term_sds)
    columns = {"estimate": estimate, "importance": np.append(np.nan, swing / swing.sum())}
    if line.target_sd:
        columns["standardized"] = np.append(
            np.nan, theta[1:] * np.array(line.term_sds) / line.target_sd
        )

    freedom: float = line.rows - sum(line.kept) - line.fit_intercept
    if moments and line.least_squares and freedom > 0:
        std_error, freedom = _std_errors(line, moments, freedom)
        t, half = estimate / std_error, std_error * student_quantile(level, freedom)
        columns |= {"std_error": std_error, "t": t, "p_value": 2 * stdtr(freedom, -np.abs(t))}
        columns |= {"lower": estimate - half, "upper": estimate + half}

    names = ["intercept", *line.design.term_names]
    return [
        Coefficient(
            term=names[at],
            **{
                key: float(values[at]) for key, values in columns.items() if np.isfinite(values[at])
            },
        )
        for at in np.flatnonzero(np.append(line.fit_intercept, shown_terms(line)))
    ]


def _std_errors(line: LinearModel, moments: Moments, freedom: float) -> tuple[Floats, float]:
    """With their t's degrees of freedom. Robust errors hold in the limit, where t is normal."""
    if line.robust_errors:
        return np.array(line.robust_errors, float), np.inf
    kept, theta = np.array(line.kept), np.array(line.theta)
    root = reduce_to(kept, theta, moments, intercept=line.fit_intercept).root
    spread = np.linalg.norm(line.design.in_file_units(root), axis=1)
    return spread * np.sqrt(line.rss / freedom), freedom
