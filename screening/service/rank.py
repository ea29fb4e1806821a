"""The shortlist. The ranking itself is the SQL function `ranking`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from screening.catalog.objectives import Corrections, Objective, is_rule, parse_rule
from screening.catalog.selection import Metals, surfaces_with
from screening.catalog.surfaces import SURFACES, Surface
from screening.errors import ScreeningError
from screening.service.workspace import Workspace
from screening.store import ranking, refreshes, setups
from screening.store.database import Connection

if TYPE_CHECKING:
    import pandas as pd

CAVEAT = "The list knows nothing of whether an alloy can be made, or keeps this surface in use."
CHECKED_FOR_FLAGS = 100  # leading surfaces


@dataclass(frozen=True)
class Wishes:
    count: int | None = None
    surfaces: Sequence[Surface] = SURFACES
    max_cost_usd_per_kg: float | None = None
    corrections: Corrections | None = None


@dataclass(frozen=True)
class Shortlist:
    """Plain rows, because importing pandas would take the command longer than the ranking does."""

    setup: str
    objective: Objective
    columns: list[str]
    rows: list[dict[str, Any]]
    notes: list[str]

    def frame(self) -> "pd.DataFrame":
        import pandas as pd

        frame = pd.DataFrame(self.rows, columns=self.columns)
        frame.attrs = {"setup": self.setup, "objective": self.objective, "notes": self.notes}
        return frame


def rank(
    workspace: Workspace,
    objective: str = "her",
    *,
    setup: str | None = None,
    snapshot: str | None = None,
    count: int | None = None,
    include: Metals = (),
    exclude: Metals = (),
    only: Metals = (),
    max_cost_usd_per_kg: float | None = None,
    corrections: Corrections | None = None,
) -> "pd.DataFrame":
    """Surfaces at their most stable sites, by their chance of meeting an objective: a name, or a rule.

    `rank` counts among all 2035, whatever is left out. `attrs` holds `setup`, `objective` and `notes`.
    """
    surfaces = surfaces_with(include, exclude, only)
    found = shortlist(
        workspace, objective, setup, snapshot, Wishes(count, surfaces, max_cost_usd_per_kg, corrections)
    )
    frame = found.frame()
    frame.attrs["objective"] = found.objective.definition  # pandas saves attrs in Parquet files, as JSON
    return frame


def shortlist(
    workspace: Workspace, objective: str, setup: str | None, snapshot: str | None, wishes: Wishes
) -> Shortlist:
    if snapshot is None:
        setup = workspace.setup(setup).name
    with workspace.reading() as connection:
        return shortlist_within(connection, objective, setup, snapshot, wishes)


def shortlist_within(
    connection: Connection, objective: str, setup: str | None, snapshot: str | None, wishes: Wishes
) -> Shortlist:
    count, cost = wishes.count, wishes.max_cost_usd_per_kg
    if count is not None and count < 1:
        raise ScreeningError("The count must be at least 1.")
    asked = parse_rule(objective).definition if is_rule(objective) else objective.strip()
    basis = ranking.basis(connection, asked, setup, snapshot)
    used = Objective.from_definition(basis.definition).corrected(wishes.corrections or {})
    names = [surface.name for surface in wishes.surfaces]
    columns, found = ranking.ranking(connection, used.definition, basis.setup, snapshot, names, cost, count)
    columns, rows = _with_criteria(columns, found, used)
    notes = [*_on_objective(used), *_on_model(connection, basis, used, is_live=snapshot is None)]
    if snapshot is None:
        notes += _on_flags(connection, basis.setup, used, [row["surface"] for row in rows])
    return Shortlist(basis.setup, used, columns, rows, [*notes, CAVEAT])


def _with_criteria(
    columns: list[str], found: list[tuple[Any, ...]], objective: Objective
) -> tuple[list[str], list[dict[str, Any]]]:
    """Two columns for each criterion after the first, in place of the arrays."""
    rows = [dict(zip(columns, row, strict=True)) for row in found]
    dropped = [
        "values_ev",
        "sds_ev",
        *(["limiting_potential_v"] if objective.edge_potential_v is None else []),
    ]
    columns = [name for name in columns if name not in dropped]
    for index, criterion in enumerate(objective.criteria[1:], start=1):
        for suffix, array in (("value_ev", "values_ev"), ("sd_ev", "sds_ev")):
            name = f"{criterion.quantity.replace(' - ', '_minus_')}_{suffix}"
            columns.insert(columns.index("p_window"), name)
            for row in rows:
                row[name] = row[array][index]
    return columns, rows


def _on_objective(objective: Objective) -> Iterator[str]:
    if objective.note:
        yield objective.note
    origin = f", measured from {objective.measured_from}" if objective.measured_from else ""
    corrected = f", after adding {objective.corrections_text}" if objective.corrections_text else ""
    yield f"Window, in eV: {objective.rule}{origin}{corrected}."


def _on_model(
    connection: Connection, basis: ranking.Basis, objective: Objective, is_live: bool
) -> Iterator[str]:
    zero = objective.measured_from
    rows = ranking.on_surface(connection, basis.model_id, zero or "Pt", list(objective.adsorbates))
    for row in rows:
        if zero and row.source != "dft":
            yield (
                f"The lowest energy of {row.adsorbate} on {zero} is not a DFT result but a prediction, "
                f"{row.energy_ev:.2f} ± {row.sd_ev:.2f} eV. Its uncertainty is part of every row's."
            )
    if rows[0].borrowed:
        yield f"Setup {basis.setup} has no results of its own: these numbers are those of {rows[0].base}."
    if basis.setup == setups.EXAMPLE:
        yield "The example's energies are simulated, not calculated."
    if is_live and refreshes.is_behind(connection, setups.get(connection, basis.setup).id):
        yield "The latest changes are not in these predictions yet: see `screening status`."


def _on_flags(connection: Connection, setup: str, objective: Objective, surfaces: list[str]) -> Iterator[str]:
    """A mistaken result that happens to lie in the window would lead the list, and look certain."""
    if doubted := ranking.with_outliers(
        connection, setup, surfaces[:CHECKED_FOR_FLAGS], list(objective.adsorbates)
    ):
        yield f"A result is far from its prediction on {', '.join(doubted)}: see `screening flags`."
