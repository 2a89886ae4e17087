"""Loads the workbook on standard input within a memory limit. Run as a script.

A sheet is loaded as a full rectangle, and the loader aborts its process when that does not fit.
One far-off cell is enough, so a workbook that may have one is first tried in a process of its own.
"""

import io
import sys
from contextlib import suppress

from python_calamine import CalamineError, CalamineWorkbook

if __name__ == "__main__":
    with suppress(ImportError, ValueError, OSError):  # not every system has such limits
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (int(sys.argv[1]),) * 2)
    with suppress(CalamineError):  # the real reading reports it
        book = CalamineWorkbook.from_filelike(io.BytesIO(sys.stdin.buffer.read()))
        for name in book.sheet_names:
            book.get_sheet_by_name(name, load_merged_cells=False)
