"""Fit the size of the held-out errors, and calibrate intervals on errors over that size.

It is a gamma regression with a log link: each round is a ridge fit to the same columns.
"""

import numpy as np
from scipy import sparse
from scipy.linalg import solve_triangular

from pricefit.core.arrays import Floats, Ints
from pricefit.core.moments import Moments
from pricefit.core.ridge import RidgeFactor, learn_penalties
from pricefit.features.design import Design
from pricefit.features.rows import Rows
from pricefit.features.terms.base import Term
from pricefit.model.automatic.uncertainty import Correlated, Covariate, ErrorModel, covariates
from pricefit.model.intervals import error_quantiles
from pricefit.model.linear import LinearModel
from pricefit.training.auto.comparables import Corrected
from pricefit.training.data.batch import Batch

MOST_ROWS = 16_000
MOST_TERMS = 400
FEWEST_TERM_ROWS = 20
ROUNDS = 8
# No error counts as more than this many times its expected size.
LARGEST_RATIO = 5.0
FEWEST_TWINS = 100
MOST_PAIRS = 40
CORRELATED = 0.4


def fit_error_model(
    line: LinearModel, batch: Batch, apart: Corrected, together: Corrected
) -> tuple[ErrorModel, tuple[float, ...]]:
    """The model, and the quantiles of errors over its scale.

    The estimates are held out: `apart` from rows that repeat them, or `together` with those.
    """
    design, targets = line.design, line.as_target(batch.prices)
    at = np.flatnonzero(np.isfinite(apart.estimates))[:MOST_ROWS]
    rows, terms = batch.rows.take(at), _useful_terms(line, len(at))
    picker = sparse.eye_array(len(design.terms), format="csc")[:, terms].tocsr()
    of_terms = design.times(rows, picker)
    evidence = design.times(rows, _evidence(line, own_rows=1))

    def figures(view: Corrected) -> Floats:
        return covariates(line, view.estimates[at], evidence, view.agreement[at].T).T

    def sizes(view: Corrected) -> Floats:
        return np.abs(targets - view.estimates)[at]

    known = figures(apart)
    groups: list[Term | None] = [design.terms[term]._replace(name="") for term in terms]
    groups += [None] * known.shape[1]
    theta, unseen = _regress(np.hstack([of_terms, known]), sizes(apart), groups)
    weights = np.zeros(len(design.terms))
    weights[terms] = theta[1 : 1 + len(terms)]
    known = np.column_stack([of_terms @ weights[terms], known])
    slopes, low, high = np.append(1, theta[1 + len(terms) :]), known.min(axis=0), known.max(axis=0)

    twinned = together.twinned[at]
    twin_quantiles: tuple[float, ...] = ()
    ordinary = ~apart.twinned[at]
    if min(twinned.sum(), ordinary.sum()) >= FEWEST_TWINS:
        held = np.column_stack([known[:, 0], figures(together)]).clip(low, high)
        twin_quantiles = error_quantiles(
            (sizes(together) / np.exp(theta[0] + held @ slopes))[twinned]
        )
    else:
        ordinary[:] = True
    model = ErrorModel(
        intercept=theta[0],
        weights=weights.tolist(),
        covariates=tuple(
            Covariate(weight=weight, low=least, high=most)
            for weight, least, most in zip(slopes, low, high, strict=True)
        ),
        evidence=_evidence(line, own_rows=0).tolist(),
        twin_quantiles=twin_quantiles,
        level_variances=_level_variances(line, rows),
        correlated=_correlated(design, rows),
    )
    return model, error_quantiles((sizes(apart) / np.exp(unseen))[ordinary])


def _regress(columns: Floats, sizes: Floats, terms: list[Term | None]) -> tuple[Floats, Floats]:
    """Theta, and each row's log scale as if it had been left out. None is a covariate."""
    keys: dict[object, int] = {}
    groups = np.array([keys.setdefault(term or at, len(keys)) for at, term in enumerate(terms)])
    kinds = [f"{key.kind} {key.part}" if isinstance(key, Term) else "" for key in keys]
    families = np.unique(kinds, return_inverse=True)[1]
    moments = Moments.of_columns(np.vstack([columns.T, sizes]))
    mean, sd = moments.mean[:-1], moments.sd[:-1]
    on_any_scale = [not term or term.kind == "powers" for term in terms]
    units = np.where(on_any_scale & (sd > 0), sd**2, 1)
    centred, penalties = columns - mean, np.full(len(keys), 100.0)
    fitted = np.full(len(sizes), np.log(np.quantile(sizes, 0.6) or sizes.mean() or 1e-100))
    for _ in range(ROUNDS):
        working = fitted + np.minimum(sizes / np.exp(fitted), LARGEST_RATIO) - 1
        spread = working - working.mean()
        moments = moments.with_target(working.mean(), spread @ centred, spread @ spread)
        penalties, theta = learn_penalties(moments, units, groups, families, penalties, rounds=1)
        fitted = theta[0] + columns @ theta[1:]
    factor = RidgeFactor(moments, penalties[groups] * units).factor
    scaled = centred.T.astype(factor.dtype)
    whitened = solve_triangular(factor, scaled, lower=True, check_finite=False, overwrite_b=True)
    leverage = np.minimum(np.vecdot(whitened.T, whitened.T), 0.5)
    return theta, fitted - leverage / (1 - leverage) * (working - fitted)


def _useful_terms(line: LinearModel, rows: int) -> Ints:
    """Those of single features that enough rows have; if many, the strongest features'."""
    design, sds = line.design, np.array(line.term_sds)
    spreads = design.shares @ np.array(line.spreads)
    is_raw = np.array([term.kind == "powers" for term in design.terms])
    sds = np.where(is_raw & (sds > 0), 1, sds)
    usable = np.flatnonzero(design.own_terms & (sds**2 * rows >= FEWEST_TERM_ROWS))
    return np.sort(
        usable[np.argsort(-(np.sqrt(spreads) * sds)[usable], kind="stable")[:MOST_TERMS]]
    )


def _evidence(line: LinearModel, own_rows: int) -> Floats:
    """The variance of each level's or place's effect that its sales have removed, in errors'.

    A held-out row must not count itself among those sales.
    """
    design = line.design
    if not line.penalties:
        return np.zeros(len(design.terms))
    is_cell = design.own_terms & [term.kind == "grids" for term in design.terms]
    rows, penalties = (
        (line.rows * np.array(line.term_means) - own_rows).clip(0),
        np.array(line.penalties),
    )
    return is_cell * rows / (rows + penalties) / np.maximum(penalties, 1)


def _level_variances(line: LinearModel, rows: Rows) -> tuple[float, ...]:
    """How much each category's effect varies from one level, or first word, to another."""
    design, variances = line.design, []
    columns = design.factor_of[len(design.numeric) :]
    effects = design.times(rows, line.effect_weights[:, columns]).T
    for category, codes, effect in zip(design.categories, design.level_codes, effects, strict=True):
        which = np.unique(rows.codes[codes + bool(category.phrases)], return_inverse=True)[1]
        variances.append(float(np.mean((np.bincount(which, effect) / np.bincount(which)) ** 2)))
    return tuple(variances)


def _correlated(design: Design, rows: Rows) -> tuple[Correlated, ...]:
    names, scores = list(design.scaler.position), design.values(rows).scores
    if len(names) < 2:
        return ()
    correlation = np.triu(Moments.of_columns(scores).correlation(), 1)
    pairs = np.argwhere(np.abs(correlation) >= CORRELATED)
    return tuple(
        Correlated(
            first=names[first],
            second=names[second],
            correlation=(rho := correlation[first, second]),
            limit=max(1.1 * np.quantile(np.abs(scores[first] - rho * scores[second]), 0.9995), 0.5),
        )
        for first, second in pairs[np.argsort(-np.abs(correlation[*pairs.T]))[:MOST_PAIRS]]
    )
