"""Random tokens that outlast a restart."""

import secrets
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from app.store.sqlite import PRIVATE


def stored_token(path: Path, random_bytes: int) -> str | None:
    """The token in the file, or a new one for its owner alone. None if that cannot be saved."""
    with suppress(OSError), FileLock(f"{path}.lock"):
        if not _read(path):
            path.touch(PRIVATE)
            path.write_text(secrets.token_urlsafe(random_bytes) + "\n")
    return _read(path)


def _read(path: Path) -> str | None:
    with suppress(OSError):
        return path.read_text().strip() or None
    return None
