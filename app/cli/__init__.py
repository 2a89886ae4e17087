"""The `pricefit` command. Commands import what they need when they run, so --help is quick."""

import atexit
import gc

import typer

from app.cli import checking, serving, store, tables

cli = typer.Typer(
    help="Learn prices from a table of past sales.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for commands in (serving.commands, tables.commands, checking.commands, store.commands):
    cli.add_typer(commands)

# Python's last search for garbage, among all that was imported, takes a tenth of a command's time.
atexit.register(gc.freeze)
