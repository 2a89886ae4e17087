"""The command that runs the service."""

from typing import Annotated

import typer

from app.cli.common import opened_service, reporting

commands = typer.Typer()


@commands.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="Server processes.")] = 1,
    example: Annotated[
        bool, typer.Option("--example", help="Train the synthetic example if the store is empty.")
    ] = False,
) -> None:
    """Run the REST service."""
    import uvicorn

    # Opened here first, so that a bad setting or store is one clear line and not one per worker.
    with reporting(as_json=False), opened_service() as service:
        if example:
            service.train_example_if_empty()
    uvicorn.run(
        "app.main:app",
        host=host,
        port=port,
        workers=workers,
        http="app.protocol:Protocol",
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
