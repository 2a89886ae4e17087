"""The child's side: run each task that arrives, until the parent is gone."""

import gc
import os
import pickle
import resource
import select
import signal
import socket
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from threading import Thread

from app import memory
from app.logs import as_user_error
from pricefit import progress

KEPT_BYTES = 1 << 29
MAX_FILES = 2


def serve(parent: socket.socket) -> None:
    stream = parent.makefile("rwb")

    def reply(kind: str, value: object) -> None:
        pickle.dump((kind, value), stream)
        stream.flush()

    def run(descriptors: list[int]) -> tuple[str, object]:
        function, arguments, file_positions = pickle.load(stream)
        progress.reach("reading", 0.0)
        try:
            with ExitStack() as stack:
                for at, descriptor in zip(file_positions, descriptors, strict=True):
                    arguments[at] = stack.enter_context(os.fdopen(descriptor, "r+b"))
                return "result", function(*arguments)
        # A panic in one of the libraries written in Rust is not an Exception.
        except BaseException as error:
            return "error", as_user_error(error)

    progress.listener.set(lambda *stage: reply("progress", stage))
    while True:
        if not select.select([parent], [], [], memory.IDLE_SECONDS)[0]:
            memory.release_freed()
        reply(*run(socket.recv_fds(parent, 1, MAX_FILES)[1]))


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
