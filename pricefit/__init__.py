"""Learn prices from a table of past sales.

>>> model = pricefit.train("sales.csv", target="price")
>>> model.quote(size=3000).prediction
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from pricefit.errors import PricefitError

if TYPE_CHECKING:
    from pricefit.interface import Model, Quote, load, train

__all__ = ["Model", "PricefitError", "Quote", "load", "train"]
__version__ = "0.1.0"

# numpy and scipy each bring an OpenBLAS, whose idle threads spin for 2ⁿ cycles. At the default of
# 28 they take the cores from each other. This must be set before either is loaded.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")


def __getattr__(name: str) -> Any:
    """The numerical libraries load on first use, so that `pricefit --help` need not wait."""
    if name not in __all__:
        raise AttributeError(f"module 'pricefit' has no attribute '{name}'")
    return getattr(import_module("pricefit.interface"), name)


def __dir__() -> list[str]:
    return __all__
