"""Commands that read files, or answer with prices."""

from contextlib import nullcontext
from glob import glob
from typing import Annotated

import typer

from app.cli.common import AsJson, opened_service, with_options
from app.cli.files import Files, Output, table_paths, writing
from pricefit.options.forms import FileOptions
from pricefit.options.pricing import PricingOptions
from pricefit.options.training import TrainOptions
from pricefit.progress import progress_bar

commands = typer.Typer()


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
    with opened_service() as service, table_paths(files) as paths, progress_bar(), workers:
        options = service.with_inherited(options)
        model = tasks.train(paths, options, service.model_to_beat(options))
        model = service.keep(model, options.alias)
    printing.show(model.summary, printing.model, as_json)


@commands.command()
@with_options(TrainOptions)
def inspect(files: Files, options: TrainOptions, as_json: AsJson = False) -> None:
    """Say how train would read the files."""
    from app.cli import printing
    from app.service import tasks

    if options.like:
        with opened_service() as service:
            options = service.with_inherited(options)
    with table_paths(files) as paths, progress_bar():
        report = tasks.inspect(paths, options)
    printing.show(report, printing.inspection, as_json)


@commands.command()
@with_options(PricingOptions)
def predict(
    what: Annotated[list[str], typer.Argument(metavar="FILE|NAME=VALUE...")],
    options: PricingOptions,
    as_json: AsJson = False,
    output: Output = None,
) -> None:
    """Price one set of features, or every row of a file."""
    from app.cli import printing
    from app.service.predictions import predict_one

    with opened_service() as service:
        choice = service.registry.choose(options.model_id)
    if "=" in what[0] and not glob(what[0]):  # noqa: PTH207
        if stray := [item for item in what if "=" not in item]:
            raise typer.BadParameter(f"{stray[0]} needs a value, as in {stray[0]}=3")
        if output:
            raise typer.BadParameter("--output is for a file of rows")
        if for_files := options.model_fields_set & {"as_of", *FileOptions.model_fields}:
            raise typer.BadParameter(f"--{min(for_files).replace('_', '-')} is for a file of rows")
        pairs = [item.partition("=")[::2] for item in what]
        answer = predict_one(choice, pairs, options)
        printing.show(answer, printing.prediction, as_json)
        return
    if as_json:
        raise typer.BadParameter("--json is for NAME=VALUE")
    from app.service import tasks

    with table_paths(what) as paths, progress_bar(), writing(output) as out:
        tasks.price(paths, options, choice, out)
