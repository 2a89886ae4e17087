"""Commands that read files, or answer with prices."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from glob import glob
from pathlib import Path
from shutil import copyfileobj
from typing import Annotated, BinaryIO

import typer

from app.cli.common import AsJson, opened_service, with_options
from app.scratch import draft_of, scratch_folder
from pricefit.errors import InvalidInputError
from pricefit.options.forms import FileOptions
from pricefit.options.pricing import PricingOptions
from pricefit.options.training import TrainOptions
from pricefit.progress import progress_bar

commands = typer.Typer()
Files = Annotated[list[str], typer.Argument(metavar="FILE...", help="Tables, patterns, or -.")]


@commands.command()
@with_options(TrainOptions)
def train(
    files: Files,
    options: TrainOptions,
    as_json: AsJson = False,
    cluster: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Summarise on this Dask scheduler's workers."),
    ] = None,
) -> None:
    """Fit a model to past sales, and store it."""
    from app.cli import printing
    from app.service import tasks
    from app.service.cluster import on_cluster

    workers = on_cluster(cluster) if cluster else nullcontext()
    with opened_service() as service, _paths(files) as paths, progress_bar(), workers:
        model = service.keep(tasks.train(paths, options), options.alias)
    printing.show(model.summary, printing.model, as_json)


@commands.command()
@with_options(TrainOptions)
def inspect(files: Files, options: TrainOptions, as_json: AsJson = False) -> None:
    """Say how train would read the files."""
    from app.cli import printing
    from app.service import tasks

    with _paths(files) as paths, progress_bar():
        report = tasks.inspect(paths, options)
    printing.show(report, printing.inspection, as_json)


@commands.command()
@with_options(PricingOptions)
def predict(
    what: Annotated[list[str], typer.Argument(metavar="FILE|NAME=VALUE...")],
    options: PricingOptions,
    as_json: AsJson = False,
    explain: Annotated[bool, typer.Option("--explain", help="Show each feature's part.")] = False,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Write a priced file here, not to standard output."),
    ] = None,
) -> None:
    """Price one set of features, or every row of a file."""
    from app.cli import printing
    from app.service import tasks
    from app.service.predictions import predict_one

    with opened_service() as service:
        choice = service.registry.choose(options.model_id)
    if "=" in what[0] and not glob(what[0]):  # noqa: PTH207
        if stray := [item for item in what if "=" not in item]:
            raise typer.BadParameter(f"{stray[0]} needs a value, as in {stray[0]}=3")
        if output:
            raise typer.BadParameter("--output is for a file of rows")
        if reading := options.model_fields_set & FileOptions.model_fields.keys():
            raise typer.BadParameter(f"--{min(reading).replace('_', '-')} is for a file of rows")
        pairs = [item.partition("=")[::2] for item in what]
        answer = predict_one(choice, pairs, options.interval_level, explain)
        printing.show(answer, printing.prediction, as_json)
        return
    if explain or as_json:
        raise typer.BadParameter(f"--{'explain' if explain else 'json'} is for NAME=VALUE")
    with _paths(what) as paths, progress_bar(), _writing(output) as out:
        tasks.price(paths, options, choice, out)


@contextmanager
def _writing(output: Path | None) -> Iterator[BinaryIO]:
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
def _paths(patterns: list[str]) -> Iterator[list[Path]]:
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
