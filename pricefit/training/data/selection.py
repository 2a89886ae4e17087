"""Which column is the target, which could be features, and why the rest are not."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pricefit.errors import InvalidInputError, Notice, listing
from pricefit.model.summary import Dropped, Reason
from pricefit.options.training import TrainOptions
from pricefit.parallel import spread
from pricefit.tables import (
    Column,
    Condition,
    RawTable,
    Table,
    find_name,
    name_key,
    parse_conditions,
    read_table,
    require_name,
    require_names,
)

ID_NAME = re.compile(
    r"(?i:^(?:#|no\.?|nr\.?|s\.? ?no\.?|case|obs|row(?:.?(?:names?|num(?:ber)?))?|serial|index|idx"
    r"|order|pid|id[ _.-].*)$|(?:^|[ _.-])(?:id|uuid)$)|[a-z](?:Id|ID)$"
)
# A sale can be listed twice, so not quite every id need be distinct.
DISTINCT_IDS = 0.8
ID_SAMPLE = 100_000
FEW_LEVELS = 20


@dataclass(frozen=True)
class Selection:
    """A table read for training. Names are as the file spells them.

    `free_text` gives the reason why a plain line cannot use each of some candidates.
    """

    table: Table
    target: str | None
    candidates: list[str]
    free_text: dict[str, str]
    dropped: list[Dropped]
    conditions: list[Condition]
    time_column: str | None
    weight: str | None

    @property
    def notices(self) -> list[Notice]:
        columns = self.table.columns.values()
        return self.table.notices + [notice for column in columns for notice in column.notices]

    def require_target(self) -> str:
        """The target, once it is known to hold prices."""
        if self.target is None:
            raise InvalidInputError(
                "no_target",
                "It is not clear which column is the price. Name it with target=. "
                f"The columns are: {listing(list(self.table.columns), 100)}.",
            )
        column = self.table.columns[self.target]
        if column.unreadable > self.table.filled(column):
            seen = " ".join(notice.message for notice in column.notices)
            raise InvalidInputError(
                "non_numeric_target",
                f"The target '{self.target}' is not a column of numbers. {seen} "
                "Name the column of prices with target=.",
            )
        return self.target


def select(raw: RawTable, options: TrainOptions) -> Selection:
    names = raw.names
    features, exclude, categorical, numeric = (
        require_names(getattr(options, option), names, option)
        for option in ("features", "exclude", "categorical", "numeric")
    )
    target = _named_target(names, options.target, exclude)
    time_column = options.time_column and require_name(options.time_column, names, "time_column")
    weight = options.weight and require_name(options.weight, names, "weight")
    conditions = parse_conditions(options.where, names)
    _refuse_overlap(features, exclude, "both features and exclude")
    _refuse_overlap(
        [weight], [*features, *categorical, target or ""], "weight, and a feature or the target"
    )
    _refuse_overlap(categorical, numeric, "both categorical and numeric")
    _refuse_overlap([target], [*features, *categorical], "features or categorical, and the target")

    unwanted = dict.fromkeys(set(names) - set(features) if features else (), Reason.NOT_CHOSEN)
    unwanted |= dict.fromkeys(exclude, Reason.EXCLUDED)
    unwanted |= {weight: Reason.WEIGHT} if weight else {}
    steering = {condition.column for condition in conditions} | {time_column, target, weight} - {
        None
    }
    priced = [] if target else [name for name in names if "price" in name_key(name)]
    table = read_table(
        raw,
        names=[name for name in names if name not in unwanted or name in {*steering, *priced}],
        categorical=categorical,
        mapper=spread,
        numeric=[*numeric, *filter(None, [target, weight])],
    )
    priced = [name for name in priced if name not in {*features, *exclude}]
    numbers = [name for name in priced if table.columns[name].format.type == "number"]
    target = numbers[0] if len(numbers) == 1 else target

    insisted = {*features, *categorical, *numeric}
    candidates, free_text, dropped = [], {}, []
    for name in names:
        if name == target:
            continue
        reason = unwanted.get(name) or _unusable(table, raw, name, insisted=name in insisted)
        if (
            reason
            and reason.startswith(Reason.FREE_TEXT)
            and not table.columns[name].too_many_labels
            and options.auto
            and _is_name(table.columns[name])
        ):
            candidates.append(name)
            free_text[name] = reason
        elif reason:
            dropped.append(Dropped(name=name, reason=reason))
        else:
            candidates.append(name)
    used = {target, *candidates, *steering}
    for column in table.columns.values():
        if column.problem and column.name in used:
            raise column.problem
    return Selection(
        table,
        target,
        candidates,
        free_text,
        dropped,
        conditions,
        time_column or None,
        weight or None,
    )


def _named_target(names: Sequence[str], given: str | None, exclude: list[str]) -> str | None:
    """The target, if names alone settle it."""
    if given is not None:
        return require_name(given, names, "target")
    priced = [name for name in names if "price" in name_key(name)]
    if len(priced) == 1:
        return priced[0]
    return find_name("price", [name for name in priced if name not in exclude])


def _refuse_overlap(first: Sequence[str | None], second: Sequence[str], where: str) -> None:
    if both := [name for name in second if name in set(first)]:
        raise InvalidInputError("conflicting_options", f"'{both[0]}' is in {where}. Choose one.")


def _unusable(table: Table, raw: RawTable, name: str, *, insisted: bool) -> str | None:
    column = table.columns[name]
    filled = table.filled(column)
    if not filled:
        return "no readable value" if column.unreadable else "empty"
    if column.too_many_labels:
        return f"{Reason.FREE_TEXT}: too many different values to keep"
    if insisted:
        return None
    if filled == 1 < table.rows:  # its term would fit that row's price and say nothing of others
        return Reason.ONE_CELL
    id_like = name in raw.unnamed or ID_NAME.search(name)
    if id_like and _is_distinct(table, column, filled):
        return Reason.ROW_ID
    levels = len(column.labels)
    if levels == table.rows > 1 or levels > max(FEW_LEVELS, filled / 2):
        return f"{Reason.FREE_TEXT}: {levels:,} different values in {filled:,} cells"
    return None


def _is_name(column: Column) -> bool:
    """Whether the labels start alike, as the names of cars do and addresses do not."""
    return (
        len({label.casefold().partition(" ")[0] for label in column.labels})
        < len(column.labels) / 3
    )


def _is_distinct(table: Table, column: Column, filled: int) -> bool:
    """Whether nearly all of a column's labels or whole numbers differ. The first rows tell."""
    if column.format.type != "number":
        return len(column.labels) >= DISTINCT_IDS * filled
    values = np.empty(0)
    for chunk in table.chunks():
        more = chunk.values[column.name]
        values = np.append(values, more[~np.isnan(more)])
        if len(values) >= ID_SAMPLE:
            break
    values = np.sort(values[:ID_SAMPLE])
    distinct = 1 + np.count_nonzero(np.diff(values))
    return bool((values == np.round(values)).all() and distinct >= DISTINCT_IDS * len(values))
