"""Widens or narrows standard deviations until they match how well each result is predicted from the others.

Real errors have heavy tails, close to Student's t with three degrees of freedom. So a deviation is set by
the interval that matters most: ±1.645 of them hold 90 % of results, as they would were errors normal.
"""

import numpy as np
from scipy import special

from screening.models.grid import Floats, Indices
from screening.models.joint.cells import Cells
from screening.models.joint.pooling import pooled_scale

_DEGREES_OF_FREEDOM = 3
_NORMAL_90 = special.ndtri(0.95)
_INERTIA = 60  # how many results move a scale half way to what they suggest


def half_width(level: float) -> float:
    """In standard deviations: half of the interval that holds this share of results."""
    at_level, at_90 = special.stdtrit(_DEGREES_OF_FREEDOM, [(1 + level) / 2, 0.95])
    return float(_NORMAL_90 * at_level / at_90)


def variance_scales(layout: Cells, cell: Indices, z: Floats) -> tuple[Floats, Floats]:
    """Factors on the variances of all cells and of the results left out, from those results' z-scores."""
    overall = _towards_90(z, 1)
    by_adsorbate = np.array(
        [_towards_90(z[layout.adsorbate[cell] == a], overall) for a in range(layout.n_adsorbates)]
    )
    scale = by_adsorbate[layout.adsorbate] ** 2

    # Some surfaces reconstruct, and some adsorbates tilt on one metal: their results say so.
    size = np.minimum(z**2 / scale[cell], _NORMAL_90**2)
    groupings = [(labels, 15) for labels in (layout.surface, *layout.metal_and_role)]
    local = pooled_scale(size / size.mean() if size.any() else size, groupings, cell)
    return scale * local, scale[cell]


def _towards_90(z: Floats, start: float) -> float:
    if not len(z):
        return start
    wanted = np.clip(np.quantile(np.abs(z), 0.9, method="lower") / _NORMAL_90, 0.3, 5)
    return float(start * (wanted / start) ** (len(z) / (len(z) + _INERTIA)))
