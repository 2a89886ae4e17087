"""Prices, intervals and explanations for rows, one or a million."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import compress
from threading import Lock

import numpy as np

from pricefit.core.arrays import Floats, Mask, as_column
from pricefit.core.moments import Moments
from pricefit.errors import InvalidInputError, Notice, listing
from pricefit.features.columns import spell
from pricefit.features.inputs import Inputs
from pricefit.features.rows import LEFT_OUT, Rows
from pricefit.model.automatic.comparables import Comparables, Nearest
from pricefit.model.automatic.estimator import AutomaticEstimator
from pricefit.model.automatic.sales import Sales
from pricefit.model.covariance.conditional import ConditionalEstimator, WouldBlockError
from pricefit.model.covariance.redundancy import Redundancy
from pricefit.model.explanation import Explainer
from pricefit.model.linear import LinearModel
from pricefit.options.pricing import QuoteOptions
from pricefit.tables import word_codes

LARGEST = np.finfo(float).max
NOTHING_KNOWN = "no_known_feature"
NO_INTERVAL = Notice(
    "no_interval", "There is no interval: training had too few rows to measure its errors."
)
SIDES = np.array([[0.0], [-1.0], [1.0]])


@dataclass(slots=True)
class Prices:
    """`bounds` (3 × rows) are the model's own estimates, then their intervals' two ends.

    A row in `refusals` has no price to serve. `mean` is there for log models. If asked for, `parts`
    are the `Explainer`'s amounts. `assumed` (dates × rows) is where the last training date stood
    in for a missing one.
    """

    bounds: Floats
    fsd: Floats
    mean: Floats | None
    parts: Floats | None
    comparables: Nearest | None
    assumed: Mask
    days: Floats | None
    notices: list[tuple[Notice, ...]]
    refusals: dict[int, InvalidInputError]


class Predictor:
    def __init__(self, line: LinearModel, moments: Moments | None, sales: Sales | None) -> None:
        self._line, self._moments, self._sales = line, moments, sales
        self._design = design = line.design
        self._blank_is_known = as_column([feature.blank_is_known for feature in design.numeric]) > 0
        self._has_words = any(number.word_terms for number in design.numbers)
        # A value beyond a flat end is no extrapolation, and the error model has its own warning.
        usual = np.reshape([feature.usual for feature in design.numeric], (-1, 2)).T[..., None]
        is_flat = np.isfinite(design.bounds) & bool(line.errors)
        is_flat[1, len(design.numbers) :] = False
        self._usual_low, self._usual_high = np.where(is_flat, [[[-np.inf]], [[np.inf]]], usual)
        self._floor = -np.inf if line.allow_negative else 0.0
        if line.log_target:  # its price is zero only by underflow
            self._floor = float(np.finfo(float).tiny)
        self._lock, self._is_ready = Lock(), False
        self._left_out = lru_cache(1024)(self._left_out_notices)

    @cached_property
    def explainer(self) -> Explainer:
        return Explainer(self._line)

    @cached_property
    def comparables(self) -> Comparables:
        if not (self._sales and self._line.similarity):
            detail = "This model keeps no sales. Train one with keep_sales=true."
            raise InvalidInputError("no_sales", detail)
        return Comparables(self._line, self._sales, self._line.similarity)

    @cached_property
    def estimator(self) -> ConditionalEstimator | AutomaticEstimator:
        line = self._line
        conditional = ConditionalEstimator(line, self._moments) if self._moments else None
        if conditional and not line.errors:
            return conditional
        assert line.errors
        return AutomaticEstimator(
            line, line.errors, self.comparables if self._sales else None, conditional
        )

    @cached_property
    def _redundancy(self) -> Redundancy | None:
        line = self._line
        return Redundancy(line, self._moments) if self._moments and not line.needed.all() else None

    @np.errstate(all="ignore")
    def price(self, inputs: Inputs, options: QuoteOptions, *, may_block: bool = True) -> Prices:
        # For one row, the time goes to starting array operations. So they are few, and each
        # check first counts its hits, which is cheaper than finding them.
        comparables = options.comparables
        if comparables or not self._is_ready:
            self._prepare(comparables, may_block)
        line, rows, refusals = self._line, inputs.rows, dict(inputs.unreadable)
        notices: list[tuple[Notice, ...]] = [()] * len(rows)
        known, assumed, days = self._settle(rows, notices, refusals)
        found = self.estimator.estimate(rows, known, options.interval_level, may_block)
        for row, noticed in inputs.notices.items():
            notices[row] += tuple(noticed)
        for row, notice in found.noticed:
            notices[row] += (notice,)
        for row, notice in self._redundancy.contradictions(rows, known) if self._redundancy else ():
            notices[row] += (notice,)
        self._warn_of_range(rows, notices)

        bounds, mean = SIDES * found.half_widths[0], None
        bounds[0] = 0
        bounds += found.line if found.correction is None else found.line + found.correction
        if line.log_target:
            np.exp(bounds, out=bounds)
            fsd = np.sinh(found.half_widths[1])
            mean = np.minimum(bounds[0] * line.smearing * np.exp(found.added_variance / 2), LARGEST)
        else:
            fsd = found.half_widths[1] / bounds[0]
        if np.count_nonzero(np.isfinite(bounds) & (bounds >= self._floor)) < bounds.size:
            self._keep_servable(bounds, notices, refusals)
        parts = None
        if options.explain:
            parts = self.explainer.explain(rows, known, found.line, found.correction)
        near = self.comparables.nearest(rows, found.line, comparables) if comparables else None
        return Prices(bounds, fsd, mean, parts, near, assumed, days, notices, refusals)

    def _prepare(self, comparables: int, may_block: bool) -> None:
        """One thread at a time, or a burst of requests would each build a copy of everything."""
        if not may_block:
            raise WouldBlockError
        with self._lock:
            _ = self.estimator, self._redundancy, comparables and self.comparables
        self._is_ready = True

    def _settle(
        self, rows: Rows, notices: list[tuple[Notice, ...]], refusals: dict[int, InvalidInputError]
    ) -> tuple[Mask, Mask, Floats | None]:
        """Which features each row knows, and the date it is priced at. Fills in missing dates."""
        numeric = rows.numeric
        known = np.isfinite(numeric)
        if self._design.categories:
            known = np.concatenate([known, rows.codes[self._design.level_codes] >= 0])
        dates = slice(len(self._design.numbers), len(numeric))
        assumed = known[:0]
        if np.count_nonzero(known) < known.size:
            known[: len(numeric)] |= np.isnan(numeric) & self._blank_is_known
            if self._has_words:
                known[: len(numeric)] |= word_codes(numeric) > 0
            numeric[~known[: len(numeric)]] = LEFT_OUT
            for row in np.flatnonzero(~known.any(axis=0)).tolist():
                refusals.setdefault(row, self._nothing_known())
            if self._design.dates:
                assumed = ~known[dates] & self._line.needed[dates, None]
                numeric[dates] = np.where(assumed, self._design.last_days, numeric[dates])
                known[dates] |= assumed
            patterns, size = known.T.tobytes(), len(known)
            notices[:] = [
                self._left_out(patterns[at : at + size]) for at in range(0, known.size, size)
            ]
        if not self._design.dates:
            return known, assumed, None
        return known, assumed, np.minimum(numeric[dates.start], self._design.last_days[0])

    def _left_out_notices(self, known: bytes) -> tuple[Notice, ...]:
        missing = self._line.needed & ~np.frombuffer(known, bool)
        names = list(compress(self._design.position, missing))
        message = (
            f"Left out: {listing(names, 100)}. The price uses what the other features "
            "suggest instead, and its interval allows for that."
        )
        return (Notice("features_left_out", message),) if names else ()

    def _warn_of_range(self, rows: Rows, notices: list[tuple[Notice, ...]]) -> None:
        values = rows.numeric
        unusual = (values < self._usual_low) | (values > self._usual_high)
        if not np.count_nonzero(unusual):
            return
        features, where = (unusual & (values != LEFT_OUT)).nonzero()
        for at, row in zip(features.tolist(), where.tolist(), strict=True):
            feature, value = self._design.numeric[at], values[at, row]
            if value in feature.placeholders:
                continue
            if feature.type == "date" and value > feature.highest:
                message = (
                    f"{feature.name}={spell(feature, value)} is well after the last training "
                    f"date, so the price is that of {spell(feature, feature.highest)}."
                )
            else:
                side = "below" if value < feature.usual[0] else "above"
                message = (
                    f"{feature.name}={spell(feature, value)} is far {side} the bulk of the "
                    "training data, so this price is an extrapolation."
                )
            notices[row] += (Notice("outside_range", message),)

    def _keep_servable(
        self,
        bounds: Floats,
        notices: list[tuple[Notice, ...]],
        refusals: dict[int, InvalidInputError],
    ) -> None:
        """Stop intervals at the floor, and refuse the rows that fall below it or overflow."""
        estimate, floor = bounds[0], self._floor
        servable = (estimate >= floor) & ~np.isinf(bounds).any(axis=0)
        for row in np.flatnonzero(servable & np.isnan(bounds[1])).tolist():
            notices[row] += (NO_INTERVAL,)
        np.maximum(bounds[1], floor, out=bounds[1])
        for row in np.flatnonzero(~servable).tolist():
            if -np.inf < estimate[row] < 0:
                error = InvalidInputError(
                    "negative_price",
                    f"The line gives {estimate[row]:.6g} here, and no negative price is served. "
                    "Train with auto=true or log_target=true to keep prices positive.",
                )
            else:
                error = InvalidInputError("out_of_range", "The values are too large to price.")
            refusals.setdefault(row, error)

    def _nothing_known(self) -> InvalidInputError:
        names = listing([feature.name for feature in self._line.needed_features])
        detail = f"No feature has a value that the model knows. Give at least one of: {names}."
        return InvalidInputError(NOTHING_KNOWN, detail)
