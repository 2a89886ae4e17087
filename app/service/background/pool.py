"""The parent's side: a few child processes, started ahead of need, behind a bounded queue."""

import asyncio
import os
import pickle
import socket
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from io import IOBase
from pathlib import Path
from typing import Any

import app
from app.service.background import channel
from app.settings import Settings
from pricefit.errors import OUT_OF_MEMORY, ExhaustedError, UnavailableError
from pricefit.progress import Listener

SPAWN_ATTEMPTS = 2
Responder = Callable[..., object]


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

    def run(
        self,
        call: object,
        descriptors: list[int],
        listener: Listener | None,
        responder: Responder | None,
    ) -> Any:
        failure: Exception = NeverStartedError()
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            socket.send_fds(self._socket, [b"\0"], descriptors)
            channel.send(self._stream, "call", call)
            while True:
                kind, value = channel.receive(self._stream)
                if kind == "result":
                    return value
                if kind == "error":
                    failure = value
                    break
                failure = ExhaustedError(*OUT_OF_MEMORY)
                if kind == "progress" and listener:
                    listener(*value)
                if kind == "question" and responder:
                    channel.send(self._stream, *channel.outcome(responder, *value))
        raise failure


class Children:
    """The idle children of one or more pools. One is started ahead of need."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._idle = settings, [Child(settings)]

    async def run(self, *task: Any) -> Any:
        for _ in range(SPAWN_ATTEMPTS + len(self._idle)):
            child, is_sound = self._idle.pop() if self._idle else Child(self._settings), True
            try:
                return await asyncio.wrap_future(child.thread.submit(child.run, *task))
            except NeverStartedError:
                is_sound = False
            except asyncio.CancelledError, ExhaustedError:
                is_sound = False  # a failed allocation may have left it in any state
                raise
            finally:
                if is_sound:
                    self._idle.append(child)
                else:
                    child.close()
                    self._idle = self._idle or [Child(self._settings)]
        raise ExhaustedError(*OUT_OF_MEMORY)

    def close(self) -> None:
        for child in self._idle:
            child.close()
            child.thread.shutdown()


class Pool:
    def __init__(self, processes: int, max_queued: float, children: Children) -> None:
        self._free, self._capacity = asyncio.Semaphore(processes), processes + max_queued
        self._children = children
        self._tasks: set[asyncio.Task[Any]] = set()

    def require_room(self) -> None:
        if len(self._tasks) >= self._capacity:
            raise UnavailableError("busy", "Too much work is waiting. Try again in a few seconds.")

    def submit[T](
        self, call: partial[T], listener: Listener | None = None, responder: Responder | None = None
    ) -> asyncio.Task[T]:
        """Make the call in a child when one is free. Cancelling the task kills that child."""
        self.require_room()
        # Files travel as descriptors, duplicated so that the caller may close its own.
        files: list[IOBase] = []

        def number(file: IOBase) -> channel.FileNumber:
            file.fileno()  # moves a spooled file to disk
            file.seek(0)  # and flushes it
            files.append(file)
            return channel.FileNumber(len(files) - 1)

        message = call.func, channel.swapped(call.args, IOBase, number)
        descriptors = [os.dup(file.fileno()) for file in files]
        task = asyncio.create_task(self._run(message, descriptors, listener, responder))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda _: list(map(os.close, descriptors)))
        return task

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _run(self, *task: Any) -> Any:
        async with self._free:
            return await self._children.run(*task)
