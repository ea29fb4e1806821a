"""Widens or narrows standard deviations until they match how well each result is predicted from the others.

Real errors have heavy tails, close to Student's t with three degrees of freedom. So a deviation is set mainly
by the interval that matters most: ±1.645 of them hold about 90 % of results, as for normal errors.
"""

import numpy as np
from scipy import special

from screening.models.grid import Floats, Indices
from screening.models.joint.cells import Cells
from screening.models.joint.pooling import pooled_scale

_DEGREES_OF_FREEDOM = 3
_NORMAL_90 = special.ndtri(0.95)
_LARGE = 3000  # results. Far fewer say little of the power below, and tuning cannot fit them closely.
# Results that a tuning has seen are predicted this much better than new ones.
_TUNING_FLATTERS = 1.07
# Tails differ by adsorbate, so a scale that suits the 90 % interval alone can miss the 50 % one.
_SAY_OF_50 = 0.4
_INERTIA = 60  # how many results move a scale half way to what they suggest


def half_width(level: float) -> float:
    """In standard deviations: half of the interval that holds this share of results."""
    at_level, at_90 = special.stdtrit(_DEGREES_OF_FREEDOM, [(1 + level) / 2, 0.95])
    return float(_NORMAL_90 * at_level / at_90)


def variance_scales(
    layout: Cells, sd_ev: Floats, cell: Indices, error_ev: Floats, left_out_sd_ev: Floats
) -> tuple[Floats, Floats]:
    """Factors on the variances of all cells and of the results, from each result's error when left out."""
    largeness = len(cell) ** 2 / (len(cell) ** 2 + _LARGE**2)
    of_cells, of_results = (
        stretch**largeness for stretch in _stretch(layout, sd_ev, cell, error_ev, left_out_sd_ev)
    )
    z = error_ev / left_out_sd_ev / of_results
    say = _SAY_OF_50 * largeness
    overall = _fitting_scale(z, 1, say)
    by_adsorbate = np.array(
        [_fitting_scale(z[layout.adsorbate[cell] == a], overall, say) for a in range(layout.n_adsorbates)]
    )
    scale = by_adsorbate[layout.adsorbate] ** 2

    # Some surfaces reconstruct, and some adsorbates tilt on one metal: their results say so.
    size = np.minimum(z**2 / scale[cell], _NORMAL_90**2)
    groupings = [(labels, 15) for labels in (layout.surface, *layout.metal_and_role)]
    local = pooled_scale(size / size.mean() if size.any() else size, groupings, cell)
    return scale * local * (of_cells * _TUNING_FLATTERS**largeness) ** 2, scale[cell] * of_results**2


def _stretch(
    layout: Cells, sd_ev: Floats, cell: Indices, error_ev: Floats, left_out_sd_ev: Floats
) -> tuple[Floats, Floats]:
    """Errors grow faster than deviations do, so small deviations shrink and large ones grow, by a power."""
    adsorbate, count = layout.adsorbate[cell], layout.n_adsorbates
    results = np.bincount(adsorbate, minlength=count)
    typical = np.bincount(adsorbate, np.log(left_out_sd_ev), count) / results.clip(1)
    own = np.log(left_out_sd_ev) - typical[adsorbate]
    power = own @ np.log(np.abs(error_ev / left_out_sd_ev).clip(0.3, 3)) / (own @ own + 1)
    # Few results have deviations beyond e times the typical one, so the power is not followed there.
    known = np.clip(np.log(sd_ev) - typical[layout.adsorbate], -1, 1) * (results > 0)[layout.adsorbate]
    return np.exp(power * known), np.exp(power * own.clip(-1, 1))


def _fitting_scale(z: Floats, start: float, say_of_50: float) -> float:
    if not len(z):
        return start
    for_50, for_90 = (np.quantile(np.abs(z), at, method="lower") / half_width(at) for at in (0.5, 0.9))
    wanted = np.clip(for_50**say_of_50 * for_90 ** (1 - say_of_50), 0.3, 5)
    return float(start * (wanted / start) ** (len(z) / (len(z) + _INERTIA)))
