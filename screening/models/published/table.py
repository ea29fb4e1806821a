"""DFT energies as the published methods see them: (sites, adsorbates), NaN where none is known."""

import numpy as np

from screening.catalog.adsorbates import STANDARD_ADSORBATES
from screening.models.grid import Floats, Indices
from screening.models.joint import Evidence

ADSORBATES = STANDARD_ADSORBATES
TARGETS = ADSORBATES[5:]


def energy_table(evidence: Evidence) -> Floats:
    """Descriptors belong to one site, so results that name several, or another adsorbate, are left out."""
    return evidence.by_site(ADSORBATES)


def column(table: Floats, adsorbate: str) -> Floats:
    return table[:, ADSORBATES.index(adsorbate)]


def known_sites(table: Floats, adsorbate: str) -> Indices:
    return np.flatnonzero(np.isfinite(column(table, adsorbate)))


def descriptor_names(target: str) -> list[str]:
    return [name for name in ADSORBATES if name != target]


def descriptors(table: Floats, target: str) -> Floats:
    """(sites, 10): the energies of the other adsorbates."""
    return np.delete(table, ADSORBATES.index(target), axis=1)


def without(table: Floats, adsorbate: str, sites: Indices) -> Floats:
    """A copy that lacks one adsorbate's energies on some sites; the descriptors there stay."""
    rest = table.copy()
    column(rest, adsorbate)[sites] = np.nan
    return rest
