import numpy as np
import pandas as pd

from screening.catalog.metals import properties
from screening.catalog.sites import SITE_LABELS
from screening.catalog.surfaces import SURFACES
from screening.models.joint import Evidence

# For each adsorbate: its energy on a middling surface, and how steeply that follows the surface's nobility.
TRENDS = {"H": (-0.3, 0.25), "N": (-0.3, 0.8), "OH": (0.4, 0.6), "OOH": (3.6, 0.55)}


def results(rows):
    """From (surface id, sites mask, adsorbate, energy)."""
    adsorbates = tuple(sorted({row[2] for row in rows}))
    cells = np.array([(s, mask, adsorbates.index(a)) for s, mask, a, _ in rows], dtype=np.intp).reshape(-1, 3)
    return Evidence(adsorbates, *cells.T, np.array([row[3] for row in rows], dtype=float))


def simulated(adsorbate, count, seed=0):
    """Made-up energies on the alloys' hollows, which follow the metals' groups."""
    rng = np.random.default_rng(seed)
    middle, slope = TRENDS[adsorbate]
    rows = []
    for index in rng.choice(np.arange(37, len(SURFACES)), count, replace=False):
        surface = SURFACES[index]
        nobility = (properties(surface.metal_a).group + properties(surface.metal_b).group - 17) / 5
        energy_ev = round(middle + slope * nobility + rng.normal(0, 0.03), 3)
        rows.append((surface.name, rng.choice(SITE_LABELS[surface.structure][-4:]), adsorbate, energy_ev))
    return table(rows)


def table(rows):
    return pd.DataFrame(rows, columns=["surface", "site", "adsorbate", "energy_ev"])
