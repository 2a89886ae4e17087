"""How long work says where it is, to whoever is listening."""

from collections.abc import Callable
from contextvars import ContextVar

Listener = Callable[[str, float], None]
listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def reach(stage: str, fraction: float) -> None:
    if hear := listener.get():
        hear(stage, fraction)
