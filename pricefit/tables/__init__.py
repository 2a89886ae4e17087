"""Bytes to typed columns, and back.

`open_table`, `open_files` and `open_frame` give a `RawTable` of cells, which `read_table` turns
into a `Table` of typed `Chunk`s. Imports point down: formats, layout, types, cells.
"""

import lazy_loader

# The names are in __init__.pyi. Each loads on first use, so that one quote need not load polars.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
