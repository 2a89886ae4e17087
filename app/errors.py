"""What pricefit tells a user: errors that stop a request, and notices that do not."""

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
