"""What a model records of where it came from."""

from collections.abc import Iterable
from pathlib import PureWindowsPath
from typing import Any

from pricefit.errors import clip, listing
from pricefit.tables.names import tidy

LONGEST_NAME = 255
NAMED_FILES = 2


def origin(paths: Iterable[str], name: str | None) -> dict[str, Any]:
    """The summary's `source` and `name`. Folders are private, whichever slash parts them."""
    names = (tidy(clip(PureWindowsPath(path).name, LONGEST_NAME)) for path in paths)
    source = list(filter(None, names))
    return {"source": source, "name": tidy(name or listing(source, NAMED_FILES)) or None}
