"""Cross-validation from the moments of each group of rows."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from pricefit.core.arrays import Floats, Mask
from pricefit.core.fitting import Method, mean_squared_error
from pricefit.core.moments import Moments, merge
from pricefit.core.path import candidate_alphas, fit_path
from pricefit.model.summary import PenaltyPath

Groups = tuple[int, ...]


@dataclass(frozen=True)
class Folds:
    """`in_time`: groups are periods, and each is predicted from the earlier ones only."""

    moments: dict[int, Moments]
    in_time: bool

    @property
    def groups(self) -> Groups:
        return tuple(sorted(self.moments))

    @cached_property
    def whole(self) -> Moments:
        return self.merged(self.groups)

    def splits(self, groups: Groups) -> dict[int, Groups]:
        """For each of `groups` that can be held out, those that its fit may see."""
        splits = {
            held: groups[:at] if self.in_time else groups[:at] + groups[at + 1 :]
            for at, held in enumerate(groups)
        }
        return {held: seen for held, seen in splits.items() if seen}

    def select(self, columns: Mask) -> Folds:
        return Folds({g: each.select(columns) for g, each in self.moments.items()}, self.in_time)

    def merged(self, groups: Iterable[int]) -> Moments:
        # Subtracting a fold from the total would be quicker, and lose digits to cancellation.
        return merge(self.moments[group] for group in groups)


@dataclass(frozen=True)
class Tuning:
    """The best alpha for the whole table, and for each fold the best without its prices."""

    alpha: float
    fold_alphas: dict[int, float]
    path: PenaltyPath | None

    def alpha_for(self, held: int) -> float:
        return self.fold_alphas.get(held, self.alpha)


def tune_alpha(folds: Folds, method: Method) -> Tuning:
    alphas = candidate_alphas(folds.whole, method)

    @cache
    def squared_errors(seen: Groups) -> dict[int, Floats]:
        """For each other group, the error of each alpha. Nested folds share these fits."""
        thetas = fit_path(folds.merged(seen), method, alphas)
        unseen = ((group, rows) for group, rows in folds.moments.items() if group not in seen)
        return {group: rows.weight * mean_squared_error(rows, thetas) for group, rows in unseen}

    def curve(groups: Groups) -> Floats | None:
        splits = folds.splits(groups)
        if not splits:
            return None
        total = np.sum([squared_errors(seen)[held] for held, seen in splits.items()], axis=0)
        return total / sum(folds.moments[held].weight for held in splits)

    def best(errors: Floats | None) -> float:
        """With nothing to hold out, the middle of the range."""
        return float(alphas[len(alphas) // 2 if errors is None else errors.argmin()])

    overall = curve(folds.groups)
    fold_alphas = {held: best(curve(seen)) for held, seen in folds.splits(folds.groups).items()}
    path = None if overall is None else PenaltyPath(alpha=alphas.tolist(), mse=overall.tolist())
    return Tuning(best(overall), fold_alphas, path)
