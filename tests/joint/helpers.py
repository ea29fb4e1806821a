"""Simulated results, and the model written out the slow way, from its formula."""

import numpy as np
from scipy import linalg
from threadpoolctl import threadpool_limits

from screening.catalog.sites import N_SITES
from screening.models import joint
from screening.models.grid import FIRST_SITES, SURFACE_OF_SITE
from screening.models.joint import Evidence, Hyperparameters
from screening.models.joint.site_types import MIRROR, P_OF_SITE, Q_OF_SITE, TYPE_OF_SITE


def evidence_at(adsorbates, cells, energy_ev):
    site, adsorbate = np.divmod(cells, len(adsorbates))
    surface = SURFACE_OF_SITE[site]
    return Evidence(adsorbates, surface, 1 << (site - FIRST_SITES[surface]), adsorbate, energy_ev)


def cells_of(evidence):
    return evidence.site * len(evidence.adsorbates) + evidence.adsorbate


def simulated_truth(adsorbates, seed=0):
    """(cells,): a draw from the shipped prior, with its noise."""
    rng, prior = np.random.default_rng(seed), Hyperparameters.shipped().prior(adsorbates)
    smooth = prior.kernel.cells.from_grid @ prior.kernel.draw(rng)
    return prior.mean_ev + smooth + rng.normal(0, np.sqrt(prior.noise_ev2))


def simulated(count, adsorbates=("H",), seed=0):
    cells = np.random.default_rng(seed).choice(N_SITES * len(adsorbates), count, replace=False)
    return evidence_at(adsorbates, cells, simulated_truth(adsorbates, seed)[cells])


def covariance_by_formula(kernel, first, second):
    def views(cells):
        site, a = np.divmod(cells, kernel.a.shape[1])
        p, q, t = P_OF_SITE[site], Q_OF_SITE[site], TYPE_OF_SITE[site]
        return (p, q, t, a), (q, p, MIRROR[t], a)

    return sum(
        np.prod(
            [factor[term][np.ix_(i, k)] for factor, i, k in zip(kernel.factors, x, y, strict=True)], axis=0
        )
        for term in range(len(kernel.p))
        for x in views(first)
        for y in views(second)
    )


def dense_solve(evidence, cells):
    """The means of all cells, and the deviations of some."""
    prior, known = Hyperparameters.shipped().prior(evidence.adsorbates), cells_of(evidence)
    kernel, from_grid = prior.kernel, prior.kernel.cells.from_grid
    covariance = kernel.between(known, known)
    covariance[np.diag_indices(len(known))] += prior.noise_ev2[known]
    with threadpool_limits(1):  # OpenBLAS's threaded Cholesky crashes on 20,000 rows with AVX-512
        root = linalg.cholesky(covariance.T, lower=True, overwrite_a=True)
    coefficients = linalg.cho_solve((root, True), evidence.energy_ev - prior.mean_ev[known])
    explained = linalg.solve_triangular(root, kernel.between(cells, known).T, lower=True)
    variance = kernel.variance[cells] + prior.noise_ev2[cells] - (explained**2).sum(axis=0)
    return prior.mean_ev + from_grid @ kernel.times(from_grid[known].T @ coefficients), np.sqrt(variance)


def against_dense_solve(evidence):
    """The largest error in a mean, and for some cells the ratio of our deviation to the exact one."""
    cells = np.random.default_rng(2).choice(N_SITES * len(evidence.adsorbates), 1500, replace=False)
    fit = joint.fit(evidence, Hyperparameters.shipped(), equal_weights=True)
    mean, sd = dense_solve(evidence, cells)
    return np.abs(fit.mean_ev.ravel() - mean).max(), fit.sd_ev.ravel()[cells] / sd
