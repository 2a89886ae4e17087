"""Grow a rich design from a rough one, then cut the parts that validation does not confirm."""

from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import combinations
from typing import get_args

import numpy as np

from pricefit.core.arrays import Floats
from pricefit.core.moments import Moments
from pricefit.core.ridge import nested_errors, solve_ridge
from pricefit.features.design import Design
from pricefit.features.shapes import Curve, Grid, LevelAxis, Part, Shapes
from pricefit.options.training import TrainOptions
from pricefit.training.auto.smooth import knots_of, ordered_values, score_of
from pricefit.training.auto.strengths import Strengths
from pricefit.training.auto.survey import Survey
from pricefit.training.auto.vocabulary import choose_categories, tally
from pricefit.training.blocks import Block
from pricefit.training.gathering import Gathered, recoder
from pricefit.training.passes import moments_by_group
from pricefit.training.regression import Regression
from pricefit.training.validation import Folds

PARTS: tuple[Part, ...] = get_args(Part)
MOST_CURVES = 40
FINE_CURVES = 3
STRONG_PRODUCTS = 10
# A part must cut the squared error by this many rows' worth, and by this share.
GAIN_IN_ROWS = 6.0
GAIN_IN_SHARE = 0.001


@dataclass(frozen=True)
class Budget:
    """The most terms for levels and words, for places, and for interactions."""

    names: int
    places: int
    interactions: int


class Grower:
    """Builds designs for one `block` of the sales, with the measures of their `plain` design."""

    def __init__(
        self, gathered: Gathered, block: Block, plain: Design, options: TrainOptions
    ) -> None:
        self._gathered, self._plain, self._options = gathered, plain, options
        self._rows = block.rows
        columns = zip(gathered.categories, self._rows.codes, strict=True)
        self._tallies = [tally(column, codes) for column, codes in columns]
        measures = zip(plain.measures, recoder(gathered, plain)(self._rows).measures, strict=True)
        self._ordered = {measure.name: ordered_values(values) for measure, values in measures}
        scores = (
            score_of(each.name, self._ordered[each.name], may_warp=each.type == "number")
            for each in plain.measures
        )
        self._scores = tuple(score for score in scores if score)
        # Someone who sets a degree wants that polynomial, not curves.
        self._degree = options.degree if "degree" in options.model_fields_set else 0

    def rough(self, most_levels: int) -> Design:
        """Main effects only: quick to fit, and good enough to rank the features by."""
        names = [score.feature for score in self._scores]
        curved = names if len(names) <= 2 * MOST_CURVES else []
        design, survey = self._start(most_levels, dict.fromkeys(curved, 4), [])
        return _grown(design, [grid for grid in survey.level_grids() if grid.part == "line"])

    def rich(
        self, rough: Regression, folds: Folds, strengths: Strengths, budget: Budget
    ) -> tuple[Regression, Folds]:
        """Every part that looks promising. `rough` has the prices to learn from."""
        measures, _ = _by_influence(
            rough.design, folds.whole, strengths.of(rough.design, folds.whole)
        )
        pieces = int(np.clip(np.sqrt(len(self._rows)) / 3, 4, 64))
        curves = {
            name: pieces if rank < FINE_CURVES else min(pieces, 16)
            for rank, name in enumerate(measures[:MOST_CURVES])
        }
        products = list(combinations(measures[:STRONG_PRODUCTS], 2))
        design, survey = self._start(budget.names, curves, products)
        design = _grown(
            design, survey.level_grids() + survey.seasons() + survey.locations(budget.places)
        )

        rows = recoder(self._gathered, design)(self._rows)
        regression = replace(rough, sales=rough.sales.recode(lambda _: rows), design=design)
        folds = replace(folds, moments=moments_by_group(regression))
        per_term = strengths.learn(design, folds.whole, rounds=1)
        theta, _ = solve_ridge(folds.whole, per_term)
        (errors,) = regression.sales.summaries(
            lambda block: regression.target(block) - regression.matrix(block).times(theta[1:])
        )
        measures, axes = _by_influence(design, folds.whole, per_term, theta)
        errors = errors.clip(*np.quantile(errors, [0.01, 0.99]))
        if interactions := survey.interactions(measures, axes, errors, budget.interactions):
            regression = replace(regression, design=_grown(design, interactions))
            folds = replace(folds, moments=moments_by_group(regression))
        return regression, folds

    def _start(
        self, most_names: int, pieces: dict[str, int], products: list[tuple[str, str]]
    ) -> tuple[Design, Survey]:
        """A design with no grids yet, and a survey of the rows for them."""
        categories = choose_categories(self._tallies, most_names, self._options.min_level_rows or 1)
        knots = {name: knots_of(self._ordered[name], n, tails=n > 4) for name, n in pieces.items()}
        curves = [Curve(feature=name, knots=at) for name, at in knots.items() if len(at) > 2]
        shapes = Shapes(
            scores=self._scores,
            straight=not self._degree,
            curves=() if self._degree else tuple(curves),
            products=tuple(products),
        )
        design = Design([*self._plain.measures, *categories], self._degree, shapes)
        return design, Survey(design, recoder(self._gathered, design)(self._rows))


def confirmed_parts(design: Design, folds: Folds, strengths: Floats) -> set[Part]:
    """The parts that lower the held-out error, each when added to those before it."""
    stages = np.array([PARTS.index(term.part) for term in design.terms])
    splits = folds.splits(folds.groups)
    errors = np.sum(
        [
            nested_errors(folds.merged(seen), folds.moments[held], strengths, stages)
            for held, seen in splits.items()
        ],
        axis=0,
    )
    needed = errors[1:] * max(GAIN_IN_ROWS / folds.whole.count, GAIN_IN_SHARE)
    return {"line", *(PARTS[at + 1] for at in np.flatnonzero(-np.diff(errors) > needed))}


def _grown(design: Design, grids: list[Grid]) -> Design:
    assert design.shapes
    return Design(design.features, design.degree, design.shapes.plus(grids))


def _by_influence(
    design: Design, moments: Moments, strengths: Floats, theta: Floats | None = None
) -> tuple[list[str], list[LevelAxis]]:
    """The measures that have scores, and the axes of levels, by how much they move the price."""
    assert design.shapes
    weights = (solve_ridge(moments, strengths)[0] if theta is None else theta)[1:]
    owned: dict[str | LevelAxis, list[int]] = defaultdict(list)
    for at, term in enumerate(design.terms):
        if isinstance(term.group, int):
            axis = design.shapes.grids[term.group].axes[0]
            if isinstance(axis, LevelAxis) and axis.of != "words":
                owned[axis].append(at)
        elif term.part != "products" and term.sources[0] in design.scores.position:
            owned[term.sources[0]].append(at)

    def variance(owner: str | LevelAxis) -> float:
        at = np.array(owned[owner])
        return float(weights[at] @ moments.select(at).cross @ weights[at])

    ranked = sorted(owned, key=variance, reverse=True)
    return [x for x in ranked if isinstance(x, str)], [x for x in ranked if not isinstance(x, str)]
