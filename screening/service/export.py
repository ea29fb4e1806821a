"""Predictions and results as files for other programs."""

import sys
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TextIO, get_args

import pandas as pd

from screening.catalog.adsorbates import Gases, net_gases, parse_adsorbate
from screening.catalog.names import parse_surface
from screening.catalog.reactions import equation_of
from screening.catalog.selection import words_in
from screening.errors import ScreeningError
from screening.formats import catmap_export, frames
from screening.formats.catmap_export import Lowest
from screening.formats.saving import saving
from screening.service import snapshots
from screening.service.conventions import reactions_of
from screening.service.workspace import Workspace
from screening.store import exports, models, references, refreshes, setups
from screening.store.database import Connection
from screening.store.exports import Selection, Table
from screening.store.snapshots import Snapshot

Format = Literal["csv", "tsv", "parquet", "catmap", "structures"]

_FORMAT_OF_SUFFIX: dict[str, Format] = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".parquet": "parquet",
    ".txt": "catmap",
    ".extxyz": "structures",
    ".xyz": "structures",
    ".traj": "structures",
}


@dataclass(frozen=True)
class Exported:
    path: Path
    of: str
    """The setup, and the snapshot if one was read."""
    table: Table
    count: int
    notes: list[str]


@dataclass
class _Export:
    """One consistent state of a setup, and what is wanted of it."""

    connection: Connection
    table: Table
    selection: Selection
    reactions: Mapping[str, Gases]
    of: str
    notes: list[str] = field(default_factory=list)


def export(
    workspace: Workspace,
    path: str | Path,
    *,
    table: Table | None = None,
    format: Format | None = None,
    setup: str | None = None,
    snapshot: str | None = None,
    adsorbates: Sequence[str] = (),
    surfaces: Sequence[str] = (),
    overwrite: bool = False,
) -> Exported:
    """Write a table in the format that the file's name suggests; `-` is standard output.

    The default table is `predictions`, or `surface_predictions` for CatMAP and for structures.
    """
    path = Path(path)
    format = format or _format_of(path)
    table = table or ("surface_predictions" if format in ("catmap", "structures") else "predictions")
    _check_choices(path, table, format)
    chosen = sorted(set(map(parse_adsorbate, words_in(adsorbates))))
    names = sorted({parse_surface(name).name for name in words_in(surfaces)})
    kept = snapshots.named(workspace, snapshot, setup=setup) if snapshot else None
    setup_id = kept.setup_id if kept else workspace.setup(setup).id
    with workspace.reading() as connection:
        job = _of_snapshot(connection, table, kept) if kept else _of_setup(connection, table, setup_id)
        job.selection = job.selection._replace(adsorbates=chosen, surfaces=names)
        if str(path) == "-":
            count = _write_text(job, format, sys.stdout)
        else:
            with saving(path, overwrite=overwrite) as draft:
                count = _write(job, format, draft)
    return Exported(path, job.of, table, count, job.notes)


def _format_of(path: Path) -> Format:
    if found := "csv" if str(path) == "-" else _FORMAT_OF_SUFFIX.get(path.suffix.lower()):
        return found
    raise ScreeningError(f"End the name {path} in one of {' '.join(_FORMAT_OF_SUFFIX)}, or give --format.")


def _check_choices(path: Path, table: Table, format: Format) -> None:
    for choice, choices in ((table, get_args(Table)), (format, get_args(Format))):
        if choice not in choices:
            raise ScreeningError(f'"{choice}" is not one of {", ".join(choices)}.')
    if str(path) == "-" and format in ("parquet", "structures"):
        raise ScreeningError(f"Name a file for the {format}: standard output takes tables of text only.")
    if (format, table) == ("catmap", "predictions"):
        raise ScreeningError("CatMAP takes one energy per surface: export surface_predictions or results.")


def _of_snapshot(connection: Connection, table: Table, kept: Snapshot) -> _Export:
    selection = Selection(kept.setup_id, kept.setup_version, kept.model_id)
    reactions = {adsorbate: net_gases(gases) for adsorbate, gases in kept.reactions.items()}
    return _Export(connection, table, selection, reactions, f"setup {kept.setup}, snapshot {kept.name}")


def _of_setup(connection: Connection, table: Table, setup_id: int) -> _Export:
    setup, model = setups.by_id(connection, setup_id), models.current(connection, setup_id)
    selection = Selection(setup.id, setup.version, model.id if model else None)
    job = _Export(connection, table, selection, reactions_of(connection, setup), f"setup {setup.name}")
    if table != "results" and refreshes.is_behind(connection, setup.id):
        job.notes.append("The predictions do not include the latest results yet: see `screening wait`.")
    return job


def _write(job: _Export, format: Format, path: Path) -> int:
    if format == "parquet":
        rows = _rows(job)
        frames.write_parquet(rows, path)
        return len(rows)
    if format == "structures":
        from screening.service import export_structures

        found = export_structures.structures(job.connection, job.table, job.selection)
        _check_found(job, [atoms.info.get("adsorbate") for atoms in found])
        export_structures.write(found, path)
        return len(found)
    with path.open("w", encoding="utf-8", newline="") as file:
        return _write_text(job, format, file)


def _write_text(job: _Export, format: Format, file: TextIO) -> int:
    if format == "catmap":
        return _write_catmap(job, file)
    rows = _rows(job)
    frames.write_csv(rows, file, "\t" if format == "tsv" else ",")
    return len(rows)


def _rows(job: _Export) -> pd.DataFrame:
    """Each energy goes with its equation, without which it means nothing elsewhere."""
    rows = exports.table(job.connection, job.table, job.selection)
    _check_found(job, rows["adsorbate"].unique())
    equations = rows["adsorbate"].map(
        {name: equation_of(name, gases) for name, gases in job.reactions.items()}
    )
    if job.table == "results":
        equations = equations.where(rows["energy_ev"].notna())
        rows["line"] = rows["line"].astype("Int64")
    rows["equation"] = equations
    return rows


def _check_found(job: _Export, found: Collection[str | None]) -> None:
    absent = [name for name in job.selection.adsorbates if name not in found]
    if absent or not len(found):
        what = f"{job.table} of {', '.join(absent)}" if absent else f"such {job.table}"
        raise ScreeningError(f"The {job.of} has no {what}. `screening status` says what it lacks.")


def _write_catmap(job: _Export, file: TextIO) -> int:
    rows = _lowest(job)
    _check_found(job, {row.adsorbate for row in rows})
    reactions = {row.adsorbate: job.reactions[row.adsorbate] for row in rows}
    runs = references.live(job.connection, job.selection.setup_id, job.selection.version)
    totals: dict[str, float] = {}
    for run in sorted(runs, key=lambda run: run.value_ev):
        if run.kind == "gas" and run.species:
            totals.setdefault(run.species, run.value_ev)
    formation = catmap_export.formation_energies(reactions, totals)
    for adsorbate, gases in reactions.items():
        if unknown := [gas for gas, _ in gases if gas not in formation]:
            rows = [row for row in rows if row.adsorbate != adsorbate]
            job.notes.append(
                f"Left out {adsorbate}: CatMAP needs the energy of {unknown[0]}(g) against the other gases. "
                f"Submit the setup's gas energies, or export {adsorbate} alone."
            )
    file.write(catmap_export.table(rows, reactions, formation, job.of))
    return len(rows)


def _lowest(job: _Export) -> list[Lowest]:
    """The predicted minima, and the lowest results of the adsorbates that have too few to be predicted."""
    predicted = []
    if job.table != "results":
        rows = exports.table(job.connection, job.table, job.selection)
        rows["sd_ev"] = rows["sd_ev"].astype(object).where(rows["source"] == "model", None)
        predicted = list(map(Lowest._make, rows[list(Lowest._fields)].itertuples(index=False)))
    known = {row.adsorbate for row in predicted}
    results = exports.lowest_results(job.connection, job.selection).itertuples(index=False)
    return predicted + [Lowest._make((*cell, None)) for cell in results if cell[1] not in known]
