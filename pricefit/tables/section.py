"""A run of a file's rows that can be read on its own, anywhere and any number of times."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pricefit.tables.cells import Body
from pricefit.tables.source import Piece
from pricefit.tables.trim import trim


class Cell(NamedTuple):
    """Sections are read side by side, so each counts its own rows, from 1."""

    section: int
    row: int
    text: str

    @property
    def place(self) -> tuple[int, int]:
        return self.section, self.row


@dataclass(frozen=True)
class Section:
    index: int
    file: int
    piece: Piece
    titles: list[str]
    """The file's own, by which a repeated header is told."""
    picks: list[int]
    """Which of the file's columns each of the sheet's is."""
    kept: Body | None = None
    left_out: tuple[int, ...] = ()

    def read(self) -> Body:
        body = self.kept or trim(self.piece(), self.titles)
        if self.left_out:
            body = body.without(np.searchsorted(body.row_numbers, self.left_out))
        return replace(body, columns=[body.columns[i] for i in self.picks])

    def keep(self) -> Section:
        return replace(self, kept=trim(self.piece(), self.titles))

    def without(self, rows: list[int]) -> Section:
        if self.kept is None:
            return replace(self, left_out=tuple(rows))
        return replace(self, kept=self.kept.without(np.searchsorted(self.kept.row_numbers, rows)))
