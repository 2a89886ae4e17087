"""What pricefit tells a user: errors that stop a request, and notices that do not."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice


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


class ForbiddenError(PricefitError):
    """The key does not allow it."""


class NotFoundError(PricefitError):
    """No such model, alias or job."""


class ConflictError(PricefitError):
    """Not possible in the state that things are in."""


class UnavailableError(PricefitError):
    """Not now: the service is busy or its database is away. Trying again may work."""


class ExhaustedError(PricefitError):
    """The disk is full, or the work needed more memory than there is."""


DISK_FULL = "disk_full", "The disk is full, so this was not done. Nothing stored was harmed."
OUT_OF_MEMORY = (
    "out_of_memory",
    "The process doing the work ended, most likely for lack of memory. Use fewer rows or "
    "columns, or give the server more.",
)


@dataclass(frozen=True, slots=True)
class Notice:
    """A warning that comes with a result."""

    code: str
    message: str


def clip(value: object, length: int = 60) -> str:
    """Someone's value, cut short enough to quote in a message."""
    text = str(value)
    return text if len(text) <= length else text[: length - 1] + "…"


def listing(items: Collection[object], most: int = 10) -> str:
    """The first few items, and how many more there are."""
    shown = ", ".join(clip(item) for item in islice(items, most))
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
