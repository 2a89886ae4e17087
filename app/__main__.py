"""`python -m app` is the `pricefit` command."""

from app.cli import cli

if __name__ == "__main__":
    cli(prog_name="pricefit")
