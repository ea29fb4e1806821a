"""A cell is one adsorbate on one site. Its number is site × adsorbates + adsorbate."""

from functools import lru_cache

import numpy as np
from scipy import sparse

from screening.catalog.sites import N_SITES
from screening.models.grid import SURFACE_OF_SITE, Indices
from screening.models.joint.site_types import MIRROR, N_METALS, N_TYPES, P_OF_SITE, Q_OF_SITE, TYPE_OF_SITE


class Cells:
    """Each cell as (metals, role): an ordered pair (p, q), and a (site type, adsorbate).

    The same cell seen from q is (EXCHANGED[metals], mirrored[role]).
    """

    def __init__(self, n_adsorbates: int) -> None:
        self.n_adsorbates, self.n_roles = n_adsorbates, N_TYPES * n_adsorbates
        self.site, self.adsorbate = np.divmod(np.arange(N_SITES * n_adsorbates), n_adsorbates)
        self.surface = SURFACE_OF_SITE[self.site]
        self.p, self.q = P_OF_SITE[self.site], Q_OF_SITE[self.site]
        self.metals = self.p * N_METALS + self.q
        self.role = TYPE_OF_SITE[self.site] * n_adsorbates + self.adsorbate
        self.mirrored = (MIRROR[:, None] * n_adsorbates + np.arange(n_adsorbates)).ravel()
        # One label for each metal's view of the cell.
        self.metal_and_role = (
            self.p * self.n_roles + self.role,
            self.q * self.n_roles + self.mirrored[self.role],
        )
        self.of_metals = group_by(self.metals)

        # E(p, q, t, a) = g(p, q, t, a) + g(q, p, t̄, a), as a (cells, grid) matrix.
        from_p = self.metals * self.n_roles + self.role
        from_q = EXCHANGED[self.metals] * self.n_roles + self.mirrored[self.role]
        self.from_grid = sparse.csr_array(
            (np.ones(2 * len(self), np.float32), np.c_[from_p, from_q].ravel(), 2 * np.arange(len(self) + 1)),
            shape=(len(self), N_METALS**2 * self.n_roles),
        )

    def __len__(self) -> int:
        return len(self.site)


EXCHANGED: Indices = np.arange(N_METALS**2).reshape(N_METALS, N_METALS).T.ravel()


@lru_cache(maxsize=4)
def cells_for(n_adsorbates: int) -> Cells:
    return Cells(n_adsorbates)


def group_by(labels: Indices) -> dict[int, Indices]:
    """The positions of each label, in rising order."""
    order = np.argsort(labels, kind="stable")
    found, starts = np.unique(labels[order], return_index=True)
    return dict(zip(found.tolist(), np.split(order, starts)[1:], strict=True))
