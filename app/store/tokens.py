"""Random tokens that outlast a restart."""

import secrets
from pathlib import Path

from filelock import FileLock

from app.store.database import PRIVATE


def stored_token(path: Path, random_bytes: int) -> str:
    """The token in the file. If there is none, a new one that only the file's owner can read."""
    with FileLock(f"{path}.lock"):
        if not path.exists() or not path.read_text().strip():
            path.touch(PRIVATE)
            path.write_text(secrets.token_urlsafe(random_bytes) + "\n")
        return path.read_text().strip()
