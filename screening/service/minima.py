"""From a fit to what users read: which sites hold each adsorbate, and each surface's lowest energy."""

from typing import NamedTuple

import numpy as np

from screening.models.grid import Floats
from screening.models.joint import Evidence, Fit
from screening.models.minima import Minima, lowest
from screening.models.outcomes import Outcomes
from screening.models.stability import p_stable
from screening.store import energies
from screening.store.database import Connection


class Stable(NamedTuple):
    p_stable: Floats  # (sites, adsorbates)
    minima: Minima
    correlation: dict[str, dict[str, float]]  # between the errors of two adsorbates


def most_stable(connection: Connection, setup_id: int, version: int, evidence: Evidence, fit: Fit) -> Stable:
    outcomes = read_outcomes(connection, setup_id, version, evidence, fit.adsorbates)
    stable = p_stable(fit.adsorbates, fit.mean_ev, outcomes)
    rows = zip(fit.adsorbates, np.round(fit.correlation, 3).tolist(), strict=True)
    correlation = {name: dict(zip(fit.adsorbates, row, strict=True)) for name, row in rows}
    return Stable(stable, lowest(fit.mean_ev, fit.sd_ev, stable, outcomes), correlation)


def read_outcomes(
    connection: Connection, setup_id: int, version: int, evidence: Evidence, adsorbates: tuple[str, ...]
) -> Outcomes:
    return Outcomes.gather(
        adsorbates,
        [evidence, Evidence(*energies.on_odd_sites(connection, setup_id, version))],
        energies.departures(connection, setup_id, version),
        [Evidence(*energies.exhaustive(connection, setup_id, version))],
    )
