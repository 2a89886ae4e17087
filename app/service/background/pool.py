"""The parent's side: a few child processes, started ahead of need, behind a bounded queue."""

import asyncio
import os
import pickle
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from io import IOBase
from pathlib import Path
from typing import Any

import app
from app.settings import Settings
from pricefit.errors import OUT_OF_MEMORY, ExhaustedError, UnavailableError
from pricefit.progress import Listener

SPAWN_ATTEMPTS = 3


class NeverStartedError(Exception):
    """The child was dead before it got the task, so another child can take it."""


class Child:
    """Only its own `thread` talks to it, so closing never races with a read."""

    def __init__(self, settings: Settings) -> None:
        self._socket, theirs = socket.socketpair()
        self._stream = self._socket.makefile("rwb")
        self.thread = ThreadPoolExecutor(1)
        # -P: a folder called `app` in the working directory must not shadow ours.
        command = [sys.executable, "-P", "-m", "app.service.background.child"]
        path = [str(Path(app.__file__).parents[1]), *filter(None, [os.environ.get("PYTHONPATH")])]
        limits = settings.max_task_memory_bytes or 0, settings.max_upload_bytes
        with theirs:
            self._process = subprocess.Popen(
                [*command, *map(str, [theirs.fileno(), *limits])],
                stdin=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(path)},
            )

    def close(self) -> None:
        self._process.kill()
        for clean_up in (self._process.communicate, self._stream.close, self._socket.close):
            self.thread.submit(clean_up)

    def ask(self, message: object, descriptors: list[int], listener: Listener | None) -> Any:
        failure: Exception = NeverStartedError()
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            socket.send_fds(self._socket, [b"\0"], descriptors)
            pickle.dump(message, self._stream)
            self._stream.flush()
            while (reply := pickle.load(self._stream))[0] == "progress":
                failure = ExhaustedError(*OUT_OF_MEMORY)
                if listener:
                    listener(*reply[1])
            if reply[0] == "result":
                return reply[1]
            failure = reply[1]
        raise failure


class Pool:
    def __init__(self, processes: int, settings: Settings) -> None:
        self._free, self._capacity = asyncio.Semaphore(processes), processes + settings.max_queued
        self._settings, self._idle = settings, [Child(settings)]
        self._tasks: set[asyncio.Task[Any]] = set()

    def require_room(self) -> None:
        if len(self._tasks) >= self._capacity:
            raise UnavailableError("busy", "Too much work is waiting. Try again in a few seconds.")

    def submit[T](self, call: partial[T], listener: Listener | None = None) -> asyncio.Task[T]:
        """Make the call in a child when one is free. Cancelling the task kills that child."""
        self.require_room()
        # Files travel as descriptors, duplicated so that the caller may close its own.
        files = {at: each for at, each in enumerate(call.args) if isinstance(each, IOBase)}
        for file in files.values():
            file.fileno()  # moves a spooled file to disk
            file.seek(0)  # and flushes it
        descriptors = [os.dup(file.fileno()) for file in files.values()]
        arguments = [None if at in files else each for at, each in enumerate(call.args)]
        message = call.func, arguments, list(files)
        self._tasks.add(task := asyncio.create_task(self._run(message, descriptors, listener)))
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda _: list(map(os.close, descriptors)))
        return task

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        for child in self._idle:
            child.close()
            child.thread.shutdown()

    async def _run(self, *task: Any) -> Any:
        async with self._free:
            for _ in range(SPAWN_ATTEMPTS):
                child = self._idle.pop() if self._idle else Child(self._settings)
                try:
                    return await asyncio.wrap_future(child.thread.submit(child.ask, *task))
                # A failed allocation may have left the child in any state.
                except (asyncio.CancelledError, ExhaustedError, NeverStartedError) as error:
                    child.close()
                    child = Child(self._settings)
                    if not isinstance(error, NeverStartedError):
                        raise
                finally:
                    self._idle.append(child)
        raise ExhaustedError(*OUT_OF_MEMORY)
