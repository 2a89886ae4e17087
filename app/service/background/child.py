"""The child's side: run each task that arrives, until the parent is gone."""

import gc
import os
import resource
import select
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from threading import Thread

from app import memory
from app.service.background import channel
from pricefit import progress

KEPT_BYTES = 1 << 29


def serve(parent: socket.socket) -> None:
    stream = parent.makefile("rwb")

    def ask(*question: object) -> object:
        channel.send(stream, "question", question)
        kind, value = channel.receive(stream)
        if kind == "error":
            raise value
        return value

    channel.ask_parent = ask
    progress.listener.set(lambda *stage: channel.send(stream, "progress", stage))
    while True:
        if not select.select([parent], [], [], memory.IDLE_SECONDS)[0]:
            memory.release_freed()
        descriptors = socket.recv_fds(parent, 1, channel.MOST_FILES + 1)[1]  # and one to write
        channel.send(stream, *channel.outcome(_call, descriptors, *channel.receive(stream)[1]))


def _call(
    descriptors: list[int], function: Callable[..., object], arguments: tuple[object, ...]
) -> object:
    progress.reach("reading", 0.0)
    with ExitStack() as stack:
        files = [stack.enter_context(os.fdopen(each, "r+b")) for each in descriptors]
        return function(*channel.swapped(arguments, channel.FileNumber, files.__getitem__))


def _lower_priority() -> None:
    # The parent handles signals sent to the process group, and lets work finish first.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    os.nice(10)
    # When Linux runs out of memory, it kills this process and not the server.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


def _exit_with_parent() -> None:
    os.read(0, 1)
    os._exit(0)


if __name__ == "__main__":
    _lower_priority()
    Thread(target=_exit_with_parent, daemon=True).start()
    memory.keep_freed(KEPT_BYTES)
    # Imported after `keep_freed`, which polars must see. One training warms every library up.
    from app.service import tasks

    tasks.train_example()
    gc.freeze()
    descriptor, limit, tasks.max_upload_bytes = map(int, sys.argv[1:])
    if limit:
        resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
    with suppress(EOFError, ConnectionError):
        serve(socket.socket(fileno=descriptor))
    os._exit(0)
