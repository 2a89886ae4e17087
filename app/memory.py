"""Have the C library keep freed memory for the next use.

By default glibc hands large blocks straight back to the kernel, and faulting them in again for
each piece of an upload or block of rows takes longer than the work on them.
"""

import ctypes
import os
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
IDLE_SECONDS = 15
LARGEST_POOLED = 32 << 20

_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def keep_freed(most_bytes: int = 2 * LARGEST_POOLED) -> None:
    # polars has an allocator of its own, which reads this if it has not yet been loaded.
    os.environ["_RJEM_MALLOC_CONF"] = f"dirty_decay_ms:{IDLE_SECONDS * 1000}"
    if _glibc:
        _glibc.mallopt(M_MMAP_THRESHOLD, LARGEST_POOLED)
        _glibc.mallopt(M_TRIM_THRESHOLD, most_bytes)


def release_freed() -> None:
    if _glibc:
        _glibc.malloc_trim(0)
