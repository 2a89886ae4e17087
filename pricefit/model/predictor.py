"""Prices, intervals and explanations for rows, one or a million."""

from collections.abc import Iterator
from dataclasses import dataclass
from threading import Lock

import numpy as np
from cachetools import LRUCache
from scipy.special import exprel

from pricefit.core.arrays import Floats, Ints, Mask, as_column
from pricefit.core.moments import Moments
from pricefit.errors import InvalidInputError, Notice, listing
from pricefit.features.columns import spell
from pricefit.features.inputs import Inputs
from pricefit.features.rows import LEFT_OUT, NO_LEVEL, Rows
from pricefit.model.conditional import ConditionalModel
from pricefit.model.linear import LinearModel
from pricefit.tables import word_codes

LARGEST = np.finfo(float).max
NOTHING_KNOWN = "no_known_feature"
# A model's conditional models may take the room of this many covariance matrices, or a megabyte.
CACHE_ROOM = 4
# Rows are encoded in runs of about this many terms, which stay in the processor's cache.
RUN_CELLS = 1 << 19
# Each set of known features costs terms³ operations; a request may ask for this many.
PATTERN_WORK = 4e12


class WouldBlockError(Exception):
    """The answer needs work that is too slow for the event loop."""


@dataclass(slots=True)
class Prices:
    """`bounds` (3 × rows) are the line's own estimates, then their intervals' lower and upper ends.

    A row in `refusals` has no price to serve. `mean` is there for log models; `parts`
    (rows × features + 1), each feature's contribution and last the baseline, if asked for.
    `assumed` (dates × rows) is where the last training date stood in for a missing one.
    """

    bounds: Floats
    mean: Floats | None
    parts: Floats | None
    known: Mask
    assumed: Mask
    days: Floats | None
    notices: list[tuple[Notice, ...]]
    refusals: dict[int, InvalidInputError]


class Predictor:
    def __init__(self, line: LinearModel, moments: Moments) -> None:
        self._line, self._moments = line, moments
        self._design = design = line.design
        self.room = max(CACHE_ROOM * moments.cross.nbytes, 1 << 20)
        self._conditionals = LRUCache[bytes, ConditionalModel](self.room, lambda x: x.footprint)
        self._lock = Lock()
        self._blank_is_known = as_column([feature.blank_is_known for feature in design.numeric]) > 0
        self._has_words = any(number.word_terms for number in design.numbers)
        self._usual_low = as_column([feature.usual[0] for feature in design.numeric])
        self._usual_high = as_column([feature.usual[1] for feature in design.numeric])
        self._most_patterns = int(np.clip(PATTERN_WORK / len(line.theta) ** 3, 64, 20_000))
        self._floor = -np.inf if line.allow_negative else 0.0
        self._run = max(RUN_CELLS // len(line.theta), 256)

    @np.errstate(all="ignore")
    def price(
        self, inputs: Inputs, level: float, *, explain: bool = False, may_block: bool = True
    ) -> Prices:
        # For one row, the time goes to starting array operations. So they are few, and each
        # check first counts its hits, which is cheaper than finding them.
        rows, count = inputs.rows, len(inputs.rows)
        refusals = dict(inputs.unreadable)
        known, assumed, days = self._settle(rows, refusals)
        notices: list[tuple[Notice, ...]] = [()] * count
        bounds = np.empty((3, count))
        uplift = np.empty(count) if self._line.log_target else None
        parts = np.empty((count, len(known) + 1)) if explain else None

        for pattern, at in _patterns(known, self._run, self._most_patterns):
            conditional = self._conditional(pattern, may_block)
            matrix = self._design.encode(rows.take(at) if count > 1 else rows)
            bounds[:, at] = conditional.bounds(matrix, level)
            if uplift is not None:
                uplift[at] = conditional.mean_over_median
            if parts is not None:
                parts[at, :-1], parts[at, -1] = (
                    conditional.contributions(matrix),
                    conditional.baseline,
                )
            if conditional.notices:
                for row in range(at.start, at.stop) if isinstance(at, slice) else at.tolist():
                    notices[row] = conditional.notices
        for row, noticed in inputs.notices.items():
            notices[row] += tuple(noticed)
        self._warn_of_range(rows, notices)

        if self._line.log_target:
            if parts is not None:
                # Each feature gets the share of the price's rise that it has of the log's.
                rise, parts[:, -1] = bounds[0] - parts[:, -1], np.exp(parts[:, -1])
                parts[:, :-1] *= (parts[:, -1] * exprel(rise))[:, None]
            np.exp(bounds, out=bounds)
        if np.count_nonzero(np.isfinite(bounds) & (bounds >= self._floor)) < bounds.size:
            self._keep_servable(bounds, refusals)
        mean = None if uplift is None else np.minimum(bounds[0] * uplift, LARGEST)
        return Prices(bounds, mean, parts, known, assumed, days, notices, refusals)

    def _settle(
        self, rows: Rows, refusals: dict[int, InvalidInputError]
    ) -> tuple[Mask, Mask, Floats | None]:
        """Which features each row knows, and the date it is priced at. Fills in missing dates."""
        numeric = rows.numeric
        known = np.isfinite(numeric)
        if self._design.categories:
            known = np.concatenate([known, rows.codes[self._design.level_codes] != NO_LEVEL])
        dates = slice(len(self._design.numbers), len(numeric))
        assumed = known[:0]
        if np.count_nonzero(known) < known.size:
            known[: len(numeric)] |= np.isnan(numeric) & self._blank_is_known
            if self._has_words:
                known[: len(numeric)] |= word_codes(numeric) > 0
            for row in np.flatnonzero(~known.any(axis=0)).tolist():
                refusals.setdefault(row, self._nothing_known())
            if self._design.dates:
                assumed = ~known[dates] & self._line.needed[dates, None]
                numeric[dates] = np.where(assumed, self._design.last_days, numeric[dates])
                known[dates] |= assumed
        if not self._design.dates:
            return known, assumed, None
        return known, assumed, np.minimum(numeric[dates.start], self._design.last_days[0])

    def _conditional(self, known: Mask, may_block: bool) -> ConditionalModel:
        key = known.tobytes()
        with self._lock:
            conditional = self._conditionals.get(key)
        if conditional is None:
            if not may_block:
                raise WouldBlockError
            conditional = ConditionalModel(self._line, self._moments, known.copy())
            with self._lock:
                self._conditionals[key] = conditional
        return conditional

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

    def _keep_servable(self, bounds: Floats, refusals: dict[int, InvalidInputError]) -> None:
        """Stop intervals at the floor, and refuse the rows that fall below it or overflow."""
        estimate, floor = bounds[0], self._floor
        servable = (estimate >= floor) & ~np.isinf(bounds).any(axis=0)
        np.maximum(bounds[1], floor, out=bounds[1])
        for row in np.flatnonzero(~servable).tolist():
            if -np.inf < estimate[row] < floor:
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


def _patterns(known: Mask, run: int, most: int) -> Iterator[tuple[Mask, slice | Ints]]:
    """Each distinct set of known features, with runs of the rows that have it."""
    count = known.shape[1]
    if count == 1 or (known == known[:, :1]).all():
        for start in range(0, count, run):
            yield known[:, 0], slice(start, min(start + run, count))
        return
    packed = np.packbits(known, axis=0)
    order = np.lexsort(packed)
    ordered = packed[:, order]
    changes = np.flatnonzero((ordered[:, 1:] != ordered[:, :-1]).any(axis=0)) + 1
    if len(changes) >= most:
        raise InvalidInputError(
            "too_many_patterns",
            f"The rows leave out {len(changes) + 1:,} different sets of features, and this model "
            f"takes {most:,} at a time. Send fewer rows, or give every row the same features.",
        )
    for rows in np.split(order, changes):
        for start in range(0, len(rows), run):
            yield known[:, rows[0]], rows[start : start + run]
