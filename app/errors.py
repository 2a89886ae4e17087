"""What pricefit tells a user: errors that stop a request, and notices that do not."""

from collections.abc import Sequence
from dataclasses import dataclass


class PricefitError(Exception):
    """`code` is stable, for programs; `detail` names the cause and what to do about it."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail

    def __str__(self) -> str:
        return self.detail


class InvalidInputError(PricefitError):
    """A file, option or value that cannot be used."""


class TooLargeError(PricefitError):
    """More bytes than a stated limit allows."""


class NotFoundError(PricefitError):
    """No such model."""


@dataclass(frozen=True, slots=True)
class Notice:
    """A warning that comes with a result."""

    code: str
    message: str


def clip(value: object, length: int = 60) -> str:
    """Someone's value, cut short enough to quote in a message."""
    text = str(value)
    return text if len(text) <= length else text[: length - 1] + "…"


def listing(items: Sequence[object], most: int = 10) -> str:
    """The first few items, and how many more there are."""
    shown = ", ".join(clip(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"
