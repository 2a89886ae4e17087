"""A seeded hash of each row's content, which decides its fold and whether it is sampled.

It depends on nothing else: not the order of rows or columns, nor where chunks were cut.
"""

from collections.abc import Sequence
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from pricefit.core.arrays import Floats
from pricefit.tables import level_key, name_key

Hashes = NDArray[np.uint64]
GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def hash_texts(texts: Sequence[str], seed: int) -> Hashes:
    salt = seed.to_bytes(8, "little")
    digests = (blake2b(text.encode(), digest_size=8, salt=salt).digest() for text in texts)
    return np.frombuffer(b"".join(digests), "<u8")


def column_multipliers(names: Sequence[str], seed: int) -> Hashes:
    """An odd number for each column, so that equal values in different columns differ."""
    return hash_texts([name_key(name) for name in names], seed) | np.uint64(1)


def hash_levels(name: str, labels: Sequence[str], seed: int) -> Hashes:
    """The hash of each label, and last that of a blank."""
    column = name_key(name)
    return hash_texts([f"{column}={level_key(label)}" for label in [*labels, ""]], seed)


def hash_numeric(columns: Sequence[Floats], multipliers: Hashes) -> Hashes:
    """The sum over columns of each value's scrambled bits."""
    total = np.zeros(len(columns[0]), np.uint64)
    # Column by column, the scratch arrays stay in the processor's cache.
    for column, multiplier in zip(columns, multipliers, strict=True):
        total += scramble(column.view(np.uint64), multiplier)
    return total


def finish(sums: Hashes) -> Hashes:
    """Mix sums of hashes well enough that any of their bits can choose a fold."""
    return scramble(scramble(sums))


def scramble(bits: Hashes, multiplier: np.uint64 = GOLDEN) -> Hashes:
    """Multiplying carries low bits up and shifting brings high ones down; nothing is lost."""
    mixed = bits >> np.uint64(32)
    mixed ^= bits
    mixed *= multiplier
    mixed ^= mixed >> np.uint64(29)
    return mixed
