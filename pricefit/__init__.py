"""pricefit: learn prices from a table of past sales."""

import os

__version__ = "0.1.0"

# numpy and scipy each bring an OpenBLAS, whose idle threads spin for 2ⁿ cycles. At the default of
# 28 they take the cores from each other. This must be set before either is loaded.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
