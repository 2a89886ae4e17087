"""What the commands share: options taken from the API's, errors, progress and the store."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args, get_origin

import typer
from pydantic import ValidationError

from pricefit.errors import InvalidInputError, PricefitError
from pricefit.options.forms import FileOptions, described, takes_list

if TYPE_CHECKING:
    from app.service.service import Service

AsJson = Annotated[bool, typer.Option("--json", help="Print what the API would return.")]
ModelName = Annotated[str | None, typer.Argument(metavar="[MODEL]", help="An id or alias.")]
Command = Callable[..., None]


def with_options(kind: type[FileOptions]) -> Callable[[Command], Command]:
    """Give a command an option for each field of `kind`, passed to it parsed as `options`.

    It also reports the command's errors, so the command needs `as_json`.
    """

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**given: Any) -> None:
            values = {name: given.pop(name) for name in kind.model_fields}
            fields = [
                (name, str(item))
                for name, value in values.items()
                for item in (value if isinstance(value, list) else [value])
                if item is not None
            ]
            with reporting(as_json=given["as_json"]):
                command(**given, options=kind.parse(fields))

        own = [
            each
            for each in inspect.signature(command).parameters.values()
            if each.name != "options"
        ]
        names = sorted(kind.model_fields, key=lambda name: name in FileOptions.model_fields)
        parameters = own + [_parameter(kind, name) for name in names]
        vars(run)["__signature__"] = inspect.Signature(parameters)
        run.__annotations__ = {each.name: each.annotation for each in parameters}
        return run

    return decorate


def _parameter(kind: type[FileOptions], name: str) -> inspect.Parameter:
    field, flag = kind.model_fields[name], name.replace("_", "-")
    types = (field.annotation, *get_args(field.annotation))
    about = described(field)
    if bool in types:
        annotation: Any = Annotated[bool | None, typer.Option(f"--{flag}/--no-{flag}", help=about)]
    else:
        choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
        metavar = "|".join(choices) or ("NUMBER" if {int, float} & set(types) else "TEXT")
        text = list[str] | None if takes_list(field.annotation) else str | None
        annotation = Annotated[text, typer.Option(f"--{flag}", help=about, metavar=metavar)]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


@contextmanager
def reporting(*, as_json: bool) -> Iterator[None]:
    """An error becomes one line on standard error, and exit code 1."""
    try:
        try:
            yield
        except BrokenPipeError:
            raise
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            raise InvalidInputError("file_error", f"{where}{error.strerror or error}.") from None
    except PricefitError as error:
        if as_json:
            from app.api.problems import as_problem

            typer.echo(bytes(as_problem(error).body))
        typer.echo(f"Error: {printable(error.detail)}", err=True)
        raise typer.Exit(1) from None


@contextmanager
def opened_service() -> Iterator[Service]:
    from app import memory
    from app.service.service import Service
    from app.settings import Settings

    memory.keep_freed()
    try:
        settings = Settings()
    except ValidationError as error:
        first = error.errors()[0]
        detail = f"PRICEFIT_{str(first['loc'][0]).upper()}: {first['msg']}."
        raise InvalidInputError("invalid_setting", detail) from None
    with closing(Service(settings)) as service:
        yield service


def printable(text: str) -> str:
    """Someone's text, without the control characters by which it could drive the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)
