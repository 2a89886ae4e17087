"""The `pricefit` command. Commands import what they need, so that --help is quick."""

from pathlib import Path
from typing import Annotated

import typer

cli = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@cli.callback()
def pricefit() -> None:
    """Learn prices from a table of past sales."""


@cli.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="Server processes.")] = 1,
    example: Annotated[
        bool, typer.Option("--example", help="Train the synthetic example if the store is empty.")
    ] = False,
) -> None:
    """Run the REST service."""
    from contextlib import closing

    import uvicorn

    from app.service.service import Service
    from app.settings import Settings

    if example:
        with closing(Service(Settings())) as service:
            service.train_example_if_empty()
    uvicorn.run(
        "app.main:app",
        host=host,
        port=port,
        workers=workers,
        log_config={
            "version": 1,
            "disable_existing_loggers": False,
            "handlers": {"json": {"class": "app.logs.Handler"}},
            "loggers": {"uvicorn": {"handlers": ["json"], "level": "INFO"}},
        },
        # The app writes its own, without the queries.
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=30,
        # Four workers that load numpy together on two cores are slow to start, not hung.
        timeout_worker_healthcheck=30,
    )


@cli.command()
def backup(destination: Annotated[Path, typer.Argument(help="The SQLite file to write.")]) -> None:
    """Copy the store, even while it is being served."""
    from contextlib import closing

    from app.settings import Settings
    from app.store.database import open_database

    with closing(open_database(Settings().database_url.get_secret_value())) as database:
        database.back_up(destination)
