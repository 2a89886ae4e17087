"""Learn how nearby sales should correct the line, and validate that.

A held-out row's comparables come from the other folds, with the errors that its fold's line makes
on them. So it meets what a new row will meet, and is never its own comparable.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pricefit.core.arrays import Floats, Ints, Mask
from pricefit.core.kernel import Correction, Metric, MetricLearner, Pairs, correct
from pricefit.features.scores import quantile_knots, sorted_values
from pricefit.model.automatic.similarity import (
    Dimensions,
    Neighbourhood,
    Similarity,
    Space,
    centre_and_spread,
)
from pricefit.model.automatic.uncertainty import agreement
from pricefit.model.linear import LinearModel
from pricefit.parallel import in_parallel
from pricefit.training.data.batch import Batch
from pricefit.training.fit.held_out import apply_folds, held_out_estimates
from pricefit.training.fit.huber import MEDIAN_OF_NORMAL_SIZES
from pricefit.training.fit.solve import FittedLine

MOST_NUMERIC, MOST_CATEGORIES = 30, 10
PIECES = 16
LEARNING_ROWS, CONFIRMING_ROWS = 3500, 2500
FEWEST_ROWS = 150
STEPS = 50
TWIN_WEIGHTS = (1, 4, 16, 64, 256, 1024)
FEWEST_TWINS = 30
RUN_ROWS = 1000
# In typical errors, so about half a per cent. Less is not worth a search for every price.
LEAST_GAIN = 0.004


class Corrected(NamedTuple):
    """Held-out estimates, how well their comparables agree, and whether one is a twin."""

    estimates: Floats
    agreement: Floats
    twinned: Mask


def usual_similarity(line: LinearModel, batch: Batch, unit: float) -> Similarity:
    """With nothing learned, each feature counts by the size of its effect."""
    design, spreads = line.design, np.array(line.spreads)
    # A constrained feature must not choose the comparables, or raising it could lower the price.
    free = [at for at in np.argsort(-spreads, kind="stable") if not design.directions[at]]
    knots = {}
    for at in [at for at in free if at < len(design.numeric)][:MOST_NUMERIC]:
        name, ordered = design.features[at].name, sorted_values(batch.rows.numeric[at])
        if len(ordered) and ordered[0] < ordered[-1]:
            inner = () if name in (design.coordinates or ()) else quantile_knots(ordered, PIECES)
            knots[name] = tuple(sorted({ordered[0], *inner, ordered[-1]}))
    categories = [design.features[at].name for at in free if at >= len(design.numeric)]
    dimensions = Dimensions(
        knots=knots,
        categories=tuple(categories[:MOST_CATEGORIES]),
        with_estimate=not design.directions.any(),
        unit=unit,
    )
    space, theta = Space(design, dimensions), np.array(line.theta)
    rows = batch.rows.take(slice(LEARNING_ROWS))
    products = design.times(rows, np.column_stack([theta[1:], space.effect_weights(theta)]))
    _, sds = centre_and_spread(space.points(rows, products[:, 1:], products[:, 0]).numeric)
    sizes = np.sqrt(spreads / (spreads.max() or 1)) + 0.05
    sizes[[design.position[name] for name in design.coordinates or ()]] *= 6
    numeric = np.append(sizes[space.owners], [1.0] * dimensions.with_estimate)
    scales = np.append(numeric / sds, sizes[space.code_owners])
    return Similarity(
        dimensions=dimensions,
        scales=(scales * min(1, 12 / max(len(scales), 1))).tolist(),
        shrinkage=0.01,
        slope=0,
        twin_weight=1,
        corrects=False,
    )


class Validator:
    """`batch` has the kept rows, in the order of their hashes."""

    def __init__(self, fitted: FittedLine, batch: Batch, similarity: Similarity) -> None:
        self._similarity = similarity
        self._space = space = Space(fitted.regression.design, similarity.dimensions)
        self._folds = apply_folds(fitted, batch, space.effect_weights)
        self._points = [space.points(batch.rows, x.products, x.estimates) for x in self._folds]
        self._targets = fitted.regression.as_target(batch.prices)
        self._weights = batch.weighted(np.ones(len(batch)))
        self.estimates = held_out_estimates(self._folds, len(batch))
        self._errors = ((self._targets - self.estimates) / space.unit).astype(np.float32)
        # Rows that repeat share a fold, which hides them from each other.
        content = batch.hashes ^ self._errors.view(np.uint32)
        _, which, counts = np.unique(content, return_inverse=True, return_counts=True)
        self.repeats = counts[which] - 1

    def learn(self, margin: float) -> Similarity | None:
        """None unless it helps, by `margin` standard errors, on rows that it was not learned on."""
        rows = np.flatnonzero(
            np.isfinite(self._errors) & (np.diff(self._errors, prepend=np.inf) != 0)
        )
        if len(rows) < FEWEST_ROWS or not self._similarity.scales:
            return None
        split = min(LEARNING_ROWS, len(rows) * 3 // 5)
        learning, confirming = rows[:split], rows[split : split + CONFIRMING_ROWS]
        start = self._similarity
        learner = MetricLearner(
            start.metric.scales, split, with_slope=start.dimensions.with_estimate
        )
        # The first metric is a guess, and not worth a careful search.
        for roughly in (True, False):
            learned_on, pairs = self._pairs(learning, learner.metric, roughly=roughly)
            learner.descend(pairs, self._errors[learned_on], STEPS)
        confirmed_on, more = self._pairs(confirming, learner.metric)
        errors = self._errors[confirmed_on]
        gains = _loss(errors) - _loss(errors - correct(more, learner.metric).mean)
        if gains.mean() <= max(margin * gains.std() / np.sqrt(len(gains)), LEAST_GAIN):
            return None

        rows, pairs = np.append(learned_on, confirmed_on), _join([pairs, more])
        learner.descend(pairs, self._errors[rows], 2 * STEPS, settle=True)
        scales, shrinkage, slope, _ = metric = learner.metric
        return Similarity(
            dimensions=start.dimensions,
            scales=scales.tolist(),
            shrinkage=shrinkage,
            slope=slope,
            twin_weight=self._twin_weight(rows, pairs, metric),
            corrects=True,
        )

    def validate(self, metric: Metric) -> tuple[Corrected, Corrected]:
        """Every row without its own repeats in view, and with them."""
        count = len(self._errors)
        views = [
            Corrected(self.estimates.copy(), np.zeros((count, 4)), np.zeros(count, bool))
            for _ in range(2)
        ]

        def record(view: Corrected, rows: Ints, pairs: Pairs, found: Correction) -> None:
            view.estimates[rows] += found.mean * np.float64(self._space.unit)
            view.agreement[rows], view.twinned[rows] = agreement(found).T, pairs.recurs

        def run(fold: int) -> None:
            for rows, pairs in self._runs(fold, self._folds[fold].held, metric):
                record(views[0], rows, pairs, found := correct(pairs, metric))
                if self.repeats[rows].any():
                    pairs = self._with_repeats(rows, pairs)
                    found = correct(pairs, metric)
                record(views[1], rows, pairs, found)

        list(in_parallel(run, range(len(self._folds))))
        return views[0], views[1]

    def _twin_weight(self, rows: Ints, pairs: Pairs, metric: Metric) -> float:
        pairs = self._with_repeats(rows, pairs)
        if (twinned := pairs.twins.any(axis=1)).sum() < FEWEST_TWINS:
            return 1
        pairs, errors = pairs.take(twinned), self._errors[rows[twinned]]

        def loss(weight: float) -> float:
            found = correct(pairs, metric._replace(twin_weight=weight))
            return float(_loss(errors - found.mean).mean())

        return min(TWIN_WEIGHTS, key=loss)

    def _with_repeats(self, rows: Ints, pairs: Pairs) -> Pairs:
        """One more neighbour, which is the row itself as often as it repeats."""
        repeats = self.repeats[rows, None]
        weights = (repeats * self._weights[rows, None]).astype(np.float32)
        own = Pairs(
            0 * pairs.gaps[:, :1], self._errors[rows, None], 0 * weights, weights, repeats > 0
        )
        return _join([pairs, own], axis=1)

    def _pairs(self, rows: Ints, metric: Metric, *, roughly: bool = False) -> tuple[Ints, Pairs]:
        """The rows, in another order, and their pairs."""

        def of_fold(fold: int) -> list[tuple[Ints, Pairs]]:
            held = rows[np.isin(rows, self._folds[fold].held)]
            return list(self._runs(fold, held, metric, roughly=roughly))

        runs = [run for each in in_parallel(of_fold, range(len(self._folds))) for run in each]
        return np.concatenate([rows for rows, _ in runs]), _join([pairs for _, pairs in runs])

    def _runs(
        self, fold: int, rows: Ints, metric: Metric, *, roughly: bool = False
    ) -> Iterator[tuple[Ints, Pairs]]:
        (seen, _, estimates, _), points = self._folds[fold], self._points[fold]
        errors = (self._targets - estimates)[seen] / self._space.unit
        sales = Neighbourhood(
            points.take(seen), errors, self._weights[seen], metric.scales, roughly=roughly
        )
        for start in range(0, len(rows), RUN_ROWS):
            run = rows[start : start + RUN_ROWS]
            yield run, sales.pairs(points.take(run))[1]


def typical_error(errors: Floats, targets: Floats) -> float:
    """A robust standard deviation, which is above zero even for an exact fit."""
    size = np.median(errors) / MEDIAN_OF_NORMAL_SIZES if len(errors) else 0.0
    return float(max(size, 1e-3 * targets.std(), 1e-6 * np.abs(targets).max()) or 1)


def _loss(errors: Floats) -> Floats:
    """Capped, so that no one row decides."""
    return np.abs(errors).clip(max=5)


def _join(parts: list[Pairs], axis: int = 0) -> Pairs:
    """Where a fold has fewer sales than a row has neighbours, the others are cut to match."""
    most = None if axis else min(part.errors.shape[1] for part in parts)
    return Pairs(
        *(np.concatenate([x[:, :most] for x in each], axis) for each in zip(*parts, strict=True))
    )
