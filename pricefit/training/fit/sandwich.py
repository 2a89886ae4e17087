"""Standard errors that hold when errors differ in size: MacKinnon and White's HC3.

Leaving row i out moves theta by (XᵀWX)⁻¹·xᵢ·wᵢeᵢ/(1 − hᵢ), where hᵢ is its leverage. HC3's
variance is the sum of the squares of those moves.
"""

import numpy as np

from pricefit.core.arrays import Floats
from pricefit.core.inference import reduce_to
from pricefit.training.data.batch import Batch
from pricefit.training.fit.solve import FittedLine

# Rows are taken in runs of about this many numbers, since each gives one for every term.
RUN_CELLS = 1 << 18
NEGLIGIBLE = 1e-9


def robust_std_errors(fitted: FittedLine) -> tuple[float | None, ...]:
    """Of theta in the file's units. None for a weight that some one row alone decides."""
    regression, theta = fitted.regression, fitted.fit.theta
    terms = fitted.moments.without_target()
    root = reduce_to(fitted.fit.kept, theta, terms, intercept=fitted.method.intercept).root
    in_file_units = regression.design.in_file_units(root)
    classical = np.vecdot(in_file_units, in_file_units)
    run = max(RUN_CELLS // len(theta), 1)

    def variances(batch: Batch) -> Floats:
        matrix, scales = regression.matrix(batch), np.sqrt(batch.weighted(np.ones(len(batch))))
        errors = scales * regression.errors(batch, theta)
        total = np.zeros(len(theta))
        for at in (slice(start, start + run) for start in range(0, len(batch), run)):
            whitened = (matrix.take(at).times(root[1:]) + root[0]) * scales[at, None]
            spare, pulls = 1 - np.vecdot(whitened, whitened), (whitened @ in_file_units.T) ** 2
            # A row that is fitted exactly, whatever its price, says nothing of its error.
            exact = spare < NEGLIGIBLE
            total += (errors[at] / np.where(exact, np.inf, spare)) ** 2 @ pulls
            total[pulls[exact].sum(axis=0) > NEGLIGIBLE * classical] = np.nan
        return total

    found = np.sqrt(regression.dataset.total(variances))
    return tuple(x if np.isfinite(x) else None for x in found.tolist())
