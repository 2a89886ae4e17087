"""Run the benchmarks that are named, or all, and print their tables as Markdown."""

import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from app import memory

# The peers run in this process, and get the same help from the allocator as pricefit does.
memory.keep_freed(1 << 29)
for name in sys.argv[1:] or ["training", "serving", "accuracy", "reading", "everything", "scale"]:
    with TemporaryDirectory() as folder:
        import_module(f"benchmarks.{name}").run(Path(folder))
