"""A setup's table of lattice constants."""

from pathlib import Path

from screening.catalog.names import parse_surface
from screening.errors import ScreeningError
from screening.formats.cells import number
from screening.formats.grid import read_table

_COLUMNS = {"surface": ("alloy", "metal"), "a_angstrom": ("a", "a Å"), "c_angstrom": ("c", "c Å")}
_RANGE_ANGSTROM = (2.2, 6.5)


def read_lattices(path: Path) -> dict[str, list[float]]:
    """a and c of the four-atom cell, by surface. Only L10 needs c."""
    lattices: dict[str, list[float]] = {}

    def add(row: dict[str, str]) -> None:
        surface, a = parse_surface(row["surface"]), number(row["a_angstrom"])
        c = number(row["c_angstrom"]) if row.get("c_angstrom") else a
        _check(surface.structure, a, c)
        if lattices.setdefault(surface.name, [a, c]) != [a, c]:
            raise ScreeningError(f"{surface.name} comes twice, with different constants.")

    read_table(path, _COLUMNS, required=["surface", "a_angstrom"]).each_record(add)
    return lattices


def _check(structure: str, a: float, c: float) -> None:
    low, high = _RANGE_ANGSTROM
    if not (low < a < high and low < c < high and a > 3 and 0.56 < c / a < 1.4):
        raise ScreeningError(f"a = {a:g} and c = {c:g} are not those of a four-atom cell, in Å.")
    if structure != "L10" and abs(a - c) > 1e-3:
        raise ScreeningError(f"{structure} is cubic, but a = {a:g} and c = {c:g}.")
