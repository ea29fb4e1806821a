"""Picks a varied batch: each pick takes from the others the worth of what it will already have told."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from screening.models.grid import Floats, Indices
from screening.models.layout import Flags

# A second site of one surface can mostly wait until the first has answered.
SAME_SURFACE_DISCOUNT = 0.3


class Pick(NamedTuple):
    cell: int
    own_gain: float
    gain_elsewhere: float
    informs: int  # the other cell on which it has most bearing


@dataclass(frozen=True)
class Pool:
    """Cells to choose from. All arrays are (cells,) but the covariance."""

    covariance: Floats  # without noise
    noise_variance: Floats
    p_stable: Floats
    surface: Indices
    own_gain: Floats  # for the cell's surface, from calculating it
    weight: Floats  # the same, from each eV² that a calculation elsewhere takes off its variance
    running: Flags


def pick(pool: Pool, count: int) -> list[Pick]:
    """The covariance does not depend on the results' values, so it can be updated before they come."""
    covariance = pool.covariance.astype(np.float32)
    weights = (pool.weight[:, None] * (pool.surface[:, None] != pool.surface)).astype(np.float32)
    variance_before = covariance.diagonal() + pool.noise_variance
    discount, free = np.ones(len(covariance)), ~pool.running

    def take(cell: int) -> None:
        told = covariance[cell] * np.float32(
            np.sqrt(pool.p_stable[cell] / (covariance[cell, cell] + pool.noise_variance[cell]))
        )
        np.subtract(covariance, np.outer(told, told), out=covariance)
        discount[pool.surface == pool.surface[cell]] *= SAME_SURFACE_DISCOUNT
        free[cell] = False

    for cell in np.flatnonzero(pool.running).tolist():
        take(cell)
    picks = []
    for _ in range(min(count, int(free.sum()))):
        variance = covariance.diagonal() + pool.noise_variance
        own = pool.own_gain * discount * variance / variance_before
        elsewhere = (
            np.einsum("jc,jc,jc->c", weights, covariance, covariance) * discount * pool.p_stable / variance
        )
        best = int(np.argmax(np.where(free, own + elsewhere, -1)))
        informs = int(np.argmax(weights[:, best] * covariance[:, best] ** 2))
        picks.append(Pick(best, float(own[best]), float(elsewhere[best]), informs))
        take(best)
    return picks
