"""Run the benchmarks that are named, or all, and print their tables as Markdown."""

import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from app import memory

# The peers run in this process, and get the same help from the allocator as pricefit does.
memory.keep_freed(1 << 29)
ALL = ["training", "serving", "stalls", "accuracy", "intervals", "reading", "everything", "scale"]
for name in sys.argv[1:] or ALL:
    with TemporaryDirectory() as folder:
        import_module(f"benchmarks.{name}").run(Path(folder))
