"""Temporary folders that do not outlive the process, however it ends."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp

# `read` returns when our end of the pipe closes, which even kill -9 brings about.
REMOVER = 'trap "" HUP INT TERM; read -r _; rm -rf -- "$0"'


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    folder = Path(mkdtemp(prefix=".pricefit-", dir=parent)).absolute()
    command = ["/bin/sh", "-c", REMOVER, str(folder)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True):
        yield folder


@contextmanager
def draft_of(destination: Path) -> Iterator[Path]:
    """A path to write, which replaces `destination` if the block ends without an error."""
    with scratch_folder(destination.parent) as folder:
        yield folder / "draft"
        (folder / "draft").replace(destination)
