import os
import subprocess
import sys
from threading import Barrier

import pytest

from pricefit import parallel
from tests.servers import environment


def test_fewer_items_than_threads_still_run_at_once(monkeypatch):
    monkeypatch.setattr(parallel, "THREADS", 8)
    everyone = Barrier(3, timeout=30)

    def double(number):
        everyone.wait()
        return 2 * number

    assert list(parallel.in_parallel(double, [1, 2, 3])) == [2, 4, 6]


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="no CPU affinity here")
def test_the_thread_count_follows_the_affinity():
    code = (
        "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]);"
        "from pricefit.parallel import THREADS; print(THREADS)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], env=environment()) == b"1\n"
