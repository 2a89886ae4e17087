"""Grow a rich design from a rough one, then cut the parts that validation does not confirm."""

from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import combinations, compress

import numpy as np

from pricefit.core.arrays import Floats
from pricefit.core.moments import Moments
from pricefit.core.ridge import RidgeFactor
from pricefit.features.design import Design
from pricefit.features.scores import Score, sorted_values
from pricefit.features.terms import AnyKind
from pricefit.features.terms.blanks import Blanks
from pricefit.features.terms.curves import Curves
from pricefit.features.terms.grids import Grid, LevelAxis
from pricefit.features.terms.powers import Powers
from pricefit.features.terms.products import Products
from pricefit.features.terms.slopes import Slopes
from pricefit.features.terms.steps import Steps
from pricefit.training.auto.candidates import GridFinder
from pricefit.training.auto.penalties import GroupPenalties
from pricefit.training.auto.screening import screen_interactions
from pricefit.training.auto.vocabulary import choose_categories, tally
from pricefit.training.data.dataset import Dataset
from pricefit.training.fit.folds import Folds
from pricefit.training.fit.regression import Regression

MOST_CURVES = 40
FINE_CURVES = 3
STRONG_PRODUCTS = 10


@dataclass(frozen=True)
class Budget:
    """The most terms for levels and words, for places, and for interactions."""

    names: int
    places: int
    interactions: int


class Grower:
    """Builds designs for a dataset of one batch, with the numeric features of its plain design.

    A `degree` asks for that polynomial in place of curves.
    """

    def __init__(self, dataset: Dataset, plain: Design, degree: int | None, fewest: int) -> None:
        self._schema, self._rows = dataset.schema, dataset.batches[0].rows
        self._numeric, self._degree, self._min_level_rows = plain.numeric, degree, fewest
        self._in_order = {
            category.name: category for category in plain.categories if category.ordered
        }
        columns = zip(self._schema.categories, self._rows.codes, strict=True)
        self._tallies = [tally(column, codes) for column, codes in columns]
        values = zip(plain.numeric, self._schema.recoder(plain)(self._rows).numeric, strict=True)
        self._ordered = {
            feature.name: sorted_values(each[~np.isin(each, feature.placeholders)])
            for feature, each in values
        }
        scores = (
            Score.learn(each.name, self._ordered[each.name], may_warp=each.type == "number")
            for each in plain.numeric
        )
        self._scores = [score for score in scores if score]

    def rough(self, most_levels: int) -> Design:
        """Main effects only: quick to fit, and good enough to rank the features by."""
        names = [score.feature for score in self._scores]
        curved = names if len(names) <= 2 * MOST_CURVES else []
        finder = self._dense_design(most_levels, dict.fromkeys(curved, 4), [])
        return finder.with_grids([grid for grid in finder.levels() if grid.part == "line"])

    def rich(
        self, rough: Regression, moments: Moments, penalties: GroupPenalties, budget: Budget
    ) -> tuple[Design, Folds]:
        """Every part that looks promising. `rough` has the prices to learn from."""
        theta = RidgeFactor(moments, penalties.of(rough.design, moments)).theta
        numeric, _ = _by_influence(rough.design, [], moments, theta)
        pieces = int(np.clip(np.sqrt(len(self._rows)) / 3, 4, 64))
        curves = {
            name: pieces if rank < FINE_CURVES else min(pieces, 16)
            for rank, name in enumerate(numeric[:MOST_CURVES])
        }
        bound = {x.name for x in compress(rough.design.features, rough.design.directions)}
        # An interaction could turn a constrained feature's effect around.
        numeric = [name for name in numeric if name not in bound]
        products = list(combinations(numeric[:STRONG_PRODUCTS], 2))
        finder = self._dense_design(budget.names, curves, products)
        grids = finder.levels() + finder.seasons() + finder.locations(budget.places)
        design = finder.with_grids(grids)

        dataset = rough.dataset.map(lambda batch: replace(batch, rows=finder.rows))
        regression = replace(rough, dataset=dataset, design=design)
        folds = regression.folds()
        theta = penalties.learn(design, folds.whole, rounds=1)
        errors = regression.errors(dataset.batches[0], theta)
        errors = errors.clip(*np.quantile(errors, [0.01, 0.99]))
        numeric, axes = _by_influence(design, grids, folds.whole, theta)
        numeric = [name for name in numeric if name not in bound]
        axes = [axis for axis in axes if axis.feature not in bound]
        if interactions := screen_interactions(finder, numeric, axes, errors, budget.interactions):
            design = finder.with_grids(grids + interactions)
            regression = replace(regression, design=design)
            folds = regression.folds()
        return design, folds

    def _dense_design(
        self, most_names: int, pieces: dict[str, int], products: list[tuple[str, str]]
    ) -> GridFinder:
        categories = choose_categories(self._tallies, most_names, self._min_level_rows)
        categories = [x for x in categories if x.name not in self._in_order] + [
            *self._in_order.values()
        ]
        kinds: list[AnyKind] = (
            [Powers(degree=self._degree), Blanks()]
            if self._degree
            else [Blanks(), Slopes(), Curves.learn(self._ordered, pieces)]
        )
        kinds += [Products(pairs=tuple(products)), Steps()]
        design = Design([*self._numeric, *categories], kinds, self._scores)
        return GridFinder(design, self._schema.recoder(design)(self._rows), self._ordered)


def _by_influence(
    design: Design, grids: list[Grid], moments: Moments, theta: Floats
) -> tuple[list[str], list[LevelAxis]]:
    """The features that have scores, and the grids' level axes, by how much they move the price."""
    weights = theta[1:]
    owned: dict[str | LevelAxis, list[int]] = defaultdict(list)
    for at, term in enumerate(design.terms):
        if grids and isinstance(term.group, int):
            axis = grids[term.group].axes[0]
            if isinstance(axis, LevelAxis) and axis.of != "words":
                owned[axis].append(at)
        elif term.part != "products" and term.sources[0] in design.scaler.position:
            owned[term.sources[0]].append(at)

    def variance(owner: str | LevelAxis) -> float:
        at = np.array(owned[owner])
        return float(weights[at] @ moments.select(at).cross @ weights[at])

    ranked = sorted(owned, key=variance, reverse=True)
    return [x for x in ranked if isinstance(x, str)], [x for x in ranked if not isinstance(x, str)]
