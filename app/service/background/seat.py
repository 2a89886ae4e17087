"""A lasting identity for a server process, which whoever replaces it takes over."""

import secrets
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout


class Seat:
    """The first seat in the folder that no live process holds."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for number in count():
            self._lock = FileLock(folder / f"{number}.lock", thread_local=False)
            try:
                self._lock.acquire(blocking=False)
                break
            except Timeout:
                continue
        self.folder, self.number = folder, number
        name = folder / f"{number}.name"
        if not name.exists() or not name.read_text():
            name.write_text(secrets.token_hex(8))
        self.name = name.read_text()

    def leave(self) -> None:
        self._lock.release()
