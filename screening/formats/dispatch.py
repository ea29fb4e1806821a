"""Which reader a source needs. Content decides, not the file's name."""

import re
from collections.abc import Iterable, Mapping
from functools import partial
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from screening.errors import ScreeningError
from screening.formats import catmap, dband, dft, grid, headers, hub, layout, limits, results
from screening.formats.dft.files import is_compressed, kind_of
from screening.formats.grid import NoHeader, Table
from screening.formats.hub_files import Download, database_table, json_table
from screening.formats.records import Invalid, Reading

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = "str | PathLike[str] | pd.DataFrame"
Columns = Mapping[str, str] | None
"""The user's own header for each role that it is given for, as {"energy_ev": "my energy"}."""

_JSON = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:\{\s*["}]|\[\s*[\[{\]])')


def read(path: str | PathLike[str], columns: Columns = None) -> list[Reading]:
    """One reading per table, sheet or DFT run. `-` is standard input, and `book.xlsx#Sheet` one sheet."""
    download = Download()
    readings = list(_read_path(fspath(path), columns, download))
    readings[-1].notes += download.shortfalls()
    return readings


def read_all(sources: Iterable[Source], columns: Columns = None) -> list[tuple[int, Reading]]:
    """The readings of all sources, each with its source's position. One bad source does not stop the rest."""
    download = Download()
    readings = [
        (position, reading)
        for position, source in enumerate(sources)
        for reading in _read_or_explain(source, columns, download)
    ]
    # Saved pages may be spread over files, so only the end shows what is missing.
    for _, last in readings[-1:]:
        last.notes += download.shortfalls()
    return readings


def _read_or_explain(source: Source, columns: Columns, download: Download) -> list[Reading]:
    is_path = isinstance(source, str | PathLike)
    name = str(source) if is_path else "frame"
    try:
        if isinstance(source, str | PathLike):
            return list(_read_path(fspath(source), columns, download))
        return [read_frame(source, columns)]
    except ScreeningError as error:
        return [
            Reading(name, invalid=[Invalid(0, str(error))], is_table=not (is_path and Path(name).is_dir()))
        ]


def read_frame(frame: "pd.DataFrame", columns: Columns = None, source: str = "frame") -> Reading:
    """Rows are counted from 1. A named index counts as columns."""
    limits.check(source, len(frame), limits.MAX_ROWS, "rows")
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    return _read_with_header(grid.table_of_frame(source, frame), columns)


def read_result(**fields: str | float | None) -> Reading:
    """One result, with the fields that a table has as columns: surface, site, adsorbate, energy_ev..."""
    row = dict.fromkeys(("surface", "site", "adsorbate", "energy_ev"), "")
    row |= {name: str(value) for name, value in fields.items() if value is not None}
    return results.read(Table("the result", list(row), iter([(0, list(row.values()))])))


def _read_path(name: str, columns: Columns, download: Download) -> Iterable[Reading]:
    sheet = None
    if not Path(name).exists() and (chosen := re.fullmatch(r"(.+\.xls[xm])#(.+)", name, re.IGNORECASE)):
        name, sheet = chosen[1], chosen[2]
    # Only a regular file is looked into twice: a pipe would lose its start.
    if name != "-" and Path(name).is_file():
        if grid.load(name, first=16)[1] == b"SQLite format 3\0" and (table := database_table(Path(name))):
            return [_read_with_header(table, columns)]
        if is_compressed(Path(name)) or kind_of(Path(name)):
            return dft.read(Path(name))
    if name != "-" and Path(name).is_dir():
        return dft.read(Path(name))
    source, data = grid.load(name)
    if _JSON.match(data) or name.lower().endswith(".json"):
        return [_read_with_header(json_table(source, data, download), columns)]
    if data.startswith(b"PAR1"):
        from screening.formats.parquet import frame_in

        return [read_frame(frame_in(source, data), columns, source)]
    return _read_sheets(
        source, grid.tables_in(source, data, partial(_header, columns), partial(_wanted, columns)), sheet
    )


def _read_sheets(source: str, tables: Mapping[str, Table | None], chosen: str | None) -> list[Reading]:
    usable = {name: table for name, table in tables.items() if table}
    if chosen is not None:
        if chosen not in usable:
            raise ScreeningError(f"{source} has no results on a sheet {chosen}, only on {', '.join(usable)}.")
        return [_read(usable[chosen])]
    readings = [_read(table) for table in usable.values()]
    if len(readings) > 1:
        _refuse_rival_sheets(readings)
    if skipped := [name for name in tables if name not in usable]:
        readings[0].notes.append(f"{source}: no table of results on the sheets {', '.join(skipped)}.")
    return readings


def _refuse_rival_sheets(readings: list[Reading]) -> None:
    """Sheets that give one cell different energies are likely two functionals, which must not be pooled."""
    earlier: dict[object, tuple[str, float]] = {}
    for reading in readings:
        for row in reading.energies:
            sheet, value = earlier.setdefault(
                (row.setup, row.place, row.adsorbate), (reading.source, row.energy_ev)
            )
            if sheet != reading.source and abs(value - row.energy_ev) > 1e-5:
                raise ScreeningError(
                    f"{sheet} and {reading.source} differ on {row.adsorbate} on {row.place.surface}, "
                    f'as two setups would. Add a setup column, or submit one sheet at a time: "{sheet}".'
                )


def _header(columns: Columns, row: list[str]) -> list[str] | None:
    header = headers.renamed(row, columns) if columns else row
    tests = (hub.is_header, catmap.is_header, dband.is_header, layout.series_in)
    return header if header and any(test(header) for test in tests) else None


def _wanted(columns: Columns, found: list[str]) -> str:
    if len(headers.candidates(found, catmap.ROLES).keys() & catmap.REQUIRED) > 1:
        return f"CatMAP's columns {', '.join(catmap.REQUIRED)}"
    if headers.candidates(found, dband.ROLES).keys() & {"host", "guest"}:
        return "the columns kind, host, guest and center_ev or shift_ev"
    if headers.candidates(found, hub.ROLES).keys() & {"chemical_composition", "surface_composition"}:
        return "Catalysis-Hub's reaction_energy, and its reactants and products or its equation"
    chosen = ", ".join(f'"{name}"' for name in (columns or {}).values())
    return f"{chosen} as named, and {layout.WANTED}" if chosen else layout.WANTED


def _read_with_header(table: Table, columns: Columns) -> Reading:
    header = _header(columns, table.header)
    if header is None:
        raise NoHeader(table.source, [table.header], partial(_wanted, columns))
    table.header = header
    return _read(table)


def _read(table: Table) -> Reading:
    for reader in (hub, catmap, dband):
        if reader.is_header(table.header):
            reading: Reading = reader.read(table)
            return reading
    return results.read(table)
