"""Run the passes over a table's parts on a Dask cluster."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

from pricefit import __version__, parallel
from pricefit.errors import InvalidInputError, UnavailableError

WORKER_WAIT_SECONDS = 30


@contextmanager
def on_cluster(address: str) -> Iterator[None]:
    """The workers need the files at the same paths."""
    try:
        from distributed import Client
    except ImportError:
        detail = "A cluster needs Dask: install pricefit with the extra [cluster]."
        raise InvalidInputError("no_dask", detail) from None
    try:
        client: Any = Client(address, set_as_default=False)
        client.wait_for_workers(1, timeout=WORKER_WAIT_SECONDS)
    except (OSError, ValueError) as error:
        detail = f"No Dask scheduler with a worker answers at {address}: {error}"
        raise UnavailableError("cluster_unavailable", detail) from None

    def remotely(work: Callable[[Any], Any], items: Sequence[Any]) -> Iterator[Any]:
        # In order, so the sums round as they do locally. Dask reruns what a lost worker held.
        futures = deque(client.map(work, list(items), key="pricefit", pure=False))
        while futures:
            yield futures.popleft().result()

    with closing(client), parallel.cluster.set(remotely):
        _check_installed(client)
        yield


def _check_installed(client: Any) -> None:
    # A nested function is pickled whole, so it runs where pricefit is missing.
    def version() -> str | None:
        try:
            return __import__("pricefit").__version__
        except ImportError:
            return None

    found = {"scheduler": client.run_on_scheduler(version)}
    found |= {f"worker {address}": each for address, each in client.run(version).items()}
    for machine, installed in found.items():
        if installed != __version__:
            has = f"pricefit {installed}" if installed else "no pricefit"
            raise InvalidInputError(
                "cluster_not_set_up",
                f"The Dask {machine} has {has}. Install pricefit {__version__} on the scheduler "
                "and on every worker.",
            )
