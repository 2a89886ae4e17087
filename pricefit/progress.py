"""Long work reports its stage and how far it is to a listener, such as a progress bar."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, float], None]
listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def reach(stage: str, fraction: float) -> None:
    if notify := listener.get():
        notify(stage, fraction)


@contextmanager
def progress_bar() -> Iterator[None]:
    """Shown in a terminal or a notebook after half a second, and gone when the work is."""
    if not (sys.stderr and sys.stderr.isatty()) and "ipykernel" not in sys.modules:
        yield
        return
    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}"
    with tqdm(total=1, bar_format=layout, delay=0.5, miniters=0, leave=False) as bar:

        def show(stage: str, fraction: float) -> None:
            bar.set_description_str(stage, refresh=False)
            bar.update(fraction - bar.n)

        with listener.set(show):
            yield
