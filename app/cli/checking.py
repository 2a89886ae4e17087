"""Commands that show how good a model is."""

from typing import Annotated

import typer

from app.cli.common import AsJson, ModelName, opened_service, reporting, with_options
from app.cli.files import Files, Output, table_paths, writing
from pricefit.options.pricing import REPORT_BY, WHICH_MODEL, EvaluationOptions
from pricefit.progress import progress_bar

commands = typer.Typer()


@commands.command()
@with_options(EvaluationOptions)
def evaluate(
    files: Files,
    options: EvaluationOptions,
    model_id: Annotated[str | None, typer.Option(help=WHICH_MODEL)] = None,
    as_json: AsJson = False,
) -> None:
    """Score a model on sales whose prices are known."""
    from app.cli import printing
    from app.service import tasks

    with opened_service() as service:
        model, against = service.registry.choose(model_id).model, service.named(options.against)
    with table_paths(files) as paths, progress_bar():
        result = tasks.evaluate(paths, options, model, against)
    printing.show(result, printing.evaluation, as_json)


@commands.command()
def index(name: ModelName = None, as_json: AsJson = False) -> None:
    """Show the price of a like-for-like item over time."""
    from app.cli import printing

    with reporting(as_json=as_json), opened_service() as service:
        printing.show(service.registry.choose(name).model.index, printing.index, as_json)


@commands.command()
def sales(name: ModelName = None, output: Output = None) -> None:
    """Write the kept sales as CSV, each with its held-out estimate and ratio."""
    from app.service import tasks

    with reporting(as_json=False), opened_service() as service, writing(output) as out:
        tasks.write_sales(service.registry.choose(name).model, out)


@commands.command()
def report(
    name: ModelName = None,
    by: Annotated[list[str] | None, typer.Option(help=REPORT_BY)] = None,
    output: Output = None,
) -> None:
    """Write one HTML file for a reviewer."""
    with reporting(as_json=False), opened_service() as service, writing(output) as out:
        out.write(service.registry.choose(name).model.report(by=by or ()).encode())
