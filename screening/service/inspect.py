"""What `submit` would store in an empty database, worked out without one."""

from collections import defaultdict
from collections.abc import Mapping

import pandas as pd

from screening.catalog.adsorbates import Gases
from screening.errors import ScreeningError
from screening.formats.records import Invalid, Reading
from screening.garbage import collection_paused
from screening.service.conventions import FIXED_REACTIONS, Method, merged
from screening.service.placement import by_setup
from screening.service.rows import RowMaker, wrong_unit
from screening.service.sources import Given, Source, read_sources
from screening.service.verdicts import verdicts
from screening.store.rows import Row, Rows

COLUMNS = [
    "file",
    "surface",
    "site",
    "adsorbate",
    "energy_ev",
    "status",
    "reason",
    "line",
    "setup",
    "energy_kind",
]


@collection_paused()
def inspect(
    *sources: Given, setup: str | None = None, columns: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """A line for every row and run. References count only if they are among the sources.

    `energy_kind` says what `energy_ev` is: a run that lacks its references shows its total energy.
    Remarks on whole files are in `attrs["notes"]`, and why any could not be read in `attrs["unreadable"]`.
    """
    rows: defaultdict[str, Rows] = defaultdict(Rows)
    reactions: defaultdict[str, dict[str, Gases]] = defaultdict(lambda: dict(FIXED_REACTIONS))
    doubts: defaultdict[str, list[str | None]] = defaultdict(list)
    methods: dict[str, Method] = {}
    lines, notes, unreadable = [], [], []
    for source in read_sources(sources, columns, {}):
        try:
            for name, readings in _placed(source, setup, methods).items():
                maker = RowMaker(reactions[name])
                own = Rows()
                maker.add(own, "", readings)
                doubts[name] += [wrong_unit(own)] * len(own)
                for row in own:
                    rows[name].append(row)
                reactions[name] |= maker.reactions
                notes += maker.notes
        except ScreeningError as error:
            lines.append(_invalid_line(source.name, Invalid(0, str(error))))
            unreadable.append(f"{source.name}: {error}")
        lines += [
            _invalid_line(reading.source, row) for reading in source.readings for row in reading.invalid
        ]
        notes += source.notes
        if source.is_empty and not any(row.line for reading in source.readings for row in reading.invalid):
            unreadable += source.problems
        elif source.has_invalid_rows:
            notes.append(
                f"{source.name} has invalid rows, so `submit` stores none of it without --skip-invalid."
            )
    for name in rows:
        lines += map(
            _line, rows[name], *verdicts(rows[name], reactions[name], doubts[name]), [name] * len(rows[name])
        )
    frame = pd.DataFrame(lines, columns=COLUMNS).astype({"energy_ev": float, "line": "Int64"})
    frame = frame.sort_values(["file", "line"], kind="stable", ignore_index=True)
    frame.attrs = {"notes": list(dict.fromkeys(notes)), "unreadable": unreadable}
    return frame


def _placed(source: Source, setup: str | None, methods: dict[str, Method]) -> dict[str, list[Reading]]:
    """Runs in different sources can be each other's references, so `methods` is kept up to date."""
    has_runs = any(reading.totals for reading in source.readings)
    parts = by_setup(source.readings, setup, methods if has_runs else {})
    for name, readings in parts.items():
        if method := merged(run.method for reading in readings for run in reading.totals):
            methods[name] = merged([methods.get(name, {}), method])
    return parts


def _invalid_line(file: str, row: Invalid) -> tuple[object, ...]:
    cell = row.surface, row.site, row.adsorbate
    return file, *cell, None, "invalid", row.reason, row.line or None, None, None


def _line(
    row: Row, status: str, reason: str | None, energy_ev: float | None, setup: str
) -> tuple[object, ...]:
    kind = "d-band centre" if row.subject.kind.startswith("dband") else "adsorption"
    if energy_ev is None and row.subject.kind in ("adsorbed", "slab", "gas"):
        energy_ev, kind = row.value_ev, "total"
    cell = row.where.surface, row.where.site, row.subject.species
    return row.file, *cell, energy_ev, status, reason, row.line or None, setup, kind
