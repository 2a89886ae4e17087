"""Commands about the store."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.common import AsJson, ModelName, opened_service, reporting
from app.cli.files import writing
from pricefit.errors import InvalidInputError
from pricefit.options.pricing import SEARCH, SINCE, UNTIL

commands = typer.Typer()
AliasName = Annotated[str, typer.Argument(metavar="[ALIAS]")]


@commands.command()
def models(
    name: ModelName = None,
    as_json: AsJson = False,
    limit: Annotated[int, typer.Option(min=1, max=2**31)] = 50,
    offset: Annotated[int, typer.Option(min=0, max=2**31)] = 0,
    search: Annotated[str | None, typer.Option("--search", "-q", help=SEARCH)] = None,
    since: Annotated[str | None, typer.Option(help=SINCE)] = None,
    until: Annotated[str | None, typer.Option(help=UNTIL)] = None,
) -> None:
    """List the models, newest first, or show one."""
    from app.cli import printing
    from app.store.search import matching

    with reporting(as_json=as_json), opened_service() as service:
        if name:
            printing.show(service.registry.choose(name).model.summary, printing.model, as_json)
        else:
            catalog = service.registry.refresh()
            page = service.store.page(limit, offset, matching(search, since, until))
            printing.show(page, lambda found: printing.models(found, catalog), as_json)


@commands.command()
def alias(name: str, model: str, as_json: AsJson = False) -> None:
    """Point an alias at a model."""
    from app.cli import printing

    with reporting(as_json=as_json), opened_service() as service:
        moved = {"name": name, "model_id": service.promote(name, model)}
        printing.show(moved, printing.alias, as_json)


@commands.command()
def history(name: AliasName = "default", as_json: AsJson = False) -> None:
    """List the models that an alias has pointed at, newest first."""
    from app.cli import printing

    with reporting(as_json=as_json), opened_service() as service:
        printing.show(service.alias_history(name), printing.alias_history, as_json)


@commands.command()
def rollback(name: AliasName = "default", as_json: AsJson = False) -> None:
    """Point an alias at the model that it had before."""
    from app.cli import printing

    with reporting(as_json=as_json), opened_service() as service:
        moved = {"name": name, "model_id": service.roll_back(name)}
        printing.show(moved, printing.alias, as_json)


@commands.command()
def export(
    name: ModelName = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write here, not to standard output.")
    ] = None,
) -> None:
    """Write a model as one JSON document. With no MODEL, the one that answers by default."""
    from app.service import tasks

    with reporting(as_json=False), opened_service() as service, writing(output) as out:
        out.write(tasks.export(service.registry.choose(name).model))


@commands.command("import")
def import_model(file: typer.FileBinaryRead, as_json: AsJson = False) -> None:
    """Store an exported model, under a new id. FILE may be - for standard input."""
    from app.cli import printing
    from app.service import tasks

    with reporting(as_json=as_json), opened_service() as service:
        printing.show(
            service.keep_imported(tasks.read_model(file)).summary, printing.model, as_json
        )


@commands.command()
def backup(destination: Annotated[Path, typer.Argument(help="The SQLite file to write.")]) -> None:
    """Copy the store, even while it is being served."""
    with reporting(as_json=False), opened_service() as service:
        # Run in the wrong folder, a nightly job would otherwise save empty stores unnoticed.
        if not service.registry.refresh().ids:
            detail = "The store has no models. Check the folder, or PRICEFIT_DATABASE_URL."
            raise InvalidInputError("empty_store", detail)
        service.database.back_up(destination)
