"""Which calculations to run next."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from screening.catalog.objectives import Objective
from screening.catalog.surfaces import SURFACE_BY_NAME
from screening.models.grid import SURFACE_OF_SITE, Floats, Indices
from screening.models.joint import Fit
from screening.models.joint.threads import shared_cores
from screening.models.layout import Flags
from screening.models.minima import Minima, lowest
from screening.models.outcomes import Outcomes
from screening.models.suggestion import batch, worth

POOL = 1200  # cells whose covariance is worked out
MOST_RUNNING = 600  # running jobs that join them
LEAST_P_STABLE = 0.1
SEED = 0


@dataclass(frozen=True)
class Situation:
    """Arrays are (sites, the fit's adsorbates) unless they say otherwise."""

    fit: Fit
    p_stable: Floats
    outcomes: Outcomes
    running: Flags
    barred: Flags  # not to be suggested, whatever they are worth
    of_interest: Flags  # (surfaces,)


class Suggestion(NamedTuple):
    site: int
    adsorbate: int
    is_zero_point: bool  # on the surface that the objective measures from
    own_gain: float
    gain_elsewhere: float
    informs: int  # a surface on which it has much bearing
    chance: float  # that its surface meets the objective; NaN without one


@shared_cores()
def choose(situation: Situation, objective: Objective | None, count: int) -> list[Suggestion]:
    """The best `count` cells for an objective or, without one, for the least variance over stable sites."""
    fit, outcomes = situation.fit, situation.outcomes
    free = ~(outcomes.covered | situation.running | situation.barred) & (situation.p_stable >= LEAST_P_STABLE)
    wanted = situation.of_interest[SURFACE_OF_SITE, None]
    if objective:
        minima = lowest(fit.mean_ev, fit.sd_ev, situation.p_stable, outcomes)
        value = worth.to_objective(objective, fit, situation.p_stable, outcomes, minima)
        first = _zero_points(objective, fit.adsorbates, minima, free)[:count]
        wanted = wanted & np.isin(fit.adsorbates, objective.adsorbates)
    else:
        value, first = worth.to_error(fit, situation.p_stable * wanted, POOL, np.random.default_rng(SEED)), []

    running = situation.running.copy()
    for site, adsorbate in first:
        running[site, adsorbate], free[site, adsorbate] = True, False
    candidates = _best(value.priority, free & wanted, POOL)
    cells = np.concatenate([candidates, _best(value.priority, running, MOST_RUNNING)])
    sites, adsorbates = np.unravel_index(cells, free.shape)
    surfaces = SURFACE_OF_SITE[sites]
    chosen = [Suggestion(site, a, True, 0, 0, 0, value.chance[SURFACE_OF_SITE[site]]) for site, a in first]
    if not candidates.size:
        return chosen
    pool = batch.Pool(
        covariance=fit.covariance(sites, adsorbates),
        noise_variance=fit.noise_sd_ev[sites, adsorbates] ** 2,
        p_stable=situation.p_stable[sites, adsorbates],
        surface=surfaces,
        own_gain=value.own_gain[sites, adsorbates],
        weight=(value.weight * wanted)[sites, adsorbates],
        running=running[sites, adsorbates],
    )
    return chosen + [
        Suggestion(
            int(sites[i]),
            int(adsorbates[i]),
            False,
            own,
            elsewhere,
            int(surfaces[informs]),
            value.chance[surfaces[i]],
        )
        for i, own, elsewhere, informs in batch.pick(pool, count - len(first))
    ]


def _zero_points(
    objective: Objective, adsorbates: tuple[str, ...], minima: Minima, free: Flags
) -> list[tuple[int, int]]:
    """The error of the surface that an objective measures from is in every value, so it goes first."""
    if not objective.measured_from:
        return []
    zero = SURFACE_BY_NAME[objective.measured_from].id
    cells = [
        (int(minima.site[zero, a]), a)
        for a in map(adsorbates.index, objective.adsorbates)
        if not minima.is_dft[zero, a]
    ]
    return [cell for cell in cells if free[cell]]


def _best(priority: Floats, among: Flags, count: int) -> Indices:
    """Flat indices."""
    cells = np.flatnonzero(among)
    return cells[np.argsort(-priority.flat[cells], kind="stable")[:count]]
