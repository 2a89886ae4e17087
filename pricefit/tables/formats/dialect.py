"""How a text file separates and quotes its cells."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from pricefit.errors import InvalidInputError
from pricefit.options.reading import ReadOptions
from pricefit.tables.types.number import is_number

# A file of one column is read with a delimiter that text does not hold.
NO_DELIMITER = "\x1f"

_DELIMITERS = [",", ";", "\t", "|", " "]
_SAMPLE_LINES = 20
_SAMPLE_CHARACTERS = 1_500
_LONGEST_LINE = 1_500
_LONG_RUN = re.compile(r"""([^,;|\t "'\\]{30})[^,;|\t "'\\]+""")
_DECLARED = re.compile(r'"?sep=([,;|\t])"?[,;\s]*', re.IGNORECASE)
_PADDING = re.compile(r" ?([,;|\t]) ?")


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quote: str = '"'
    escape: str | None = None

    def split(self, lines: Iterable[str], *, strict: bool = False) -> Iterator[list[str]]:
        return csv.reader(
            lines,
            delimiter=self.delimiter,
            quotechar=self.quote,
            escapechar=self.escape,
            skipinitialspace=True,
            strict=strict,
        )


def find_dialect(lines: list[str], options: ReadOptions) -> Dialect:
    """The dialect of a file that starts with these lines."""
    declared = _DECLARED.fullmatch(lines[0]) if lines else None
    given = options.delimiter or (declared[1] if declared else None)
    filled = [line.strip(" \r\n") for line in lines[options.skip_rows or 0 :] if line.strip()]
    if not filled:
        return Dialect(given or ",")
    sample = _sample(filled)
    # Importing it takes a fifth of a second, which a process that reads no text need not spend.
    import clevercsv

    found = clevercsv.Detector().detect(sample, [given] if given else _DELIMITERS)
    if found is None and given is None:
        raise InvalidInputError(
            "ambiguous_delimiter",
            "What separates the cells is not clear. Say so with delimiter=, such as delimiter=;",
        )
    delimiter = given or (found and found.delimiter) or NO_DELIMITER
    if not given and not options.columns and _is_one_column(filled, delimiter):
        delimiter = NO_DELIMITER
    quote = "'" if found and found.quotechar == "'" and delimiter != "'" else '"'
    escaped = found and found.escapechar == "\\" != delimiter and f"\\{quote}" in sample
    return Dialect(delimiter, quote, "\\" if escaped else None)


def _sample(lines: list[str]) -> str:
    """A few short lines without their padding: detection is slow, and quadratic in a cell."""
    chosen: list[str] = []
    size = 0
    inside_quotes = False
    for line in lines[: 3 * _SAMPLE_LINES]:
        enough = len(chosen) >= _SAMPLE_LINES or (len(chosen) >= 4 and size > _SAMPLE_CHARACTERS)
        if (enough and not inside_quotes) or size > 4 * _LONGEST_LINE:
            break
        inside_quotes ^= line.count('"') % 2 == 1
        line = _LONG_RUN.sub(r"\1", line[: 50 * _LONGEST_LINE]).replace("\0", "")
        if " " in line:
            line = _PADDING.sub(r"\1", re.sub(" +", " ", line))
        chosen.append(_clip(line))
        size += len(chosen[-1])
    return "\n".join(chosen)


def _clip(line: str) -> str:
    """The start of a long line, not ending inside quotes."""
    start = line[:_LONGEST_LINE]
    return start + '"' if len(line) > len(start) and start.count('"') % 2 else start


def _is_one_column(lines: list[str], delimiter: str) -> bool:
    """Whether the commas or spaces under a lone name belong to the values: 76,5 or New York."""
    name, *cells = lines[:_SAMPLE_LINES]
    if delimiter == " " and cells:
        text = "\n".join(cells)
        if " " not in text or not re.search(r"[0-9]|  ", text):
            return True
    if delimiter not in ", " or delimiter in name:
        return False
    if delimiter == " ":
        return not any("  " in cell for cell in cells)
    return 2 * sum(map(is_number, cells)) > len(cells) and any(map(is_number, cells[:1]))
