"""Time and peak memory of the command line as a file grows to 5 GB. It needs 8 GB of disk."""

import subprocess
import sys
import time

from benchmarks.harness import heading, row, sales
from tests.servers import environment

# A process starts with the peak memory of its parent, so a small one stands between.
MEASURED = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def measure(folder, *arguments):
    command = [sys.executable, "-c", MEASURED, sys.executable, "-m", "app", *arguments]
    started = time.perf_counter()
    kilobytes = int(subprocess.check_output(command, cwd=folder, env=environment()))
    return f"{time.perf_counter() - started:.1f} s", f"{kilobytes * 1024 / 1e6:,.0f} MB"


def run(folder):
    heading("file", "rows", "size", "train", "peak memory", "predict", "peak memory")
    (folder / "parts").mkdir()
    with (text := folder / "large.csv").open("wb") as file:
        for part in range(40):
            table = sales(820_000, 15, categories=True, seed=part)
            table.write_csv(file, include_header=not part)
            table.write_parquet(folder / f"parts/{part:02}.parquet")
            if part + 1 not in (4, 40):
                continue
            file.flush()
            for name, pattern in [("CSV", text.name), ("Parquet", "parts/*.parquet")]:
                size = sum(path.stat().st_size for path in folder.glob(pattern))
                figures = *measure(folder, "train", pattern), *measure(folder, "predict", pattern)
                row(name, f"{len(table) * (part + 1):,}", f"{size / 1e9:.1f} GB", *figures)
