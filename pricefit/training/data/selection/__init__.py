"""Which column is the target, which could be features, and why the rest are not."""

from dataclasses import dataclass
from functools import partial

from pricefit.errors import InvalidInputError, Notice, listing
from pricefit.model.summary import Dropped, Reason
from pricefit.options.training import TrainOptions
from pricefit.parallel import spread
from pricefit.tables import Column, RawTable, Table, read_table
from pricefit.training.data.selection import identifiers
from pricefit.training.data.selection.head import Head
from pricefit.training.data.selection.leaks import find_leaks, leak_notices
from pricefit.training.data.selection.roles import Roles

FEW_LEVELS = 20


@dataclass(frozen=True)
class Selection:
    """A table read for training. Names are as the file spells them.

    `free_text` gives the reason why a plain line cannot use each of some candidates. Rows that
    differ in one of `ids` are not duplicates.
    """

    table: Table
    target: str | None
    candidates: list[str]
    free_text: dict[str, str]
    dropped: list[Dropped]
    roles: Roles
    group: str | None
    ids: list[str]
    notices: list[Notice]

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
    roles = Roles.of(raw.names, options)
    # Ids tell sales apart and join their rows, so they are read even if they are not wanted.
    ids = [name for name in raw.names if identifiers.names_ids(name)]
    needed = {*roles.steering, *roles.priced, *ids, roles.group}
    names = [name for name in raw.names if name not in roles.unwanted or name in needed]
    read = partial(read_table, raw, names=names, mapper=spread, numeric=roles.numeric)
    head = Head(read(categorical=roles.categorical))
    priced = _numbers(head.table, roles.priced)
    target = priced[0] if len(priced) == 1 else roles.target

    row_numbers = [x for x in names if x in raw.unnamed or identifiers.names_row_numbers(x)]
    quantities = {target, roles.time_column, *roles.numeric}
    ids = [name for name in ids if name not in quantities]
    id_like = [name for name in (*ids, *row_numbers) if name not in quantities]
    group, notices = _group(head, roles, target, id_like)
    unwanted = dict(roles.unwanted)
    if group and group not in roles.insisted:
        unwanted.setdefault(group, Reason.GROUP)
    if codes := [x for x in ids if x not in unwanted and identifiers.has_few_codes(head, x)]:
        head = Head(read(categorical=[*roles.categorical, *codes]))

    table = head.table
    reasons = {
        name: unwanted.get(name) or _unusable(head, name, roles.insisted, id_like)
        for name in raw.names
        if name != target
    }
    free_text = {
        name: reason
        for name, reason in reasons.items()
        if options.auto and reason.startswith(Reason.FREE_TEXT) and _is_name(table.columns[name])
    }
    reasons |= dict.fromkeys(free_text, "")
    if target:
        leaks, warnings = _leaks(head, [x for x in reasons if not reasons[x]], target, roles)
        reasons, notices = reasons | leaks, notices + warnings
    candidates = [name for name, reason in reasons.items() if not reason]

    used = {target, *candidates, *roles.steering}
    for column in table.columns.values():
        if column.problem and column.name in used:
            raise column.problem
    # How the cells of a mere id were read is of no interest.
    heard = [each for each in table.columns.values() if each.name in used or each.name not in ids]
    return Selection(
        table=table,
        target=target,
        candidates=candidates,
        free_text=free_text,
        dropped=[Dropped(name=name, reason=reason) for name, reason in reasons.items() if reason],
        roles=roles,
        group=group,
        ids=[name for name in names if name == group or (name in ids and reasons[name])],
        notices=table.notices + [each for column in heard for each in column.notices] + notices,
    )


def _numbers(table: Table, names: list[str]) -> list[str]:
    return [name for name in names if table.columns[name].format.type == "number"]


def _group(
    head: Head, roles: Roles, target: str | None, id_like: list[str]
) -> tuple[str | None, list[Notice]]:
    """The one that was asked for, or else the one that is found, and a notice of that."""
    if roles.group or not target:
        return roles.group, []
    others = [name for name in head.table.columns if name not in id_like]
    suspects = [name for name in id_like if name not in roles.insisted]
    if not (group := identifiers.find_sale_id(head, suspects, target, others)):
        return None, []
    message = (
        f"Rows with the same '{group}' have the same '{target}', so they are taken for one sale: "
        f"validation keeps them in one fold, as group={group} does."
    )
    return group, [Notice("grouped_rows", message)]


def _leaks(
    head: Head, candidates: list[str], target: str, roles: Roles
) -> tuple[dict[str, str], list[Notice]]:
    """Why some columns that are made from the price are left out, and a warning of the others."""
    if len(candidates) < 2:
        return {}, []
    leaks = find_leaks(head, _numbers(head.table, candidates), target)
    named = [leak for leak in leaks if leak.named and leak.column not in roles.insisted]
    reasons = {leak.column: leak.reason for leak in named[: len(candidates) - 1]}
    return reasons, list(leak_notices([x for x in leaks if x.column not in reasons], target))


def _unusable(head: Head, name: str, insisted: set[str], id_like: list[str]) -> str:
    """Why a column cannot be a feature; empty if it can."""
    table, column = head.table, head.table.columns[name]
    filled = table.filled(column)
    if not filled:
        return "no readable value" if column.unreadable else "empty"
    if column.too_many_labels:
        return f"{Reason.FREE_TEXT}: too many different values to keep"
    if name in insisted:
        return ""
    if filled == 1 < table.rows:  # its term would fit that row's price and say nothing of others
        return Reason.ONE_CELL
    if name in id_like and (reason := identifiers.id_reason(head, name)):
        return reason
    levels = len(column.labels)
    if levels == table.rows > 1 or levels > max(FEW_LEVELS, filled / 2):
        return f"{Reason.FREE_TEXT}: {levels:,} different values in {filled:,} cells"
    return ""


def _is_name(column: Column) -> bool:
    """Whether the labels start alike, as the names of cars do and addresses do not."""
    first_words = {label.casefold().partition(" ")[0] for label in column.labels}
    return not column.too_many_labels and len(first_words) < len(column.labels) / 3
