"""The `pricefit` command. Commands import what they need, so that --help is quick."""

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
    # The access log would cost more than a prediction, and record what people ask about.
    uvicorn.run("app.main:app", host=host, port=port, workers=workers, access_log=False)
