"""The published tables as arrays, and the inputs that the scikit-learn baselines get."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.preprocessing import scale

from screening import formats
from screening.catalog.sites import SITE_LABELS
from screening.catalog.surfaces import SURFACES
from screening.models.grid import Floats
from screening.models.joint import Evidence, site_types
from screening.models.joint.factors import METAL_DESCRIPTORS

SITES = pd.MultiIndex.from_tuples(
    [(surface.name, label) for surface in SURFACES for label in SITE_LABELS[surface.structure]],
    names=["surface", "site"],
)


def read_results(path: Path) -> Evidence:
    """The lowest energy of each cell. Odd sites are there too, with a mask of 0."""
    (reading,) = formats.read(path)
    rows = [row for row in reading.energies if row.place.surface_id is not None]
    codes, adsorbates = pd.factorize(pd.Series([row.adsorbate for row in rows]), sort=True)
    cells = [
        np.array([row.place.surface_id for row in rows]),
        np.array([row.place.sites for row in rows]),
        codes,
    ]
    energy_ev = pd.Series([row.energy_ev for row in rows]).groupby(cells).min()
    return Evidence(tuple(adsorbates), *np.array(energy_ev.index.tolist()).T, energy_ev.to_numpy())


def ideal_results(data: Path) -> Evidence:
    results = read_results(data / "mamun2019.csv")
    return results[results.sites > 0]


def site_features() -> Floats:
    """(sites, features): the metals' properties, mixed as in the site, the slab and below; and the kind."""
    described = (site_types.FROM_ALLOY_TYPES @ site_types.ALLOY_DESCRIPTORS)[site_types.TYPE_OF_SITE]
    p, q = METAL_DESCRIPTORS[site_types.P_OF_SITE], METAL_DESCRIPTORS[site_types.Q_OF_SITE]
    mixed = [share[:, None] * p + (1 - share[:, None]) * q for share in described.T[:3]]
    return np.hstack([*mixed, scale(described[:, 3:])])


def scikit_learn_gp(*, tuned: bool) -> GaussianProcessRegressor:
    kernel = ConstantKernel(2) * RBF(8) + WhiteKernel(0.05)
    return GaussianProcessRegressor(kernel, normalize_y=True, optimizer="fmin_l_bfgs_b" if tuned else None)
