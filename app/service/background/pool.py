"""The parent's side: a few child processes, kept warm, behind a bounded queue."""

import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from multiprocessing import Pipe
from multiprocessing.reduction import send_handle
from pathlib import Path
from threading import Lock
from typing import IO, Any

import app
from pricefit.errors import OUT_OF_MEMORY, ConflictError, ExhaustedError, UnavailableError

SPAWN_ATTEMPTS = 2
STOPPED = "stopped", "The work was stopped."


class Child:
    def __init__(self, memory: int | None) -> None:
        self.connection, theirs = Pipe()
        # -P: a folder called `app` in the working directory must not stand in for ours.
        command = [sys.executable, "-P", "-m", "app.service.background.child"]
        path = [str(Path(app.__file__).parents[1]), *filter(None, [os.environ.get("PYTHONPATH")])]
        with theirs:
            self.process = subprocess.Popen(
                [*command, str(theirs.fileno()), str(memory or 0)],
                stdin=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(path)},
            )

    def answers(self) -> bool:
        try:
            self.connection.send(None)
            return self.connection.recv() is None
        except EOFError, OSError:
            return False

    def end(self) -> None:
        self.process.kill()
        self.process.wait()
        if self.process.stdin:
            self.process.stdin.close()
        self.connection.close()


class Task:
    """`function(*files, *arguments)`. It reads the first file, and writes any other.

    The files have no names, so they vanish with the processes however those end.
    """

    def __init__(
        self, function: Callable[..., Any], files: Sequence[IO[bytes]], *arguments: object
    ) -> None:
        self._message = function, arguments, ["rb"] + ["r+b"] * (len(files) - 1)
        self._handles = ExitStack()
        self._descriptors = []
        for file in files:
            self._descriptors.append(descriptor := os.dup(file.fileno()))
            self._handles.callback(os.close, descriptor)
            file.flush()
        self._lock = Lock()
        self._child: Child | None = None
        self.stopped = False
        self.stage = "queued", 0.0

    def stop(self) -> None:
        with self._lock:
            self.stopped = True
            if self._child:
                self._child.process.kill()

    def release(self) -> None:
        self._handles.close()

    def run_in(self, child: Child) -> Any:
        with self._lock:
            if self.stopped:
                raise ConflictError(*STOPPED)
            self._child, self.stage = child, ("reading", 0.0)
        try:
            child.connection.send(self._message)
            for descriptor in self._descriptors:
                send_handle(child.connection, descriptor, child.process.pid)
            while (reply := child.connection.recv())[0] == "progress":
                self.stage = reply[1]
        except EOFError, OSError:
            child.end()
            raise (
                ConflictError(*STOPPED) if self.stopped else ExhaustedError(*OUT_OF_MEMORY)
            ) from None
        finally:
            with self._lock:
                self._child = None
        if reply[0] == "error":
            raise reply[1]
        return reply[1]


class Pool:
    def __init__(self, processes: int, most_queued: int, memory: int | None) -> None:
        self._threads = ThreadPoolExecutor(processes)
        self._most, self._memory = processes + most_queued, memory
        self._idle: list[Child] = []
        self._tasks: dict[Task, Future[Any]] = {}
        self._lock = Lock()

    def warm_up(self) -> None:
        self._idle.append(Child(self._memory))

    def require_room(self) -> None:
        if len(self._tasks) >= self._most:
            raise UnavailableError("busy", "Too much work is waiting. Try again in a few seconds.")

    def submit(self, task: Task, then: Callable[[Any], Any] = lambda result: result) -> Future[Any]:
        """Run the task when a child is free, and `then` something on its result, off the loop."""
        with self._lock:
            try:
                self.require_room()
            except UnavailableError:
                task.release()
                raise
            future = self._tasks[task] = self._threads.submit(lambda: then(self._run(task)))
        future.add_done_callback(lambda _: self._forget(task))
        return future

    def stop(self, task: Task) -> None:
        task.stop()
        if future := self._tasks.get(task):
            future.cancel()

    def close(self) -> None:
        for task in list(self._tasks):
            self.stop(task)
        self._threads.shutdown()
        for child in self._idle:
            child.end()

    def _run(self, task: Task) -> Any:
        child = self._take_child()
        try:
            return task.run_in(child)
        except ExhaustedError:
            # Whatever state a failed allocation left it in.
            task.stopped = True
            raise
        finally:
            if task.stopped:
                self._replace(child)
            else:
                self._idle.append(child)

    def _take_child(self) -> Child:
        """One that died while idle, or while starting, must not take a task with it."""
        for _ in range(len(self._idle) + SPAWN_ATTEMPTS):
            with self._lock:
                idle = self._idle.pop() if self._idle else None
            child = idle or Child(self._memory)
            if child.answers():
                return child
            child.end()
        raise ExhaustedError(*OUT_OF_MEMORY)

    def _replace(self, child: Child) -> None:
        child.end()
        self.warm_up()

    def _forget(self, task: Task) -> None:
        task.release()
        with self._lock:
            del self._tasks[task]
