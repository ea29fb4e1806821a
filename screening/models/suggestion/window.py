"""What one calculation would tell of whether its own surface lies in a window.

A surface whose chance is P is worth P ** POWER. That is convex, so knowing more is always worth something,
and most where it could make a likely surface certain: which is what a shortlist needs.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from screening.models.grid import Floats
from screening.models.layout import by_site, by_surface

POWER = 3

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(7)
_WEIGHTS /= _WEIGHTS.sum()
# Equally likely shifts of a window. They suit its sharp edges better than Gaussian quadrature does.
_SHIFTS = ndtri((np.arange(8) + 0.5) / 8)
_SHIFTS /= _SHIFTS.std()


class Belief(NamedTuple):
    """About one adsorbate."""

    mean_ev: Floats  # (sites,)
    sd_ev: Floats  # (sites,)
    p_open: Floats  # (sites,) p_stable, but zero where a result covers the site
    common_sd_ev: Floats  # (surfaces,)
    dft_ev: Floats  # (surfaces,) NaN where there is no result


class Window(NamedTuple):
    """Where each surface's lowest energy should lie; blurred if that hangs on other energies."""

    low_ev: Floats
    high_ev: Floats
    blur_ev: Floats


class Prospect(NamedTuple):
    chance: Floats  # (surfaces,) of lying in the window
    gain: Floats  # (sites,) expected rise in the surface's worth from calculating the site
    sensitivity: Floats  # (surfaces,) the same, for each eV² that results elsewhere take off its variance


def prospect(belief: Belief, window: Window) -> Prospect:
    """Given the error that a surface's sites share, they are independent, and chances are plain products."""
    own_sd = np.sqrt(np.maximum(by_surface(belief.sd_ev, 0.0) ** 2 - belief.common_sd_ev**2, 1e-6))
    # (nodes, positions, surfaces)
    mean = by_surface(belief.mean_ev, 0.0) + _NODES[:, None, None] * belief.common_sd_ev
    p = np.minimum(by_surface(belief.p_open, 0.0), 0.999)

    def lies_below(energy_ev: Floats) -> Floats:
        return np.asarray(p * ndtr((energy_ev - mean) / own_sd))

    # A run lands below the window, in it or above it; or it moves away, which counts as higher still.
    edges = np.stack(np.broadcast_arrays(0, lies_below(window.low_ev), lies_below(window.high_ev), p, 1))

    def none_below(energy_ev: Floats) -> Floats:
        """The chance of each outcome of each site, together with a minimum above this energy."""
        below = lies_below(energy_ev)
        others = np.prod(1 - below, axis=1, keepdims=True) / (1 - below) * ~(belief.dft_ev < energy_ev)
        return np.asarray(np.diff(np.maximum(edges, below), axis=0) * others)

    shifts = np.outer(_SHIFTS, window.blur_ev) if window.blur_ev.any() else window.blur_ev[None]
    inside = np.zeros_like(edges[1:])  # (outcomes, nodes, positions, surfaces)
    for shift in shifts:
        inside += (none_below(window.low_ev + shift) - none_below(window.high_ev + shift)) / len(shifts)
    p_outcome, p_both = (np.einsum("onps,n->ops", a, _WEIGHTS) for a in (np.diff(edges, axis=0), inside))
    by_node = inside[:, :, 0].sum(axis=0)
    chance, slope = _WEIGHTS @ by_node, (_WEIGHTS * _NODES) @ by_node / np.maximum(belief.common_sd_ev, 1e-3)
    worth_after = (p_outcome * (p_both / np.maximum(p_outcome, 1e-12)) ** POWER).sum(axis=0)
    curvature = POWER * (POWER - 1) / 2 * chance ** (POWER - 2)
    return Prospect(chance, by_site(np.maximum(worth_after - chance**POWER, 0)), curvature * slope**2)
