"""Messages between the server and a child process: (kind, value), pickled."""

import pickle
from collections.abc import Callable
from io import BufferedRWPair
from typing import Any

from app.logs import as_user_error

Message = tuple[str, Any]
# Of one upload. Each is an open descriptor for as long as its task waits.
MOST_FILES = 50

ask_parent: Callable[..., Any]
"""In a child: calls the `responder` that its task was submitted with."""


class FileNumber(int):
    """Stands in a call for a file: its place among the descriptors that are sent ahead."""


def swapped(value: Any, kind: type, swap: Callable[[Any], object]) -> Any:
    """With `swap(x)` for each x of that kind, however deep in plain lists and tuples."""
    if type(value) in (list, tuple):
        return type(value)(swapped(each, kind, swap) for each in value)
    return swap(value) if isinstance(value, kind) else value


def send(stream: BufferedRWPair, kind: str, value: object) -> None:
    # Straight to the stream, so that large arrays are not copied while the GIL is held.
    pickle.dump((kind, value), stream)
    stream.flush()


def receive(stream: BufferedRWPair) -> Message:
    return pickle.load(stream)


def outcome(function: Callable[..., object], *arguments: object) -> Message:
    try:
        return "result", function(*arguments)
    # A panic in one of the libraries written in Rust is not an Exception.
    except BaseException as error:
        return "error", as_user_error(error)
