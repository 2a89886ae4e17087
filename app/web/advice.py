"""A warning's advice about options, as a button that follows it."""

import re
from typing import NamedTuple

from pricefit.errors import Notice, clip
from pricefit.options.training import TrainOptions

# For each warning, how its message may end: `option` and `value` are the advice. A message can
# quote the file's cells, so only these endings and options count.
ENDINGS = {
    "target_leak": r", as in (?P<option>exclude)=(?P<value>.+)\.",
    "token_prices": r" with (?P<option>where)=(?P<value>.+)\.",
    "influential_rows": r"; to leave such rows out, use (?P<option>where)=(?P<value>.+)\.",
    "duplicate_rows": r": use (?P<option>drop_duplicates)=(?P<value>true)[a-z ]*\.",
    "not_converged": r", or add (?P<option>penalty)=(?P<value>ridge)\.",
    "read_as_text": r" To read it as numbers, set (?P<option>numeric)=(?P<value>.+)",
    "read_as_dates": r" To read it as numbers, set (?P<option>numeric)=(?P<value>.+)",
    "decimal_assumed": r" If that is wrong, set (?P<option>decimal)=(?P<value>[.,])",
}
SEARCH = re.compile(
    r"(?: Use (?:loss=huber or )?|, or use )(?P<option>auto)=(?P<value>true)[a-z ]*\.$"
)
STEPS = re.compile(r" Raise max_iterations[a-z_ ]*\.$")
ALREADY_DONE = re.compile(r", as group=.* does\.$")
LABELS = {
    "exclude": "Leave out {}",
    "where": "Keep only {}",
    "drop_duplicates": "Count each sale once",
    "penalty": "Add a ridge penalty",
    "numeric": "Read {} as numbers",
    "decimal": "Take “{}” for the decimal mark",
    "auto": "Use “Best accuracy”",
}
OPTION = re.compile(rf"\b({'|'.join(TrainOptions.model_fields)})=")


class Advice(NamedTuple):
    """`options` are to be added, or unset if empty. With `field`, the user must give the value."""

    text: str
    label: str = ""
    options: dict[str, list[str]] = {}  # noqa: RUF012
    field: str = ""


def advice(warning: Notice) -> Advice:
    message, ending = warning.message, ENDINGS.get(warning.code)
    if found := SEARCH.search(message) or (ending and re.search(f"{ending}$", message)):
        option, value = found["option"], found["value"]
        # A name may itself hold a comma. The form passes over those that are no column.
        values = [*dict.fromkeys([value, *value.split(",")])] if option == "exclude" else [value]
        return Advice(_before(found), LABELS[option].format(clip(value)), {option: values})
    if found := STEPS.search(message):
        unset: dict[str, list[str]] = {"learning_rate": [], "max_iterations": [], "tolerance": []}
        return Advice(_before(found), "Let it choose its own steps", unset)
    if found := ALREADY_DONE.search(message):
        return Advice(_before(found))
    if named := OPTION.findall(message):
        return Advice(
            re.sub(r"(?<=\w)=(?=[.,]?(?: |$))", "", message), f"Set {named[-1]}", field=named[-1]
        )
    return Advice(message)


def _before(found: re.Match[str]) -> str:
    return found.string[: found.start()].removesuffix(".") + "."
