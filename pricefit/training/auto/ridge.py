"""Ridge fits of a rich design and its folds, from one factorisation each."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pricefit.core.arrays import Floats
from pricefit.core.fitting import Fit, Method, mean_squared_error
from pricefit.core.moments import Moments
from pricefit.core.ridge import RidgeFactor
from pricefit.features.design import Design
from pricefit.features.terms.base import PARTS, Part
from pricefit.parallel import in_parallel
from pricefit.training.fit.folds import Folds, Groups
from pricefit.training.fit.huber import Huber, Refit, fit_robustly
from pricefit.training.fit.regression import Regression
from pricefit.training.fit.residuals import residuals
from pricefit.training.fit.solve import FittedLine

# A part must cut the squared error by this many rows' worth, and by this share.
GAIN_IN_ROWS = 6.0
GAIN_IN_SHARE = 0.001


@dataclass(frozen=True)
class RidgeFolds:
    """A factor for all the groups, and for those that each fold sees."""

    design: Design
    folds: Folds
    penalties: Floats
    factors: dict[Groups, RidgeFactor]

    @classmethod
    def of(cls, design: Design, folds: Folds, penalties: Floats) -> Self:
        stages = np.array([PARTS.index(term.part) for term in design.terms])
        whole = folds.whole
        held_out = {seen: held for held, seen in folds.splits(folds.groups).items()}

        def factorise(seen: Groups) -> RidgeFactor:
            if folds.in_time:
                return RidgeFactor(folds.merged(seen), penalties, stages, design.signs)
            without = folds.moments[held_out[seen]] if seen in held_out else None
            return RidgeFactor(whole, penalties, stages, design.signs, without)

        lines = [folds.groups, *held_out]
        return cls(
            design, folds, penalties, dict(zip(lines, in_parallel(factorise, lines), strict=True))
        )

    def confirmed_parts(self) -> set[Part]:
        """The parts that lower the held-out error, each when added to those before it."""
        folds, errors = self.folds, np.zeros(len(PARTS))
        for held, seen in folds.splits(folds.groups).items():
            rows, thetas = folds.moments[held], self.factors[seen].nested(len(PARTS))
            errors += rows.weight * mean_squared_error(rows, thetas)
        needed = errors[1:] * max(GAIN_IN_ROWS / folds.whole.rows, GAIN_IN_SHARE)
        return {"line", *(PARTS[at + 1] for at in np.flatnonzero(-np.diff(errors) > needed))}

    def fit(
        self, regression: Regression, huber: Huber | None, near: FittedLine | None = None
    ) -> FittedLine:
        """Huber's rounds take the prices from the rows, and start from the lines of `near`.

        With none they start from the folds' own, whose prices must then be winsorised.
        """
        folds, factors = self.folds, self.factors
        moments: Moments = folds.whole
        thetas, excess, settled = {seen: each.theta for seen, each in factors.items()}, 0.0, True
        if huber:
            refits = {seen: Refit(x.weight, x.mean, x.solve) for seen, x in factors.items()}
            if near:
                for held, seen in folds.splits(folds.groups).items():
                    thetas[seen] = near.fold_thetas.get(held, near.fit.theta)
                thetas[folds.groups] = near.fit.theta
            fits = fit_robustly(regression, folds, refits, huber, np.array([*thetas.values()]))
            thetas, whole = {seen: each.theta for seen, each in fits.items()}, fits[folds.groups]
            moments, excess, settled = whole.moments(), whole.excess, whole.converged
        theta = thetas[folds.groups]
        fold_thetas = {held: thetas[seen] for held, seen in folds.splits(folds.groups).items()}
        factor = factors[folds.groups]
        method = Method(
            alpha=1 / moments.weight,
            penalties=self.penalties,
            preconditioner=(lambda x: factor.solve(0, x)[1:]) if factor.is_rounded else None,
            normal_equation=True,
        )
        return FittedLine(
            regression=regression,
            method=method,
            robust=bool(huber),
            moments=moments,
            excess=excess,
            fit=Fit(theta, moments.sd[:-1] > 0, True, True, [0], theta[None]),
            settled=settled,
            fold_thetas=fold_thetas,
            residuals=residuals(regression, theta, fold_thetas),
            path=None,
        )
