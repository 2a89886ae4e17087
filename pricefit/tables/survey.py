"""Passes over a sheet's sections, until every column has the evidence that settles it."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from pricefit.errors import InvalidInputError, Notice
from pricefit.parallel import Mapper
from pricefit.tables.amounts import parse_numbers, parse_spelled
from pricefit.tables.category_column import Levels
from pricefit.tables.cells import Body, Cells
from pricefit.tables.census import Census, Count
from pricefit.tables.column import Typed
from pricefit.tables.days import parse_dates
from pricefit.tables.evidence import Evidence, Findings, Probe, UnprobedError
from pricefit.tables.kinds import estimate_kinds, types_to_try
from pricefit.tables.names import names_dates
from pricefit.tables.section import Section
from pricefit.tables.sheet import RawTable

Probes = dict[int, tuple[str, Probe]]
"""By a column's position, its name and what to look for."""

_PARSERS = {"numbers": parse_numbers, "spelled": parse_spelled, "dates": parse_dates}


def survey(
    sheet: RawTable,
    readers: Mapping[int, Callable[[Evidence], Typed]],
    mapper: Mapper,
    *,
    allow_ragged: bool,
) -> tuple[Census, dict[int, Typed], list[Notice]]:
    """Most files take one pass. Totals cost more, as does a column whose parts look unlike."""
    evidence = {at: Evidence(sheet.names[at], sheet) for at in readers}
    typed: dict[int, Typed] = {}

    def unsettled() -> Probes:
        probes = {}
        for at in readers.keys() - typed.keys():
            try:
                typed[at] = readers[at](evidence[at])
            except UnprobedError as error:
                probes[at] = sheet.names[at], error.probe
        return probes

    probes = unsettled()
    counts, findings = _pass(sheet, probes, mapper)
    census = Census(sheet, counts)
    left_out, notices = census.not_data(mapper)
    if left_out:
        rows: dict[int, list[int]] = {}
        for cell in sorted(left_out):
            rows.setdefault(cell.section, []).append(cell.row)
        sections = [s.without(rows[s.index]) if s.index in rows else s for s in sheet.sections]
        sheet = replace(sheet, sections=sections)
        counts, findings = _pass(sheet, probes, mapper)
        census = Census(sheet, counts)
    notices = sheet.notices + census.repeated_headers() + notices
    if not census.rows:
        raise InvalidInputError("no_rows", "The file has a header but no rows of data.")
    if about := census.about_ragged_rows():
        if not allow_ragged:
            raise InvalidInputError("ragged_row", about)
        notices.append(Notice("ragged_row", about))

    while True:
        for at, found in findings.items():
            evidence[at].findings |= found
            evidence[at].census = census
        if not (probes := unsettled()):
            return census, dict(sorted(typed.items())), notices
        _, findings = _pass(sheet, probes, mapper)


def sound_cells(body: Body, at: int) -> Cells:
    """A column, blank in the rows whose cells may be in the wrong columns."""
    if not body.ragged:
        return body.columns[at]
    return body.columns[at].blanked(np.searchsorted(body.row_numbers, list(body.ragged)).tolist())


def _pass(
    sheet: RawTable, probes: Probes, mapper: Mapper
) -> tuple[list[Count], dict[int, Findings]]:
    counts = []
    merged: dict[int, Findings] = {}
    for count, findings in mapper(partial(_look, probes), sheet.sections):
        counts.append(count)
        for at, later in findings.items():
            # What only some parts looked for is of no use.
            earlier = merged.get(at)
            both = (earlier or {}).keys() & later.keys()
            merged[at] = (
                {probe: earlier[probe] + later[probe] for probe in both} if earlier else later
            )
    return counts, merged


def _look(probes: Probes, section: Section) -> tuple[Count, dict[int, Findings]]:
    body = section.read()
    findings = {
        at: _probe(sound_cells(body, at), name, probe, section.index, body)
        for at, (name, probe) in probes.items()
        if len(body.row_numbers)
    }
    return Count.of(body, section.index), findings


def _probe(cells: Cells, name: str, probe: Probe, section: int, body: Body) -> Findings:
    findings: Findings = {}
    probes = [probe]
    if probe == "kinds":
        # Look at once for what this part suggests. If all the parts agree, that spares a pass.
        kinds = findings["kinds"] = estimate_kinds(cells)
        match types_to_try(kinds):
            case ["number"]:
                probes = ["numbers", "dates"] if names_dates(name) else ["numbers"]
            case ["date"]:
                probes = ["dates"]
            case []:
                probes = ["levels"]
            case _:
                probes = ["numbers", "dates", "levels"]
    for each in probes:
        if each == "levels":
            findings[each] = Levels.of(cells, section, body.row_numbers)
        else:
            findings[each] = cells.once(_PARSERS[each]).digest(section, body.row_numbers)
    return findings
