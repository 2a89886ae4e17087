"""The child's side: run each task that arrives, until the parent is gone."""

import gc
import os
import resource
import signal
import sys
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle
from pathlib import Path
from threading import Thread

from app import memory
from app.logs import as_user_error
from pricefit import progress

KEPT_BYTES = 1 << 29


def serve(parent: Connection) -> None:
    progress.listener.set(lambda stage, fraction: parent.send(("progress", (stage, fraction))))
    while True:
        if not parent.poll(memory.IDLE_SECONDS):
            memory.release_freed()
        if (task := parent.recv()) is None:
            parent.send(None)
            continue
        function, arguments, modes = task
        try:
            with ExitStack() as stack:
                files = [
                    stack.enter_context(os.fdopen(recv_handle(parent), mode)) for mode in modes
                ]
                files[0].seek(0)
                outcome = "result", function(*files, *arguments)
        except KeyboardInterrupt, SystemExit:
            raise
        # A panic in one of the libraries written in Rust is not an Exception.
        except BaseException as error:
            outcome = "error", as_user_error(error)
        parent.send(outcome)
        del task, function, arguments, outcome


def _yield_to_the_server() -> None:
    # Signals to the whole group are the parent's to act on: it lets work finish first.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    os.nice(10)
    # When Linux runs out of memory, this is the process it ends.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


def _warm_up() -> None:
    """Load and start every library now, while nobody is waiting."""
    from app.service.tasks import train_example

    train_example()


def _exit_with_parent() -> None:
    os.read(0, 1)
    os._exit(0)


if __name__ == "__main__":
    _yield_to_the_server()
    Thread(target=_exit_with_parent, daemon=True).start()
    memory.keep_freed(KEPT_BYTES)
    _warm_up()
    gc.freeze()
    if limit := int(sys.argv[2]):
        resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
    with suppress(EOFError, ConnectionError):
        serve(Connection(int(sys.argv[1])))
    os._exit(0)
