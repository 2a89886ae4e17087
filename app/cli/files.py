"""The files that commands read and write."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from glob import glob
from pathlib import Path
from shutil import copyfileobj
from typing import Annotated, BinaryIO

import typer

from app.scratch import draft_of, scratch_folder
from pricefit.errors import InvalidInputError

Files = Annotated[list[str], typer.Argument(metavar="FILE...", help="Tables, patterns, or -.")]
Output = Annotated[
    Path | None, typer.Option("--output", "-o", help="Write here, not to standard output.")
]


@contextmanager
def writing(output: Path | None) -> Iterator[BinaryIO]:
    """A file appears whole or not at all, and may safely be the input."""
    if output is None:
        yield sys.stdout.buffer
    elif output.exists() and not output.is_file():  # a pipe or a device must not be replaced
        with output.open("wb") as out:
            yield out
    else:
        with draft_of(output.resolve()) as draft, draft.open("wb") as out:
            yield out


@contextmanager
def table_paths(patterns: list[str]) -> Iterator[list[Path]]:
    """Tables are read more than once, so a pipe is first copied to a temporary file."""
    paths = []
    with ExitStack() as stack:
        for pattern in patterns:
            literal = pattern == "-" or Path(pattern).exists()
            if not (names := [pattern] if literal else sorted(glob(pattern, recursive=True))):  # noqa: PTH207
                raise InvalidInputError("no_file", f"No file matches {pattern}.")
            for name in names:
                if name == "-" or not Path(name).is_file():
                    copy = stack.enter_context(scratch_folder()) / "pipe"
                    pipe = sys.stdin.buffer if name == "-" else Path(name).open("rb")  # noqa: SIM115
                    with pipe, copy.open("wb") as out:
                        copyfileobj(pipe, out)
                    name = str(copy)
                paths.append(Path(name).absolute())
        yield list(dict.fromkeys(paths))
