"""The kernel's strongest eigenfunctions Φ, which carry what distant metal pairs say about each other."""

from functools import cached_property

import numpy as np
from scipy import sparse

from screening.models.grid import Floats, Indices
from screening.models.joint.cells import EXCHANGED
from screening.models.joint.rows import Rows
from screening.models.joint.site_types import N_METALS
from screening.models.joint.threads import product


class Spectrum:
    """Eigenfunctions are ranked where the rows lie, so a table of H alone spends none on other adsorbates."""

    def __init__(self, rows: Rows, size: int) -> None:
        kernel, cells, used = rows.kernel, rows.kernel.cells, rows.weights.indices
        self.cells, self.size = cells, size
        metal_counts = np.bincount(np.r_[cells.p[used], cells.q[used]], minlength=N_METALS) + 1.0
        role_counts = np.bincount(cells.role[used], minlength=cells.n_roles) + 0.1
        p_values, p = _eigenfunctions(kernel.p, metal_counts)
        q_values, q = _eigenfunctions(kernel.q, metal_counts)
        by_role = np.stack([np.kron(t, a) for t, a in zip(kernel.t, kernel.a, strict=True)])
        role_values, roles = _eigenfunctions(by_role, role_counts + role_counts[cells.mirrored])

        values = np.einsum("ji,jk,jr->jikr", p_values, q_values, role_values)
        strongest = np.argpartition(-values, size, axis=None)[:size]
        term, self._i, self._k, direction = np.unravel_index(strongest, values.shape)

        # Many features share a direction among the roles, which makes products with them cheap.
        shared, self._direction = np.unique(np.c_[term, direction], axis=0, return_inverse=True)
        self._p, self._q, self._roles = p[shared[:, 0]], q[shared[:, 0]], roles[shared[:, 0], :, shared[:, 1]]
        at_metals = p[term, :, self._i][:, :, None] * q[term, :, self._k][:, None]
        self._at_metals = np.ascontiguousarray(at_metals.reshape(size, N_METALS**2).T)
        self._at_role = np.ascontiguousarray(self._roles[self._direction].T)

    def at(self, cells: Indices) -> Floats:
        """(cells, features)"""
        metals, role = self.cells.metals[cells], self.cells.role[cells]
        features, from_q = self._at_metals[metals], self._at_metals[EXCHANGED[metals]]
        features *= self._at_role[role]
        from_q *= self._at_role[self.cells.mirrored[role]]
        features += from_q
        return np.asarray(features)

    def combined_at(self, weights: Floats, cells: Indices) -> Floats:
        """`weights @ self.at(cells).T` in float32, several times faster for all the cells of some pairs."""
        pairs, pair = np.unique(self.cells.metals[cells], return_inverse=True)
        views, directions = np.c_[pairs, EXCHANGED[pairs]].ravel(), len(self._roles)
        rows = (np.arange(len(views))[:, None] * directions + self._direction).ravel()
        by_direction = sparse.csr_array(
            (
                self._at_metals[views].astype(np.float32).ravel(),
                (rows, np.tile(np.arange(self.size), len(views))),
            ),
            shape=(len(views) * directions, self.size),
        )
        amounts = (by_direction @ weights.T.astype(np.float32)).reshape(
            len(pairs), 2 * directions, len(weights)
        )
        roles = np.concatenate([self._roles, self._roles[:, self.cells.mirrored]]).astype(np.float32)
        values = np.empty((len(weights), len(pairs), self.cells.n_roles), np.float32)
        np.matmul(amounts.swapaxes(1, 2), roles, out=values.swapaxes(0, 1))
        flat = values.reshape(len(weights), len(pairs) * self.cells.n_roles)
        return flat.take(pair * self.cells.n_roles + self.cells.role[cells], axis=1)

    @cached_property
    def variance(self) -> Floats:
        """(cells,): the part of the prior variance that the features carry."""
        own = self._at_metals**2 @ (self._at_role**2).T
        across = (self._at_metals * self._at_metals[EXCHANGED]) @ (
            self._at_role * self._at_role[self.cells.mirrored]
        ).T
        return np.asarray(self.cells.from_grid @ (own + across).ravel())

    def project(self, grid: Floats) -> Floats:
        """Φᵀ times a flat grid."""
        planes = product(grid.reshape(N_METALS**2, -1), self._roles.T).T.reshape(-1, N_METALS, N_METALS)
        return np.asarray((self._p.swapaxes(1, 2) @ planes @ self._q)[self._direction, self._i, self._k])

    def expand(self, weights: Floats) -> Floats:
        """Φ times weights, as a flat grid."""
        core = np.zeros_like(self._p)
        core[self._direction, self._i, self._k] = weights
        planes = self._p @ core @ self._q.swapaxes(1, 2)
        return product(planes.reshape(-1, N_METALS**2).T, self._roles).ravel()


def _eigenfunctions(matrices: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """Eigenvalues under the measure `counts`, and columns F with F Fᵀ = matrix."""
    root = np.sqrt(counts / counts.sum())
    values, vectors = np.linalg.eigh(matrices * np.outer(root, root))
    values = values.clip(0)
    return values, vectors * np.sqrt(values)[:, None] / root[:, None]
