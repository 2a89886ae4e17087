"""pricefit: learn prices from a table of past sales."""

__version__ = "0.1.0"
