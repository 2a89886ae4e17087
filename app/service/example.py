"""A made-up table of house sales, so that a new installation has something to answer with."""

from contextlib import nullcontext
from functools import cache
from pathlib import Path
from typing import BinaryIO

import numpy as np

EXAMPLE_NAME = "synthetic_houses.csv"
ROWS = 200
DISTRICT_PREMIUMS = {"Hillside": 40_000, "Old Town": 15_000, "Riverside": 0}


def is_example(file: BinaryIO | Path) -> bool:
    """Whether the file is the example, downloaded and sent back."""
    text = example_csv()
    with file.open("rb") if isinstance(file, Path) else nullcontext(file) as opened:
        return opened.read(len(text) + 1) == text


@cache
def example_csv() -> bytes:
    """The same CSV every time. It is synthetic: no row is a real sale."""
    random = np.random.RandomState(0)  # The generator whose stream numpy promises never to change.
    size = random.uniform(800, 4200, ROWS).round(-1)
    bedrooms = np.clip(size / 900 + random.normal(0.8, 0.6, ROWS), 1, 6).round()
    age = random.randint(0, 60, ROWS)
    district = random.choice(list(DISTRICT_PREMIUMS), ROWS)
    premium = np.array([DISTRICT_PREMIUMS[name] for name in district])
    worth = 80_000 + 125 * size + 5_000 * bedrooms - 700 * age + premium
    price = (worth + random.normal(0, 22_000, ROWS)).round(-2)
    rows = zip(size, bedrooms, age, district, price, strict=True)
    lines = ["{:.0f},{:.0f},{},{},{:.0f}\n".format(*row) for row in rows]
    return "".join(["size,bedrooms,age,district,price\n", *lines]).encode()
