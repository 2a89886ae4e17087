"""The first pass: what each column holds, and from that the features. Prices play no part."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil, log2
from operator import add

import numpy as np

from pricefit.core.arrays import Floats, Ints, Mask
from pricefit.errors import InvalidInputError
from pricefit.features.design import Design
from pricefit.features.kinds import Category, Date, Feature, Number
from pricefit.model.summary import Dropped
from pricefit.options.training import TrainOptions
from pricefit.tables import Column, NumberFormat, level_key
from pricefit.training.blocks import Block, join
from pricefit.training.gathering import Gathered, recoder
from pricefit.training.sales import Sales

SAMPLE_ROWS = 10_000
SAMPLE_CELLS = 1_000_000
# Squares of terms and prices, summed over the rows, must stay within floating point.
LARGEST = 1e100


@dataclass(frozen=True, slots=True)
class Profile:
    """For each measure, its filled cells; for each category, rows per label, blank first."""

    filled: Ints
    total: Floats
    lowest: Floats
    highest: Floats
    label_rows: Sequence[Ints]
    sample: list[Block]

    @classmethod
    @np.errstate(over="ignore", invalid="ignore")
    def of(cls, block: Block, labels: list[int], sampled: Mask) -> Profile:
        rows, values = block.rows, block.rows.measures
        filled, total = np.full(len(values), len(rows)), values.sum(axis=1)
        for at in np.flatnonzero(np.isnan(total)):
            present = values[at][~np.isnan(values[at])]
            filled[at], total[at] = len(present), present.sum()
        counts = zip(rows.codes, labels, strict=True)
        label_rows = [np.bincount(codes + 1, minlength=count + 1) for codes, count in counts]
        lowest, highest = np.fmin.reduce(values, 1), np.fmax.reduce(values, 1)
        return cls(filled, total, lowest, highest, label_rows, [block.take(sampled)])

    @np.errstate(over="ignore", invalid="ignore")
    def __add__(self, other: Profile) -> Profile:
        return Profile(
            self.filled + other.filled,
            self.total + other.total,
            np.fmin(self.lowest, other.lowest),
            np.fmax(self.highest, other.highest),
            list(map(add, self.label_rows, other.label_rows, strict=False)),
            self.sample + other.sample,
        )


@dataclass(frozen=True)
class Learned:
    """The design, with the sales and a sample of them recoded as its `Rows`."""

    design: Design
    sales: Sales
    sample: Block
    raw_sample: Block
    dropped: list[Dropped]
    min_level_rows: int


def learn_features(gathered: Gathered, free_text: dict[str, str], options: TrainOptions) -> Learned:
    """The plain design, which has no use for the columns of `free_text`."""
    sales = gathered.sales
    labels = [len(column.labels) for column in gathered.categories]
    min_level_rows = options.min_level_rows or min(10, ceil(len(sales) / 100))
    picks = sales.sampler(min(SAMPLE_ROWS, SAMPLE_CELLS // max(len(gathered.measures), 1)))
    profile = sales.total(lambda block: Profile.of(block, labels, picks(block)))
    sample = join(profile.sample)
    ordered = np.sort(sample.rows.measures, axis=1)

    found: dict[str, Feature | str] = {}
    for at, column in enumerate(gathered.measures):
        found[column.name] = _measure(
            column, profile, at, ordered[at], len(sales), min_level_rows, options
        )
    for column, counts in zip(gathered.categories, profile.label_rows, strict=True):
        found[column.name] = free_text.get(column.name) or _category(column, counts, min_level_rows)
    first = next((each for each in found.values() if isinstance(each, Category)), None)
    if first and not options.fit_intercept:
        # With no intercept to carry it, the reference level would be priced from zero.
        found[first.name] = first.model_copy(update={"has_reference": False})
    dropped = [
        Dropped(name=name, reason=why) for name, why in found.items() if isinstance(why, str)
    ]
    design = Design([each for each in found.values() if not isinstance(each, str)], options.degree)

    recode = recoder(gathered, design)
    recoded = replace(sample, rows=recode(sample.rows))
    return Learned(design, sales.recode(recode), recoded, sample, dropped, min_level_rows)


def _measure(
    column: Column,
    profile: Profile,
    at: int,
    ordered: Floats,
    rows: int,
    min_level_rows: int,
    options: TrainOptions,
) -> Number | Date | str:
    """The feature, or why there is none. `ordered` is a sorted sample of the column."""
    filled, lowest, highest = int(profile.filled[at]), profile.lowest[at], profile.highest[at]
    if not filled:
        return "empty"
    # Through the origin, a constant is the only intercept there is.
    if lowest == highest and filled == rows and (options.fit_intercept or not highest):
        return "constant"
    if max(-lowest, highest) > LARGEST ** (1 / options.degree):
        raise InvalidInputError(
            "value_too_large",
            f"'{column.name}' holds {max(lowest, highest, key=abs):.3g}, too large to fit at "
            f"degree {options.degree}. Rescale the column, or leave the row out with where=.",
        )
    mean = float(np.clip(profile.total[at] / filled, lowest, highest))
    return (Number if isinstance(column.format, NumberFormat) else Date).model_validate(
        {
            "name": column.name,
            "format": column.format,
            "mean": mean,
            "centre": _round_centre(mean, highest - lowest) if _may_centre(options) else 0.0,
            "has_blanks": filled < rows,
            "blank_is_known": rows - filled >= min_level_rows,
            "usual": _usual_range(ordered, float(lowest), float(highest)),
            "lowest": lowest,
            "highest": highest,
        }
    )


def _may_centre(options: TrainOptions) -> bool:
    """Centring keeps powers apart, but changes what a penalty, a rate or a given theta means."""
    given_theta = not isinstance(options.init, str) and options.solver != "normal_equation"
    return options.fit_intercept and not (options.penalised or options.learning_rate or given_theta)


def _round_centre(mean: float, width: float) -> float:
    """A value near the mean with few binary digits, so that subtracting it rounds nothing."""
    if width < np.finfo(float).tiny * 64:
        return mean
    step = 2.0 ** (ceil(log2(width)) - 6)
    return round(mean / step) * step


def _usual_range(ordered: Floats, lowest: float, highest: float) -> tuple[float, float]:
    """The middle 98% and a quarter of its width more, or as far as the data goes if not far."""
    count = int(ordered.searchsorted(np.nan))
    trimmed = ceil(count / 100)
    low, high = (ordered[trimmed], ordered[count - 1 - trimmed]) if count > 9 else (0, 0)
    if low == high:
        low, high = lowest, highest
    width = high - low
    return (
        min(low - width / 4, lowest if lowest >= low - width else low),
        max(high + width / 4, highest if highest <= high + width else high),
    )


def _category(column: Column, counts: Ints, min_level_rows: int) -> Category | str:
    labels = ["", *column.labels]
    seen = sorted(np.flatnonzero(counts), key=lambda at: (-counts[at], level_key(labels[at])))
    if len(seen) == 1:
        return "constant"
    common = int(np.count_nonzero(counts >= min_level_rows))
    if not common:
        return f"no level has min_level_rows={min_level_rows} rows"
    # A pool of one is that level under another name.
    common += common == len(seen) - 1
    reference, *others = (labels[at] for at in seen[:common])
    return Category(
        name=column.name,
        levels=(reference, *sorted(others, key=level_key)),
        pooled=tuple(labels[at] for at in seen[common:]),
    )
