"""Loads the xls workbook on standard input within a memory limit. Run as a script.

The loader trusts the sizes that an xls file declares, and aborts its process when they do not fit.
So the file is first tried in a process of its own.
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
