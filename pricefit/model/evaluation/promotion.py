"""Whether a new model should replace the live one, judged on sales that neither was fitted on."""

from typing import TYPE_CHECKING

import numpy as np

from pricefit.core.arrays import Floats, Ints, Mask
from pricefit.errors import InvalidInputError, counted, listing
from pricefit.features.rows import Rows
from pricefit.model.automatic.sales import Sales
from pricefit.model.evaluation.paired import compare
from pricefit.model.evaluation.scoring import bounds_of
from pricefit.model.files import read_for
from pricefit.model.summary import Promotion
from pricefit.tables import RawTable, find_name, name_key

if TYPE_CHECKING:
    from pricefit.model.model import Model

FEWEST_ROWS = 30
# A price is wild if the live model misses it by this factor, and by so many of its typical errors.
WILD_FACTOR, WILD_ERRORS = 1.5, 5
MOST_WILD = 0.2
VERDICTS = {
    "better": "The new model is better",
    "worse": "The new model is worse",
    "unclear": "The new model is not clearly better",
}


def judge(new: Model, live: Model, raw: RawTable) -> Promotion:
    """`new` was trained on `raw`, and has sales. No reason quotes a cell: the read key sees it."""

    def refusal(reason: str, rows: int = 0) -> Promotion:
        return Promotion(promoted=False, reason=reason, against=live.summary.id, rows=rows)

    if obstacle := _incompatibility(new, live):
        return refusal(obstacle)
    sales = new.sales
    assert sales
    try:
        at, rows = _as_read_by(live, raw, sales.row_numbers)
    except InvalidInputError as error:
        return refusal(f"The live model cannot read this table ({error.code}).")
    if (unseen := _unseen_by(live, rows, sales.prices[at], sales.weights[at])) is None:
        return refusal(
            "There is no telling which of these sales the live model saw: it has no date, and did "
            "not keep them all. Compare the two with evaluate, and move the alias yourself."
        )
    prices, own = sales.prices[at[unseen]], sales.estimates[at[unseen]]
    theirs = bounds_of(live, rows.take(unseen))[0] if unseen.any() else own
    result = compare(prices, own, theirs, live.summary.id)
    if result.rows < FEWEST_ROWS:
        found = f"Too few sales that the live model never saw: {result.rows}"
        return refusal(f"{found}, and it takes {FEWEST_ROWS} to judge.", result.rows)

    # A model fitted to corrupt prices estimates them better than a sound one does.
    wild, factor = _wild_share(live, prices, theirs)
    reason = (
        f"{VERDICTS[result.verdict]}: a median error of {result.own_mdape:.2%} to the live one's "
        f"{result.mdape:.2%}, on {counted(result.rows, 'sale')} that neither was fitted on."
    )
    if wild > MOST_WILD:
        reason = (
            f"The new prices look corrupt: {wild:.0%} of them differ from the live model's "
            f"estimate by a factor of over {factor:.2g}. If they are right, set the alias."
        )
    return Promotion(
        promoted=result.verdict == "better" and wild <= MOST_WILD,
        reason=reason,
        against=live.summary.id,
        rows=result.rows,
        mdape=result.own_mdape,
        against_mdape=result.mdape,
    )


def _incompatibility(new: Model, live: Model) -> str | None:
    """What would change the meaning of today's requests, or have them refused."""
    ours, theirs = new.summary, live.summary
    if name_key(ours.target) != name_key(theirs.target):
        return f"The new model predicts '{ours.target}', and the live one '{theirs.target}'."
    # A dropped column is still accepted, and a category takes any value.
    types = {name_key(each.name): "category" for each in ours.dropped}
    types |= {name_key(each.name): each.type for each in new.line.features}
    lost = [
        x.name for x in theirs.features if types.get(name_key(x.name)) not in (x.type, "category")
    ]
    if lost:
        return f"Clients could no longer send {listing(lost)}: it is gone, or has another type."
    return None


def _as_read_by(model: Model, raw: RawTable, row_numbers: Ints) -> tuple[Ints, Rows]:
    """Those rows of the table in the model's own formats, and their places in `row_numbers`."""
    target = find_name(model.summary.target, raw.names)
    table = read_for(model, raw, {str(target): model.line.target_format})
    numbers, parts = [], []
    for chunk in table.chunks():
        wanted = np.isin(chunk.row_numbers, row_numbers)
        numbers.append(chunk.row_numbers[wanted])
        parts.append(model.parser.from_chunk(table, chunk).rows.take(wanted))
    rows = Rows(np.hstack([x.numeric for x in parts]), np.hstack([x.codes for x in parts]))
    return row_numbers.searchsorted(np.concatenate(numbers)), rows


def _unseen_by(model: Model, rows: Rows, prices: Floats, weights: Floats) -> Mask | None:
    """The rows that are known not to have been in the model's training. None if none can be."""
    if model.sales and len(model.sales) == model.summary.rows:
        return ~_among(model.sales, rows.numeric, prices)
    if (seen := _training_run(model, rows, weights)).any():
        return ~seen
    if (date := model.sale_date) is None:
        return None
    return rows.numeric[date] > model.line.design.numeric[date].highest


def _among(sales: Sales, numeric: Floats, prices: Floats) -> Mask:
    """By price, numbers and dates. Text is ignored, since a later export may spell it otherwise."""

    def keys(numeric: Floats, prices: Floats) -> list[bytes]:
        return [row.tobytes() for row in np.nan_to_num(np.vstack([numeric, prices]).T + 0.0)]

    known = set(keys(sales.numeric.reshape(-1, len(sales)), sales.prices))
    return np.array([key in known for key in keys(numeric, prices)], bool)


def _training_run(model: Model, rows: Rows, weights: Floats) -> Mask:
    """Where the model's training rows stand together: a run of that length and mean estimate."""
    line, length = model.line, model.summary.rows
    seen = np.zeros(len(rows), bool)
    if len(rows) < length:
        return seen
    estimates = line.theta[0] + line.design.times(rows, np.array(line.theta[1:])[:, None])[:, 0]
    gaps = weights * (estimates - line.typical)
    sums = np.append(0, gaps.cumsum())
    for start in np.flatnonzero(np.abs(sums[length:] - sums[:-length]) < 1e-7 * gaps.std()):
        seen[start : start + length] = True
    return seen


@np.errstate(all="ignore")
def _wild_share(live: Model, prices: Floats, estimates: Floats) -> tuple[float, float]:
    """The share of wild prices, and the factor that makes one so."""
    errors = live.summary.metrics.validation or live.summary.metrics.train
    factor = max(WILD_FACTOR, 1 + WILD_ERRORS * (errors.mdape or 0))
    ratios = (estimates / prices)[np.isfinite(estimates)]
    return float(np.mean((ratios > factor) | (ratios < 1 / factor))), factor
